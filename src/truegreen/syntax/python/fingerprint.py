"""Sorts the top-level statements of Python into inert declarations and code with effects."""

import re

from tree_sitter import Node

from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.functions import Function
from truegreen.syntax.python.tokens import PythonTokens, may_be_docstring
from truegreen.syntax.script import Script, operands

_LITERALS = ("integer", "float", "true", "false", "none", "ellipsis")
_GROUPS = ("tuple", "list", "expression_list", "parenthesized_expression", "concatenated_string")
_BUILT_IN_TYPES = frozenset(
    b"None bool bytes dict float frozenset int list object set str tuple type".split()
)
_PLAIN_ANNOTATION = re.compile(rb"[\w\s\[\],|]+")
# Python and pytest look these up by themselves, so no mention shows their use.
_CONVENTIONAL = re.compile(r"__|pytest|test|Test|setup|teardown|setUp|tearDown|collect_ignore")


def fingerprint_module(
    source: bytes, script: Script, functions: list[Function]
) -> Fingerprint | None:
    """None if a name is not ASCII, since Python takes several spellings for the same one."""
    module = _Module(source, functions)
    for statement in script.root.children:
        module.read(statement)
    for draft in module.all_drafts():
        if not all(mention.isascii() for mention in draft.mentions):
            return None
    return Fingerprint(
        top=module.top.finish(),
        bodies=module.finished_bodies(),
        bindings=module.finished_bindings(),
        has_effects=True,
        imports=module.imports,
    )


class _Module(PythonTokens):
    """A declaration is inert if evaluating it cannot fail, and does nothing but bind its name."""

    _has_lazy_annotations = False

    def read(self, statement: Node) -> None:
        if statement.type == "comment":
            self.visit(statement)
            return
        if self._makes_annotations_lazy(statement):
            self._has_lazy_annotations = True

        name = self._inert_name(statement)
        if name and not _CONVENTIONAL.match(name):
            self.add_declaration(name, statement)
            return
        # Even an inert declaration keeps the string that follows it from being the docstring.
        if self.bindings and not self.effects and may_be_docstring(statement):
            self.top.tokens.append(b"too late to be the docstring")
        self.add_statement(statement)

    def _makes_annotations_lazy(self, statement: Node) -> bool:
        if statement.type != "future_import_statement":
            return False
        return any(self.text(name) == b"annotations" for name in operands(statement))

    def _inert_name(self, statement: Node) -> str | None:
        """The name that an undecorated function or a plain constant binds."""
        if statement.type == "function_definition" and self._is_inert_function(statement):
            return self.field(statement, "name").decode()
        if statement.type == "expression_statement":
            parts = operands(statement)
            if len(parts) == 1 and self._is_inert_assignment(parts[0]):
                return self.field(parts[0], "left").decode()
        return None

    def _is_inert_function(self, function: Node) -> bool:
        for parameter in operands(function.child_by_field_name("parameters")):
            default = parameter.child_by_field_name("value")
            if default and not _is_literal(default):
                return False
            if not self._is_inert_annotation(parameter, "type"):
                return False
        return self._is_inert_annotation(function, "return_type")

    def _is_inert_assignment(self, node: Node) -> bool:
        if node.type != "assignment":
            return False
        target = node.child_by_field_name("left")
        if target is None or target.type != "identifier":
            return False
        value = node.child_by_field_name("right")
        if value is None or not _is_literal(value):
            return False
        return self._is_inert_annotation(node, "type")

    def _is_inert_annotation(self, owner: Node, field: str) -> bool:
        annotation = owner.child_by_field_name(field)
        if annotation is None or self._has_lazy_annotations:
            return True
        text = self.text(annotation)
        if not _PLAIN_ANNOTATION.fullmatch(text):
            return False
        return _BUILT_IN_TYPES.issuperset(re.findall(rb"\w+", text))


def _is_literal(node: Node) -> bool:
    parts = operands(node)
    if node.type == "string":
        return all(part.type != "interpolation" for part in parts)
    if node.type == "unary_operator":
        if parts[0].type == "float":
            return node.children[0].type != "~"
        return parts[0].type == "integer"
    if node.type in ("dictionary", "set"):
        return all(_is_literal_entry(part) for part in parts)
    if node.type in _GROUPS:
        return all(_is_literal(part) for part in parts)
    return node.type in _LITERALS


def _is_literal_entry(entry: Node) -> bool:
    """An entry of a dictionary or a set, whose key must be hashable."""
    parts = [entry]
    if entry.type == "pair":
        parts = operands(entry)
    is_hashable = parts[0].type in (*_LITERALS, "string")
    return is_hashable and all(_is_literal(part) for part in parts)
