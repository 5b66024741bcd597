"""Walks statements."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from truegreen.syntax.flow.expressions import Expressions, part, site
from truegreen.syntax.flow.facts import DEAD, Branch, Fork, Site
from truegreen.syntax.flow.names import Binding, declared
from truegreen.syntax.flow.uncounted import Labels, may_be_skipped
from truegreen.syntax.script import Script, operands, parent_kind

_NAMESPACES = ("internal_module", "module")
_CLASSES = ("class_declaration", "abstract_class_declaration")
_LEXICAL = ("lexical_declaration", "using_declaration")
_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_NO_CODE = frozenset(
    {
        "comment",
        "html_comment",
        "hash_bang_line",
        "empty_statement",
        "import_statement",
        "function_signature",
    }
    | {"interface_declaration", "type_alias_declaration", "ambient_declaration", "export_statement"}
)
# One grammar takes this for an assignment, and in a loop's head it has been repaired.
_USING = re.compile(rb"(?:await\s+)?using\s")


@dataclass
class Target:
    """A statement that `break` or `continue` can leave."""

    labels: Sequence[str]
    kind: str
    breaks: list[int] = field(default_factory=list)
    continues: list[int] = field(default_factory=list)


def _unexported(node: Node) -> Node:
    if node.type == "export_statement":
        assigned = operands(node)[-1] if any(child.type == "=" for child in node.children) else None
        return (
            node.child_by_field_name("declaration")
            or node.child_by_field_name("value")
            or assigned
            or node
        )
    if node.type == "expression_statement" and operands(node)[0].type == "internal_module":
        return operands(node)[0]
    return node


def is_hoisted(node: Node) -> bool:
    if node.type in ("function_expression", "generator_function"):
        return parent_kind(node) == "export_statement"
    return node.type in ("function_declaration", "generator_function_declaration")


def _has_place_in_list(node: Node) -> bool:
    """V8 makes nothing of `name: ;` or `name: break name`, and Node blanks a namespace."""
    if node.type == "labeled_statement":
        return part(node, "body").type in (*_LOOPS, "statement_block")
    return node.type not in _NAMESPACES


def without_directives(nodes: Sequence[Node]) -> Sequence[Node]:
    for index, node in enumerate(nodes):
        is_directive = node.type == "expression_statement" and operands(node)[0].type == "string"
        if not is_directive and node.type != "hash_bang_line":
            return nodes[index:]
    return ()


class Statements(Expressions):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.targets: list[Target] = []
        self._labels: list[str] = []
        self._walkers: dict[str, Callable[[Node], object]] = {
            **dict.fromkeys((*_LEXICAL, "variable_declaration"), self._declaration),
            **dict.fromkeys(("return_statement", "throw_statement"), self._leave),
            **dict.fromkeys(("break_statement", "continue_statement"), self._jump),
            **dict.fromkeys(("expression_statement", "debugger_statement"), self._simple),
            **dict.fromkeys(_NAMESPACES, self._namespace),
            **dict.fromkeys(_CLASSES, self._class_declaration),
            **dict.fromkeys(_LOOPS, self._loop),
            "statement_block": lambda node: self.block(operands(node)),
            "if_statement": self._if,
            "switch_statement": self._switch,
            "try_statement": self._try,
            "labeled_statement": self._labelled,
            "with_statement": self._with,
        }

    def block(self, nodes: Sequence[Node]) -> None:
        nodes = [_unexported(node) for node in nodes]
        self.names.open()
        self._declare(nodes)
        self._sequence(nodes)
        self.names.close()
        if any(map(self._disposes, nodes)):
            self.graph.risk()

    def _disposes(self, node: Node) -> bool:
        return _USING.match(self.script.source, node.start_byte) is not None

    def _declare(self, nodes: Sequence[Node]) -> None:
        """A function declaration can be called before anything else in its block has run, so it is walked first."""
        self._doubt(nodes)
        hoisted = [node for node in nodes if is_hoisted(node)]
        for node in hoisted:
            self.names.bind(self.script.field(node, "name"), Binding.VARIABLE)
        for node in hoisted:
            self.function(node)

    def _doubt(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node.type in _LEXICAL or node.type in _CLASSES:
                for name in declared(node.child_by_field_name("name") or node):
                    self.names.bind(self.script.text(name), Binding.IN_DOUBT)

    def _sequence(self, nodes: Sequence[Node]) -> None:
        """V8 drops the counter that follows the last statement of a list, and declarations are not in its lists."""
        self.running_on = None
        for node in nodes:
            if node.type in _NO_CODE or is_hoisted(node):
                continue
            if self.running_on is not None and _has_place_in_list(node):
                self.graph.count(self.running_on, node.start_byte)
            self.running_on = None
            self._walkers.get(node.type, self.expression)(node)
        self.running_on = None

    def _body(self, node: Node) -> None:
        self.block([node])

    def _simple(self, node: Node) -> None:
        self.note(node, node.type)
        for inside in operands(node):
            self.expression(inside)
        if node.type == "debugger_statement":
            self.graph.risk()

    def _declaration(self, node: Node) -> None:
        binding = Binding.VARIABLE if node.children[0].type in ("let", "var") else Binding.CONSTANT
        for declarator in operands(node):
            if declarator.type != "variable_declarator":
                self.expression(declarator)
                continue
            if value := declarator.child_by_field_name("value"):
                self.value(value)
            self.pattern(part(declarator, "name"), binding)
            if self._disposes(node):
                self.graph.risk()

    def _class_declaration(self, node: Node) -> None:
        self.class_(node)
        self.names.bind(self.script.field(node, "name"), Binding.VARIABLE)

    def _namespace(self, node: Node) -> None:
        if body := node.child_by_field_name("body"):
            self.block(operands(body))

    def _leave(self, node: Node) -> None:
        self._simple(node)
        self.graph.go(DEAD)
        self.running_on = None

    def _jump(self, node: Node) -> None:
        self.note(node, node.type)
        label, is_break = self.script.field(node, "label"), node.type == "break_statement"
        kinds = ("loop", "switch") if is_break else ("loop",)
        self.graph.risk()  # A `finally`, or the closing of an iterator, may lie on its way.
        for target in reversed(self.targets):
            if label in target.labels if label else target.kind in kinds:
                (target.breaks if is_break else target.continues).append(self.graph.here())
                break
        self.graph.go(DEAD)

    def _if(self, node: Node) -> None:
        graph = self.graph
        test, then = part(node, "condition"), part(node, "consequence")
        clause = node.child_by_field_name("alternative")
        other = operands(clause)[0] if clause else None
        self.note(node, node.type, test.end_byte)
        start = graph.here()
        self.expression(test)
        yes, no = graph.split(decided := graph.here())
        arms = [
            site(then, yes),
            site(other, no) if other else Site(node.end_byte, node.end_byte, no),
        ]
        shown = [site(node, yes), site(other or node, no)]
        self.flow.branches.append(Branch("if", node.start_byte, node.end_byte, shown))
        self.flow.forks.append(Fork("if", node.start_byte, graph.scope, site(test, start), arms))
        ends = self.arm(yes, then, self._body), self.arm(no, other, self._body) if other else no
        self.merge(decided, (yes, no), ends)
        self.running_on = graph.here()

    def _switch(self, node: Node) -> None:
        graph, test = self.graph, part(node, "value")
        self.note(node, node.type, test.end_byte)
        fork = Fork("switch", node.start_byte, graph.scope, site(test, graph.here()), [])
        branch = Branch("switch", node.start_byte, node.end_byte, [])
        self.flow.forks.append(fork)
        self.flow.branches.append(branch)
        self.expression(test)
        cases = operands(part(node, "body"))
        bodies = [
            [inside for inside in case.children_by_field_name("body") if inside.is_named]
            for case in cases
        ]
        everything = [inside for body in bodies for inside in body]
        self.names.open()
        self._declare(everything)
        self.targets.append(target := Target((), "switch"))
        chosen, unmatched = self._choices(cases)
        outer, outer_uncounted, falling, labels = (
            self.guard,
            graph.uncounted,
            DEAD,
            Labels(self.script),
        )
        for case, body, direct in zip(cases, bodies, chosen, strict=True):
            graph.uncounted = outer_uncounted | (
                {graph.scope} if labels.may_repeat(case) else set()
            )
            graph.go(reached := graph.count(graph.join([direct, falling]), case.start_byte))
            branch.arms.append(site(case, reached))
            colon = next((child for child in case.children if child.type == ":"), case)
            fork.arms.append(Site(case.start_byte, colon.end_byte, reached))
            fork.cases.append((any(inside.type != "comment" for inside in body), falling != DEAD))
            self.guard = case.start_byte
            self._doubt(everything)
            self._sequence(body)
            falling = graph.here()
        self.guard, graph.uncounted = outer, outer_uncounted
        self.targets.pop()
        self.names.close()
        graph.go(graph.join([*target.breaks, falling, unmatched]))
        self.running_on = graph.here()

    def _choices(self, cases: Sequence[Node]) -> tuple[list[int], int]:
        """How often each case is chosen, and how often none is."""
        graph, matched = self.graph, []
        for case in cases:
            found = None
            if label := case.child_by_field_name("value"):
                self.expression(label)
                found, rest = graph.split(graph.here())
                graph.go(rest)
            matched.append(found)
        rest = graph.here()
        return [
            rest if found is None else found for found in matched
        ], DEAD if None in matched else rest

    def _loop(self, node: Node) -> None:
        graph, body = self.graph, part(node, "body")
        target, self._labels = Target(self._labels, "loop"), []
        self.note(node, node.type, body.start_byte)
        self.names.open()
        first = node.child_by_field_name("initializer")
        left = node.child_by_field_name("left")
        keyword = node.child_by_field_name("kind")
        if first:
            self._doubt([first])
            self._walkers.get(first.type, self._clause)(first)
        for name in declared(left if keyword and keyword.type != "var" else None):
            self.names.bind(self.script.text(name), Binding.IN_DOUBT)
        self.expression(node.child_by_field_name("right"))
        entered, outer_uncounted, is_skipped = graph.here(), graph.uncounted, may_be_skipped(node)
        graph.uncounted = outer_uncounted | ({graph.scope} if is_skipped else set())
        graph.go(head := graph.new() if entered != DEAD else DEAD)
        graph.only_if(entered, head)
        done = DEAD if node.type == "do_statement" else self._go_round(node)
        if left and not (keyword and left.type == "identifier"):
            graph.risk()  # V8 may count the turn before the value is put in its place, or after.
        graph.count(graph.here(), body.start_byte)
        if left:
            is_variable = keyword and keyword.type in ("let", "var")
            self.pattern(left, keyword and (Binding.VARIABLE if is_variable else Binding.CONSTANT))
        self.targets.append(target)
        self._body(body)
        self.targets.pop()
        graph.go(graph.join([graph.here(), *target.continues]))
        self.expression(node.child_by_field_name("increment"))
        if node.type == "do_statement":
            done = self._go_round(node)
        graph.risk()  # A script is interrupted as it goes round.
        graph.sum(head, entered, graph.here())
        self.names.close()
        self._end_loop(node, entered, done, graph.join(target.breaks))
        graph.uncounted = outer_uncounted
        if is_skipped:
            self.running_on = None

    def _end_loop(self, loop: Node, entered: int, done: int, broken: int) -> None:
        graph, first = self.graph, loop.child_by_field_name("initializer")
        kind = self.script.field(loop, "operator")
        graph.go(ended := graph.join([done, broken]))
        graph.at_most(entered, ended)
        self.running_on = ended
        if kind == "of":  # V8 counts a `break` before it closes the iterator, which may throw.
            graph.go(graph.join([done, graph.some_of(broken)]) if broken != DEAD else done)
        elif kind == "in":  # V8 does not count a loop over null.
            self.running_on = graph.some_of(ended)
        elif first and self._disposes(first):
            graph.risk()
            self.running_on = None
        elif first and first.type in _LEXICAL and self._may_close_over(loop):
            # To give each turn its own variables, V8 makes two loops, and counts the ends of the inner one.
            self.running_on = None

    def _may_close_over(self, loop: Node) -> bool:
        return self.flow.scopes[-1].start >= loop.start_byte or any(
            word in self.script.source[loop.start_byte : loop.end_byte]
            for word in (b"eval", b"class")
        )

    def _clause(self, node: Node | None) -> None:
        """A part of a `for` head, which one of the grammars wraps in a statement."""
        if node and node.type in ("expression_statement", "empty_statement"):
            for inside in operands(node):
                self.expression(inside)
        else:
            self.expression(node)

    def _go_round(self, loop: Node) -> int:
        """Walk the loop's test, and go on where it holds. Return the node at which it does not."""
        test = loop.child_by_field_name("condition")
        if loop.type == "for_in_statement":
            self.graph.risk()
        elif test is None or test.type == "empty_statement":
            return DEAD
        self._clause(test)
        again, done = self.graph.split(self.graph.here())
        self.graph.go(again)
        return done

    def _try(self, node: Node) -> None:
        graph, body = self.graph, part(node, "body")
        self.note(node, node.type, body.start_byte)
        start = graph.here()
        self._body(body)
        end = graph.here()
        if handler := node.child_by_field_name("handler"):
            graph.go(caught := graph.count(graph.some_of(start), handler.start_byte))
            graph.at_most(start, graph.join([end, caught]))
            self.names.open()
            if parameter := handler.child_by_field_name("parameter"):
                self.parameters([parameter])
            self._body(part(handler, "body"))
            self.names.close()
            end = graph.join([end, graph.here()])
        if finalizer := node.child_by_field_name("finalizer"):
            graph.go(last := graph.count(graph.some_of(start), finalizer.start_byte))
            graph.at_most(last, end)
            self._body(part(finalizer, "body"))
            end = end if graph.here() == last else graph.some_of(end, graph.here())
        graph.go(end)
        self.running_on = end

    def parameters(self, nodes: Sequence[Node]) -> None:
        for name in (name for node in nodes for name in declared(node)):
            self.names.bind(self.script.text(name), Binding.IN_DOUBT)
        for node in nodes:
            if node.type not in ("required_parameter", "optional_parameter"):
                self.pattern(node, Binding.VARIABLE)
            elif default := node.child_by_field_name("value"):
                self.defaulted(node, part(node, "pattern"), default, Binding.VARIABLE)
            elif (target := node.child_by_field_name("pattern")) and target.type != "this":
                self.pattern(target, Binding.VARIABLE)

    def _labelled(self, node: Node) -> None:
        body, label = part(node, "body"), self.script.field(node, "label")
        self.note(node, node.type, body.start_byte)
        labels = [*self._labels, label]
        self._labels = labels if body.type in (*_LOOPS, "labeled_statement") else []
        self.targets.append(target := Target(labels, "label"))
        self._body(body)
        self.targets.pop()
        self.graph.go(self.graph.join([self.graph.here(), *target.breaks]))

    def _with(self, node: Node) -> None:
        self.note(node, node.type, part(node, "body").start_byte)
        self.expression(part(node, "object"))
        self.graph.risk()
        self.names.open_with()
        self._body(part(node, "body"))
        self.names.close()
