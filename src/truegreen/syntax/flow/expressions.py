"""Walks expressions. Whatever is not known to be harmless may throw."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from tree_sitter import Node

from truegreen.syntax.flow.facts import UNGUARDED, Branch, Fork, Site, Statement
from truegreen.syntax.flow.graph import Graph
from truegreen.syntax.flow.names import Binding, Names
from truegreen.syntax.flow.nodes import empty_site_after, required, site, without_parentheses
from truegreen.syntax.script import Script, has_child, operands

_LOGICAL = ("&&", "||", "??")
_TYPE_SUFFIX = re.compile(rb"[ \t]*(?:!|as\b|satisfies\b)")
_CHAIN_LINKS = (
    "member_expression",
    "subscript_expression",
    "call_expression",
    "non_null_expression",
)
# Nothing in these is evaluated, and they cannot throw.
_INERT = {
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
    "property_identifier",
    "private_property_identifier",
    "string_fragment",
    "escape_sequence",
    "jsx_text",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "optional_chain",
    "implements_clause",
}
# These do nothing but evaluate their parts.
_GROUPS = {
    "parenthesized_expression",
    "sequence_expression",
    "array",
    "object",
    "pair",
    "arguments",
    "template_string",
}


def _is_logical(node: Node) -> bool:
    return node.type == "binary_expression" and required(node, "operator").type in _LOGICAL


def _may_coerce(operator: str, left: Node, right: Node) -> bool:
    """Whether a binary operator may convert an operand, which can run code and throw."""
    if operator in ("===", "!=="):
        return False
    if operator in ("==", "!="):
        return {left.type, right.type}.isdisjoint(("null", "undefined"))
    return True


class ExpressionWalker(ABC):
    """Adds expressions and patterns to a flow, in the order in which they are evaluated."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.graph = Graph()
        self.flow = self.graph.flow
        self.names = Names()
        # The start of the innermost arm that is being walked in this function.
        self.guard = UNGUARDED
        # The node whose counter V8 lets run on into the next statement, if there is one.
        self.continuation: int | None = None
        self.expression_walks: dict[str, Callable[[Node], None]] = {
            "identifier": self._name,
            "this": self._name,
            "shorthand_property_identifier": self._name,
            "arrow_function": self.function,
            "function_expression": self.function,
            "generator_function": self.function,
            "method_definition": self.function,
            "class": self.class_,
            "await_expression": self._suspension,
            "yield_expression": self._suspension,
            "as_expression": self._type_after,
            "satisfies_expression": self._type_after,
            "instantiation_expression": self._type_after,
            "type_assertion": self._type_before,
            "unary_expression": self._unary,
            "binary_expression": self._binary,
            "ternary_expression": self._ternary,
            "assignment_expression": self._assignment,
            "augmented_assignment_expression": self._augmented_assignment,
            **dict.fromkeys(_CHAIN_LINKS, self._chain),
        }

    @abstractmethod
    def function(self, node: Node) -> None:
        """Walk the making of a function, and its body as a scope of its own."""

    @abstractmethod
    def class_(self, node: Node) -> None:
        """Walk the making of a class, and its members as scopes of their own."""

    def expression(self, node: Node | None) -> None:
        """Walk any expression. One of an unknown kind evaluates its parts, and then may throw."""
        if node is None:
            return
        kind = node.type
        if kind in _INERT:
            return
        if walk := self.expression_walks.get(kind):
            walk(node)
            return
        for child in node.named_children:
            self.expression(child)
        if kind not in _GROUPS:
            self.graph.may_stop()

    def add_statement(self, node: Node, kind: str, head: int | None = None) -> None:
        """Record that istanbul counts a statement here. `head` is where the code inside starts."""
        end = node.end_byte
        reached = self.graph.here()
        self.flow.statements.append(
            Statement(
                node.start_byte, end, reached, kind, head or end, self.graph.scope, self.guard
            )
        )

    def add_branch(self, kind: str, node: Node, arms: list[Site]) -> None:
        """Record that istanbul counts a branch here. `arms` may still be filled afterwards."""
        self.flow.branches.append(Branch(kind, node.start_byte, node.end_byte, arms))

    def value(self, node: Node, kind: str = "value") -> None:
        """Walk an initialiser or the body of an arrow, which istanbul counts as a statement."""
        self.add_statement(without_parentheses(node), kind)
        self.expression(node)

    def arm(self, reached: int, node: Node, walk: Callable[[Node], None]) -> int:
        """Walk code that has a counter of its own, and return the node of its end."""
        outer_guard = self.guard
        self.guard = node.start_byte
        self.graph.add_counter(reached, node.start_byte)
        self.graph.go(reached)
        walk(node)
        self.guard = outer_guard
        self.continuation = None
        return self.graph.here()

    def merge(self, decided: int, starts: tuple[int, int], ends: tuple[int, int]) -> None:
        """Continue after two arms. If neither can stop early, the count is that of the choice."""
        if starts == ends:
            self.graph.go(decided)
        else:
            self.graph.go(self.graph.join(ends))

    def pattern(self, node: Node, binding: Binding | None = None) -> None:
        """Walk what a value is put into. With no `binding`, it is assigned and not declared."""
        kind = node.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            name = self.script.text(node)
            if binding:
                self.names.bind(name, binding)
            elif self.names[name] is not Binding.VARIABLE:
                self.graph.may_stop()
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.defaulted(node, required(node, "left"), required(node, "right"), binding)
        elif kind == "pair_pattern":
            self.expression(node.child_by_field_name("key"))
            self.pattern(required(node, "value"), binding)
        elif kind == "rest_pattern":
            self.pattern(operands(node)[0], binding)
        elif kind in ("object_pattern", "array_pattern"):
            for inside in operands(node):
                self.graph.may_stop()
                self.pattern(inside, binding)
            self.graph.may_stop()
        else:
            self.expression(node)

    def defaulted(self, node: Node, target: Node, default: Node, binding: Binding | None) -> None:
        """Walk a parameter or a pattern that has a default value."""
        is_member = target.type in _CHAIN_LINKS
        if is_member:  # It is evaluated before the default.
            self.expression(target)
        used = self._optional(default)
        arm = site(without_parentheses(default), used)
        self.flow.branches.append(Branch("default-arg", target.start_byte, node.end_byte, [arm]))
        if is_member:
            self.graph.may_stop()
        else:
            self.pattern(target, binding)

    def _optional(self, node: Node) -> int:
        """Walk code that may be passed over and has no counter. Return the node of its start."""
        before = self.graph.here()
        start = self.graph.some_of(before)
        self.graph.go(start)
        self.expression(node)
        may_stop = self.graph.here() != start
        self.graph.go(before)
        self.continuation = None
        if may_stop:
            self.graph.may_stop()
        return start

    def _name(self, node: Node) -> None:
        if self.names[self.script.text(node)] is Binding.IN_DOUBT:
            self.graph.may_stop()

    def _type_after(self, node: Node) -> None:
        self.expression(operands(node)[0])

    def _type_before(self, node: Node) -> None:
        self.expression(operands(node)[-1])

    def _unary(self, node: Node) -> None:
        argument = required(node, "argument")
        self.expression(argument)
        coerces = required(node, "operator").type not in ("!", "void", "typeof")
        if coerces and argument.type != "number":
            self.graph.may_stop()

    def _binary(self, node: Node) -> None:
        left = required(node, "left")
        operator = required(node, "operator").type
        right = required(node, "right")
        if operator in _LOGICAL:
            leaves: list[Site] = []
            self.add_branch("binary-expr", node, leaves)
            self._logical_operand(node, leaves)
            return
        self.expression(left)
        self.expression(right)
        if _may_coerce(operator, left, right):
            self.graph.may_stop()

    def _logical_operand(self, node: Node, leaves: list[Site]) -> None:
        """Walk a part of a tree of `&&`, `||` and `??`. istanbul counts each leaf as an arm."""
        # istanbul looks through parentheses, but not through a type that follows them, which may
        # have been blanked.
        is_typed = node.type == "parenthesized_expression" and self._has_type_suffix(node)
        node = without_parentheses(node)
        start = self.graph.here()
        if is_typed or not _is_logical(node):
            leaves.append(site(node, start))
            self.expression(node)
            return
        left = required(node, "left")
        right = required(node, "right")
        self._logical_operand(left, leaves)
        decided = self.graph.here()
        taken, passed = self.graph.split(decided)
        end = self.arm(taken, right, lambda inside: self._logical_operand(inside, leaves))
        self.merge(decided, (taken, passed), (end, passed))
        arms = [site(right, taken), empty_site_after(node, passed)]
        fork = Fork("logical", node.start_byte, self.graph.scope, site(left, start), arms)
        self.flow.forks.append(fork)

    def _has_type_suffix(self, node: Node) -> bool:
        return _TYPE_SUFFIX.match(self.script.source, node.end_byte) is not None

    def _ternary(self, node: Node) -> None:
        test = required(node, "condition")
        then = required(node, "consequence")
        otherwise = required(node, "alternative")
        start = self.graph.here()
        self.expression(test)
        decided = self.graph.here()
        yes, no = self.graph.split(decided)

        shown = [site(without_parentheses(then), yes), site(without_parentheses(otherwise), no)]
        self.add_branch("cond-expr", node, shown)
        arms = [site(then, yes), site(otherwise, no)]
        fork = Fork("ternary", node.start_byte, self.graph.scope, site(test, start), arms)
        self.flow.forks.append(fork)

        yes_end = self.arm(yes, then, self.expression)
        no_end = self.arm(no, otherwise, self.expression)
        self.merge(decided, (yes, no), (yes_end, no_end))

    def _assignment(self, node: Node) -> None:
        target = required(node, "left")
        value = required(node, "right")
        if target.type in ("identifier", "object_pattern", "array_pattern"):
            self.expression(value)
            self.pattern(target)
        else:
            self.expression(target)
            self.expression(value)
            self.graph.may_stop()

    def _augmented_assignment(self, node: Node) -> None:
        self.expression(required(node, "left"))
        if required(node, "operator").type.startswith(_LOGICAL):
            self._optional(required(node, "right"))
        else:
            self.expression(required(node, "right"))
        self.graph.may_stop()

    def _suspension(self, node: Node) -> None:
        """V8 counts what follows `await` and `yield`, but not what follows `yield*`."""
        for inside in operands(node):
            self.expression(inside)
        self.graph.may_stop()
        if has_child(node, "*"):
            self.continuation = None
        else:
            self.continuation = self.graph.here()

    def _chain(self, node: Node) -> None:
        """Walk members and calls, such as `a.b?.c()`.

        V8's range for `?.` leaves out the rest of the chain, so nothing counts how often that ran.
        """
        suffixes = []
        while node.type in _CHAIN_LINKS:
            parts = [child for child in node.children if child.type != "comment"]
            node = parts[0]
            suffixes.append(parts[1:])
        self.expression(node)

        before_optional = None
        for suffix in reversed(suffixes):
            operator = suffix[0].type
            if operator == "!":
                continue
            if before_optional is None and operator in ("optional_chain", "?."):
                before_optional = self.graph.here()
                self.graph.may_stop()
            for inside in suffix:
                if inside.is_named:
                    self.expression(inside)
            self.graph.may_stop()

        if before_optional is not None:
            self.graph.go(before_optional)
            self.continuation = None
            self.graph.may_stop()
