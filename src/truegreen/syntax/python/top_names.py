"""What the names of a module surely stand for, at each point of its top level."""

import builtins
import re
from functools import cache

from tree_sitter import Node

from truegreen.syntax.python.import_items import IMPORTS, import_items
from truegreen.syntax.python.nodes import is_binding, is_literal, reference, undecorated
from truegreen.syntax.script import Script, ancestry, operands, parent_by, parent_kind

_STAR_IMPORT = re.compile(rb"\bimport[\s\\]*\*")
# What these offer does nothing when it is looked up or given type arguments, but perhaps fail.
_SOURCES_OF_TYPES = frozenset(
    """
    builtins typing collections types datetime decimal fractions io os pathlib re uuid enum logging
    """.split()
)
_PARTS_OF_TYPES = ("type", "list", "tuple", "union_type", "type_parameter")


class TopNames:
    """Is shown the statements of the top level in turn, and answers for the next one."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._has_star_import = bool(_STAR_IMPORT.search(script.source))
        # The names that have been bound whatever happens. An import gives the full name.
        self.defined: dict[str, str] = {}
        self.has_lazy_annotations = False
        self._times_bound = cache(self._count_bindings)

    def pass_over(self, statement: Node) -> None:
        """Take note of what a statement binds."""
        script = self._script
        definition = undecorated(statement)
        assignment = plain_assignment(statement)
        if statement.type == "future_import_statement":
            features = map(script.text, operands(statement))
            self.has_lazy_annotations |= "annotations" in features
        elif statement.type in IMPORTS:
            for item in import_items(statement, script.source):
                self.defined[item.local.decode()] = item.origin.decode()
        elif definition.type in ("function_definition", "class_definition"):
            self.defined[script.field(definition, "name")] = ""
        elif assignment and assignment.child_by_field_name("right"):
            self.defined[script.field(assignment, "left")] = ""

    def is_steady(self, node: Node) -> bool:
        """Whether this is a name that has its value by now, and never gets another."""
        if node.type != "identifier" or self._has_star_import:
            return False
        name = self._script.text(node)
        if name in self.defined:
            return self._times_bound(name) == 1
        return hasattr(builtins, name) and self._times_bound(name) == 0

    def origin(self, node: Node | None) -> str:
        """The full name of something built in or imported, such as `typing.Any`. Otherwise ""."""
        if node is None:
            return ""
        if node.type == "attribute":
            owner = self.origin(node.child_by_field_name("object"))
            return owner and f"{owner}.{self._script.field(node, 'attribute')}"
        if not self.is_steady(node):
            return ""
        name = self._script.text(node)
        return self.defined.get(name, f"builtins.{name}")

    def is_plain_annotation(self, annotation: Node | None) -> bool:
        """Whether it is never evaluated, or else does nothing but give a type or always fail."""
        return annotation is None or self.has_lazy_annotations or self._is_plain_type(annotation)

    def _is_plain_type(self, node: Node) -> bool:
        parts = operands(node)
        if node.type in ("subscript", "generic_type"):
            return self._is_standard(parts[0]) and all(map(self._is_plain_type, parts[1:]))
        is_union = node.type == "binary_operator" and self._script.field(node, "operator") == "|"
        if is_union or node.type in _PARTS_OF_TYPES:
            return all(map(self._is_plain_type, parts))
        return self.is_steady(node) or self._is_standard(node) or is_literal(node)

    def _is_standard(self, node: Node) -> bool:
        return self.origin(node).partition(".")[0] in _SOURCES_OF_TYPES

    def _count_bindings(self, name: str) -> int:
        return sum(map(_may_bind_outside_functions, self._script.named([name.encode()])))


def plain_assignment(statement: Node) -> Node | None:
    """The assignment or annotation of one name, if that is all that the statement is."""
    parts = operands(statement)
    if statement.type != "expression_statement" or len(parts) != 1:
        return None
    target = parts[0].child_by_field_name("left")
    if parts[0].type != "assignment" or target is None or target.type != "identifier":
        return None
    return parts[0]


def _may_bind_outside_functions(name: Node) -> bool:
    """A name in the body of a class counts, since the rest of that body sees it."""
    if parent_kind(name) in ("global_statement", "delete_statement"):
        return True
    if not is_binding(name) or reference(name) != name or name.parent is None:
        return False
    if parent_by(name.parent, "module_name", "import_from_statement"):
        return False
    own = parent_by(name, "name", "function_definition")
    return all(outer == own or outer.type != "function_definition" for outer in ancestry(name))
