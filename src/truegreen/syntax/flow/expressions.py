"""Walks expressions. Whatever is not known to be harmless may throw."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from tree_sitter import Node

from truegreen.syntax.flow.facts import Branch, Fork, Site, Statement
from truegreen.syntax.flow.graph import Graph
from truegreen.syntax.flow.names import Binding, Names
from truegreen.syntax.script import Script, operands

FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "method_definition")
_LOGICAL = ("&&", "||", "??")
_TYPE = re.compile(rb"[ \t]*(?:!|as\b|satisfies\b)")
_LINKS = ("member_expression", "subscript_expression", "call_expression", "non_null_expression")
_INERT = frozenset(
    {
        "number",
        "string",
        "regex",
        "true",
        "false",
        "null",
        "undefined",
        "comment",
        "html_comment",
        "meta_property",
    }
    | {
        "property_identifier",
        "private_property_identifier",
        "string_fragment",
        "escape_sequence",
        "jsx_text",
    }
    | {
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "optional_chain",
        "implements_clause",
    }
)
# These do nothing but evaluate their parts.
_GROUPS = frozenset(
    {
        "parenthesized_expression",
        "sequence_expression",
        "array",
        "object",
        "pair",
        "arguments",
        "template_string",
    }
)


def bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and (inside := operands(node)):
        node = inside[0]
    return node


def part(node: Node, field: str) -> Node:
    """A field that the grammar requires."""
    found = node.child_by_field_name(field)
    assert found is not None
    return found


def site(node: Node, reached: int) -> Site:
    return Site(node.start_byte, node.end_byte, reached)


def _is_logical(node: Node) -> bool:
    return node.type == "binary_expression" and part(node, "operator").type in _LOGICAL


class Expressions(ABC):
    def __init__(self, script: Script) -> None:
        self.script = script
        self.graph = Graph()
        self.flow = self.graph.flow
        self.names = Names()
        self.guard = -1
        # The node whose counter V8 lets run on into the next statement, if there is one.
        self.running_on: int | None = None
        self._visitors: dict[str, Callable[[Node], object]] = {
            **dict.fromkeys(("identifier", "this", "shorthand_property_identifier"), self._name),
            **dict.fromkeys(FUNCTIONS, self.function),
            **dict.fromkeys(_LINKS, self._chain),
            **dict.fromkeys(("await_expression", "yield_expression"), self._suspension),
            **dict.fromkeys(
                ("as_expression", "satisfies_expression", "instantiation_expression"), self._typed
            ),
            "type_assertion": lambda node: self.expression(operands(node)[-1]),
            "class": self.class_,
            "unary_expression": self._unary,
            "binary_expression": self._binary,
            "ternary_expression": self._ternary,
            "assignment_expression": self._assignment,
            "augmented_assignment_expression": self._update,
        }

    @abstractmethod
    def function(self, node: Node) -> None: ...

    @abstractmethod
    def class_(self, node: Node) -> None: ...

    def expression(self, node: Node | None) -> None:
        if node is None or (kind := node.type) in _INERT:
            return
        if visit := self._visitors.get(kind):
            visit(node)
            return
        for child in node.named_children:
            self.expression(child)
        if kind not in _GROUPS:
            self.graph.risk()

    def note(self, node: Node, kind: str, head: int | None = None) -> None:
        """istanbul counts a statement here."""
        graph, end = self.graph, node.end_byte
        self.flow.statements.append(
            Statement(
                node.start_byte, end, graph.here(), kind, head or end, graph.scope, self.guard
            )
        )

    def value(self, node: Node, kind: str = "value") -> None:
        """An initialiser, or the body of an arrow."""
        self.note(bare(node), kind)
        self.expression(node)

    def arm(self, reached: int, node: Node, walk: Callable[[Node], object]) -> int:
        """Walk code that has a counter of its own, and return the node of its end."""
        outer, self.guard = self.guard, node.start_byte
        self.graph.go(self.graph.count(reached, node.start_byte))
        walk(node)
        self.guard, self.running_on = outer, None
        return self.graph.here()

    def pattern(self, node: Node, binding: Binding | None = None) -> None:
        """Walk what a value is put into. With no `binding`, it is assigned and not declared."""
        kind = node.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            if binding:
                self.names.bind(self.script.text(node), binding)
            elif self.names[self.script.text(node)] is not Binding.VARIABLE:
                self.graph.risk()
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.defaulted(node, part(node, "left"), part(node, "right"), binding)
        elif kind == "pair_pattern":
            self.expression(node.child_by_field_name("key"))
            self.pattern(part(node, "value"), binding)
        elif kind == "rest_pattern":
            self.pattern(operands(node)[0], binding)
        elif kind in ("object_pattern", "array_pattern"):
            for inside in operands(node):
                self.graph.risk()
                self.pattern(inside, binding)
            self.graph.risk()
        else:
            self.expression(node)

    def defaulted(self, node: Node, target: Node, default: Node, binding: Binding | None) -> None:
        graph = self.graph
        if target.type in _LINKS:  # It is evaluated before the default.
            self.expression(target)
        used = self._perhaps(default)
        self.flow.branches.append(
            Branch("default-arg", target.start_byte, node.end_byte, [site(bare(default), used)])
        )
        if target.type in _LINKS:
            graph.risk()
        else:
            self.pattern(target, binding)

    def _perhaps(self, node: Node) -> int:
        """Walk code that may be passed over and has no counter. Return the node of its start."""
        graph = self.graph
        before = graph.here()
        graph.go(start := graph.some_of(before))
        self.expression(node)
        self.rejoin(before, graph.here() == start)
        return start

    def rejoin(self, before: int, is_whole: bool) -> None:
        self.graph.go(before)
        self.running_on = None
        if not is_whole:
            self.graph.risk()

    def merge(self, decided: int, starts: tuple[int, int], ends: tuple[int, int]) -> None:
        self.graph.go(decided if starts == ends else self.graph.join(ends))

    def _name(self, node: Node) -> None:
        if self.names[self.script.text(node)] is Binding.IN_DOUBT:
            self.graph.risk()

    def _typed(self, node: Node) -> None:
        self.expression(operands(node)[0])

    def _unary(self, node: Node) -> None:
        argument = part(node, "argument")
        self.expression(argument)
        if part(node, "operator").type not in ("!", "void", "typeof") and argument.type != "number":
            self.graph.risk()

    def _binary(self, node: Node) -> None:
        left, operator, right = part(node, "left"), part(node, "operator").type, part(node, "right")
        if operator in _LOGICAL:
            leaves: list[Site] = []
            self.flow.branches.append(Branch("binary-expr", node.start_byte, node.end_byte, leaves))
            self._operand(node, leaves)
            return
        self.expression(left)
        self.expression(right)
        against_nothing = not {left.type, right.type}.isdisjoint(("null", "undefined"))
        if operator not in ("===", "!==") and not (operator in ("==", "!=") and against_nothing):
            self.graph.risk()

    def _operand(self, node: Node, leaves: list[Site]) -> None:
        # istanbul looks through parentheses, but not through a type that follows them, which may have been blanked.
        is_typed = node.type == "parenthesized_expression" and _TYPE.match(
            self.script.source, node.end_byte
        )
        graph, node = self.graph, bare(node)
        start = graph.here()
        if is_typed or not _is_logical(node):
            leaves.append(site(node, start))
            self.expression(node)
            return
        left, right = part(node, "left"), part(node, "right")
        self._operand(left, leaves)
        taken, passed = graph.split(decided := graph.here())
        end = self.arm(taken, right, lambda inside: self._operand(inside, leaves))
        self.merge(decided, (taken, passed), (end, passed))
        arms = [site(right, taken), Site(node.end_byte, node.end_byte, passed)]
        self.flow.forks.append(
            Fork("logical", node.start_byte, graph.scope, site(left, start), arms)
        )

    def _ternary(self, node: Node) -> None:
        graph = self.graph
        test, yes, no = (
            part(node, "condition"),
            part(node, "consequence"),
            part(node, "alternative"),
        )
        start = graph.here()
        self.expression(test)
        starts = graph.split(decided := graph.here())
        shown = [site(bare(yes), starts[0]), site(bare(no), starts[1])]
        self.flow.branches.append(Branch("cond-expr", node.start_byte, node.end_byte, shown))
        arms = [site(yes, starts[0]), site(no, starts[1])]
        self.flow.forks.append(
            Fork("ternary", node.start_byte, graph.scope, site(test, start), arms)
        )
        ends = self.arm(starts[0], yes, self.expression), self.arm(starts[1], no, self.expression)
        self.merge(decided, starts, ends)

    def _assignment(self, node: Node) -> None:
        target, value = part(node, "left"), part(node, "right")
        if target.type in ("identifier", "object_pattern", "array_pattern"):
            self.expression(value)
            self.pattern(target)
        else:
            self.expression(target)
            self.expression(value)
            self.graph.risk()

    def _update(self, node: Node) -> None:
        self.expression(part(node, "left"))
        if part(node, "operator").type[:2] in _LOGICAL:
            self._perhaps(part(node, "right"))
        else:
            self.expression(part(node, "right"))
        self.graph.risk()

    def _suspension(self, node: Node) -> None:
        for inside in operands(node):
            self.expression(inside)
        self.graph.risk()
        is_delegated = any(child.type == "*" for child in node.children)
        self.running_on = None if is_delegated else self.graph.here()

    def _chain(self, node: Node) -> None:
        """V8's range for `?.` leaves out the rest of the chain, so nothing counts how often that ran."""
        links = []
        while node.type in _LINKS:
            links.append(parts := [child for child in node.children if child.type != "comment"])
            node = parts[0]
        self.expression(node)
        before = None
        for _, *rest in reversed(links):
            if before is None and rest[0].type in ("optional_chain", "?."):
                before = self.graph.here()
                self.graph.risk()
            if rest[0].type != "!":
                for inside in rest:
                    if inside.is_named:
                        self.expression(inside)
                self.graph.risk()
        if before is not None:
            self.rejoin(before, is_whole=False)
