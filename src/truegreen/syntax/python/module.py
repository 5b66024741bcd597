"""Sorts the top-level statements of Python into a fingerprint."""

import re

from tree_sitter import Node

from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.functions import Function
from truegreen.syntax.python.tokens import PythonDissection, may_be_docstring
from truegreen.syntax.script import Script, operands

_LITERALS = ("integer", "float", "true", "false", "none", "ellipsis")
_GROUPS = ("tuple", "list", "expression_list", "parenthesized_expression", "concatenated_string")
_BUILT_IN_TYPES = frozenset(
    b"bool bytes dict float frozenset int list object set str tuple type".split()
)
# Python and pytest look these up by themselves.
_CONVENTIONAL = re.compile(r"__|pytest|test|Test|setup|teardown|setUp|tearDown|collect_ignore")


def fingerprint_python(
    source: bytes, script: Script, functions: list[Function]
) -> Fingerprint | None:
    """None if a name is not ASCII, since Python takes several spellings for the same one."""
    module = _Module(source, functions)
    for statement in script.root.children:
        module.read(statement)
    drafts = (module.top, *module.bindings.values(), *module.drafts)
    if not all(mention.isascii() for draft in drafts for mention in draft.mentions):
        return None
    return Fingerprint(
        module.top.part(),
        module.finished_bodies(),
        module.finished_bindings(),
        True,
        module.imports,
    )


class _Module(PythonDissection):
    _lazy_annotations = False

    def read(self, statement: Node) -> None:
        if statement.type == "future_import_statement":
            self._lazy_annotations |= any(
                self.text(name) == b"annotations" for name in operands(statement)
            )
        name = self._inert_name(statement)
        if statement.type == "comment":
            self.visit(statement)
        elif name and not _CONVENTIONAL.match(name):
            self.declare(name, statement)
        else:
            if self.bindings and not self.effects and may_be_docstring(statement):
                self.top.tokens.append(b"too late to be the docstring")
            self.run(statement)

    def _inert_name(self, statement: Node) -> str | None:
        """The name that an undecorated function or a plain constant binds."""
        if statement.type == "function_definition":
            parameters = operands(statement.child_by_field_name("parameters"))
            is_inert = all(map(self._is_inert_parameter, parameters)) and self._is_inert_type(
                statement, "return_type"
            )
            return self.text(statement.child_by_field_name("name")).decode() if is_inert else None
        parts = operands(statement)
        if statement.type != "expression_statement" or [part.type for part in parts] != [
            "assignment"
        ]:
            return None
        target, value = parts[0].child_by_field_name("left"), parts[0].child_by_field_name("right")
        if target and target.type == "identifier" and value and _is_literal(value):
            return self.text(target).decode() if self._is_inert_type(parts[0], "type") else None
        return None

    def _is_inert_parameter(self, parameter: Node) -> bool:
        default = parameter.child_by_field_name("value")
        return (default is None or _is_literal(default)) and self._is_inert_type(parameter, "type")

    def _is_inert_type(self, owner: Node, field: str) -> bool:
        annotation = owner.child_by_field_name(field)
        if annotation is None or self._lazy_annotations:
            return True
        text = self.text(annotation)
        words = set(re.findall(rb"\w+", text)) - {b"None"}
        return words <= _BUILT_IN_TYPES and re.fullmatch(rb"[\w\s\[\],|]+", text) is not None


def _is_literal(node: Node) -> bool:
    parts = operands(node)
    if node.type == "string":
        return all(part.type != "interpolation" for part in parts)
    if node.type == "unary_operator":
        return parts[0].type == "integer" or (
            parts[0].type == "float" and node.children[0].type != "~"
        )
    if node.type in ("dictionary", "set"):
        return all(map(_is_literal_entry, parts))
    return node.type in _LITERALS or (node.type in _GROUPS and all(map(_is_literal, parts)))


def _is_literal_entry(entry: Node) -> bool:
    """A key must be hashable."""
    key, *value = operands(entry) if entry.type == "pair" else [entry]
    return key.type in (*_LITERALS, "string") and all(map(_is_literal, (key, *value)))
