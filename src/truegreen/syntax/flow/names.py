"""Which names can be read or assigned without throwing."""

from collections.abc import Iterator
from enum import Enum, auto

from tree_sitter import Node

from truegreen.syntax.script import operands

_PARTS = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "variable_declarator": "name",
}
_LISTS = frozenset(
    {"object_pattern", "array_pattern", "rest_pattern", "formal_parameters"}
    | {"lexical_declaration", "using_declaration", "variable_declaration"}
)


class Binding(Enum):
    """An import, a global, and a name whose declaration may not have run yet are all in doubt."""

    IN_DOUBT = auto()
    CONSTANT = auto()
    VARIABLE = auto()


class Names:
    def __init__(self) -> None:
        self._blocks: list[dict[str, Binding] | None] = [
            {"undefined": Binding.CONSTANT, "this": Binding.CONSTANT}
        ]

    def open(self) -> None:
        self._blocks.append({})

    def open_with(self) -> None:
        """Inside `with`, any name may be a property."""
        self._blocks += [None, {}]

    def close(self) -> None:
        self._blocks.pop()
        if self._blocks[-1] is None:
            self._blocks.pop()

    def bind(self, name: str, binding: Binding) -> None:
        block = self._blocks[-1]
        assert block is not None
        block[name] = binding

    def __getitem__(self, name: str) -> Binding:
        for block in reversed(self._blocks):
            if block is None:
                break
            if name in block:
                return block[name]
        return Binding.IN_DOUBT


def declared(node: Node | None) -> Iterator[Node]:
    """The names that a declaration or a pattern binds."""
    if node is None:
        return
    if node.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
        yield node
    elif node.type in _PARTS:
        yield from declared(node.child_by_field_name(_PARTS[node.type]))
    elif node.type in _LISTS:
        for part in operands(node):
            yield from declared(part)
