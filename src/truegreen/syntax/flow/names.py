"""Which names can be read or assigned without throwing."""

from collections.abc import Iterator
from enum import Enum, auto

from tree_sitter import Node

from truegreen.syntax.script import operands

_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
# The field in which each kind of node holds what it binds.
_BINDING_FIELDS = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "variable_declarator": "name",
}
_BINDING_LISTS = {
    "object_pattern",
    "array_pattern",
    "rest_pattern",
    "formal_parameters",
    "lexical_declaration",
    "using_declaration",
    "variable_declaration",
}


class Binding(Enum):
    """What can safely be done with a name."""

    # Nothing. It is an import, a global, or a name whose declaration may not have run yet.
    IN_DOUBT = auto()
    # It can be read.
    CONSTANT = auto()
    # It can be read and assigned.
    VARIABLE = auto()


class Names:
    """The names that are in scope at the point that a walk has reached."""

    def __init__(self) -> None:
        self._blocks = [{"undefined": Binding.CONSTANT, "this": Binding.CONSTANT}]
        # The blocks outside each `with` statement that is open.
        self._hidden: list[list[dict[str, Binding]]] = []

    def open(self) -> None:
        """Enter a block."""
        self._blocks.append({})

    def close(self) -> None:
        """Leave a block, and forget its names."""
        self._blocks.pop()

    def open_with(self) -> None:
        """Enter a `with` statement, in which any outer name may be a property of its object."""
        self._hidden.append(self._blocks)
        self._blocks = [{}]

    def close_with(self) -> None:
        """Leave a `with` statement, so that the outer names are known again."""
        self._blocks = self._hidden.pop()

    def bind(self, name: str, binding: Binding) -> None:
        """Declare a name in the innermost block."""
        self._blocks[-1][name] = binding

    def __getitem__(self, name: str) -> Binding:
        for block in reversed(self._blocks):
            if name in block:
                return block[name]
        return Binding.IN_DOUBT


def declared_names(node: Node | None) -> Iterator[Node]:
    """The names that a declaration or a pattern binds."""
    if node is None:
        return
    if node.type in _NAMES:
        yield node
    elif node.type in _BINDING_FIELDS:
        yield from declared_names(node.child_by_field_name(_BINDING_FIELDS[node.type]))
    elif node.type in _BINDING_LISTS:
        for part in operands(node):
            yield from declared_names(part)
