"""Walks blocks, declarations, and the statements that make no choice."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from tree_sitter import Node

from truegreen.syntax.flow.expressions import ExpressionWalker
from truegreen.syntax.flow.facts import DEAD
from truegreen.syntax.flow.names import Binding, declared_names
from truegreen.syntax.flow.nodes import LEXICAL_DECLARATIONS, LOOPS, is_hoisted, required
from truegreen.syntax.script import Script, has_child, operands

_NAMESPACES = ("internal_module", "module")
_CLASSES = ("class_declaration", "abstract_class_declaration")
_NO_CODE = {
    "comment",
    "html_comment",
    "hash_bang_line",
    "empty_statement",
    "import_statement",
    "export_statement",
    "function_signature",
    "interface_declaration",
    "type_alias_declaration",
    "ambient_declaration",
}
# One grammar takes this for an assignment, and in a loop's head it has been repaired.
_USING = re.compile(rb"(?:await\s+)?using\s")


class JumpTarget(Struct):
    """A statement that `break` or `continue` can leave, and the nodes of the jumps that do."""

    kind: Literal["loop", "switch", "label"]
    labels: Sequence[str] = ()
    breaks: list[int] = []
    continues: list[int] = []

    def receives(self, label: str, *, is_break: bool) -> bool:
        """Whether a jump with this label, or with none, ends here unless it ends further in."""
        if label:
            return label in self.labels
        return self.kind == "loop" or (is_break and self.kind == "switch")


def binding_for(keyword: Node) -> Binding:
    """What can be done with a name that this keyword declares."""
    if keyword.type in ("let", "var"):
        return Binding.VARIABLE
    return Binding.CONSTANT


def _unwrapped(node: Node) -> Node:
    """What an export declares or evaluates, or the namespace that the grammar wraps."""
    if node.type == "export_statement":
        if inside := node.child_by_field_name("declaration") or node.child_by_field_name("value"):
            return inside
        if has_child(node, "="):
            return operands(node)[-1]
    elif node.type == "expression_statement" and operands(node)[0].type == "internal_module":
        return operands(node)[0]
    return node


def _is_listed_by_v8(node: Node) -> bool:
    """V8 makes nothing of `name: ;` or `name: break name`, and Node blanks a namespace."""
    if node.type == "labeled_statement":
        return required(node, "body").type in (*LOOPS, "statement_block")
    return node.type not in _NAMESPACES


class StatementWalker(ExpressionWalker):
    """Adds lists of statements to a flow. Subclasses add more kinds to `statement_walks`."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        # Innermost last, within the function that is being walked.
        self.jump_targets: list[JumpTarget] = []
        # The labels that stand before the loop that is about to be walked.
        self.loop_labels: list[str] = []
        self.statement_walks: dict[str, Callable[[Node], None]] = {
            "statement_block": self._nested_block,
            "expression_statement": self._simple,
            "debugger_statement": self._simple,
            "lexical_declaration": self._declaration,
            "using_declaration": self._declaration,
            "variable_declaration": self._declaration,
            "return_statement": self._leave,
            "throw_statement": self._leave,
            "break_statement": self._jump,
            "continue_statement": self._jump,
            "labeled_statement": self._labelled,
            "with_statement": self._with,
            **dict.fromkeys(_NAMESPACES, self._namespace),
            **dict.fromkeys(_CLASSES, self._class_declaration),
        }

    def block(self, nodes: Sequence[Node]) -> None:
        """Walk statements whose declarations end with them."""
        nodes = [_unwrapped(node) for node in nodes]
        self.names.open()
        self.hoist(nodes)
        self.sequence(nodes)
        self.names.close()
        if any(map(self.is_using, nodes)):
            self.graph.may_stop()

    def body(self, node: Node) -> None:
        """Walk the one statement that another controls."""
        self.block([node])

    def is_using(self, node: Node) -> bool:
        """Whether this declares a resource, whose disposal may throw."""
        return _USING.match(self.script.source, node.start_byte) is not None

    def hoist(self, nodes: Sequence[Node]) -> None:
        """Walk a block's function declarations, which can be called before the rest has run."""
        self.doubt_declarations(nodes)
        hoisted = [node for node in nodes if is_hoisted(node)]
        for node in hoisted:
            self.names.bind(self.script.field(node, "name"), Binding.VARIABLE)
        for node in hoisted:
            self.function(node)

    def doubt_declarations(self, nodes: Sequence[Node]) -> None:
        """Note that `let`, `const` and `class` make a name throw until its declaration has run."""
        for node in nodes:
            if node.type in LEXICAL_DECLARATIONS or node.type in _CLASSES:
                self.doubt_names(node.child_by_field_name("name") or node)

    def doubt_names(self, declaration: Node | None) -> None:
        """Note that the names which this binds may not have their values yet."""
        for name in declared_names(declaration):
            self.names.bind(self.script.text(name), Binding.IN_DOUBT)

    def sequence(self, nodes: Sequence[Node]) -> None:
        """Walk statements in turn.

        V8 drops the counter that follows the last statement of a list, and declarations are not in
        its lists.
        """
        self.continuation = None
        for node in nodes:
            if node.type in _NO_CODE or is_hoisted(node):
                continue
            if self.continuation is not None and _is_listed_by_v8(node):
                self.graph.add_counter(self.continuation, node.start_byte)
            self.continuation = None
            walk = self.statement_walks.get(node.type, self.expression)
            walk(node)
        self.continuation = None

    def parameters(self, nodes: Sequence[Node]) -> None:
        """Walk the parameters of a function or a `catch`. Each can use only those before it."""
        for node in nodes:
            self.doubt_names(node)
        for node in nodes:
            if node.type not in ("required_parameter", "optional_parameter"):
                self.pattern(node, Binding.VARIABLE)
            elif default := node.child_by_field_name("value"):
                self.defaulted(node, required(node, "pattern"), default, Binding.VARIABLE)
            else:
                target = node.child_by_field_name("pattern")
                if target and target.type != "this":
                    self.pattern(target, Binding.VARIABLE)

    def _nested_block(self, node: Node) -> None:
        self.block(operands(node))

    def _simple(self, node: Node) -> None:
        self.add_statement(node, node.type)
        for inside in operands(node):
            self.expression(inside)
        if node.type == "debugger_statement":
            self.graph.may_stop()

    def _declaration(self, node: Node) -> None:
        binding = binding_for(node.children[0])
        for declarator in operands(node):
            if declarator.type != "variable_declarator":
                self.expression(declarator)
                continue
            if value := declarator.child_by_field_name("value"):
                self.value(value)
            self.pattern(required(declarator, "name"), binding)
            if self.is_using(node):
                self.graph.may_stop()

    def _class_declaration(self, node: Node) -> None:
        self.class_(node)
        self.names.bind(self.script.field(node, "name"), Binding.VARIABLE)

    def _namespace(self, node: Node) -> None:
        if body := node.child_by_field_name("body"):
            self.block(operands(body))

    def _leave(self, node: Node) -> None:
        self._simple(node)
        self.graph.go(DEAD)
        self.continuation = None

    def _jump(self, node: Node) -> None:
        self.add_statement(node, node.type)
        label = self.script.field(node, "label")
        is_break = node.type == "break_statement"
        self.graph.may_stop()  # A `finally`, or the closing of an iterator, may lie on its way.
        for target in reversed(self.jump_targets):
            if not target.receives(label, is_break=is_break):
                continue
            if is_break:
                target.breaks.append(self.graph.here())
            else:
                target.continues.append(self.graph.here())
            break
        self.graph.go(DEAD)

    def _labelled(self, node: Node) -> None:
        body = required(node, "body")
        self.add_statement(node, node.type, body.start_byte)
        labels = [*self.loop_labels, self.script.field(node, "label")]
        if body.type in (*LOOPS, "labeled_statement"):
            self.loop_labels = labels
        else:
            self.loop_labels = []
        target = JumpTarget("label", labels)
        self.jump_targets.append(target)
        self.body(body)
        self.jump_targets.pop()
        self.graph.go(self.graph.join([self.graph.here(), *target.breaks]))

    def _with(self, node: Node) -> None:
        body = required(node, "body")
        self.add_statement(node, node.type, body.start_byte)
        self.expression(required(node, "object"))
        self.graph.may_stop()
        self.names.open_with()
        self.body(body)
        self.names.close_with()
