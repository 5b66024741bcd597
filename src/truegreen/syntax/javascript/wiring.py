"""Reads the names that `import` and `export` statements connect."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.fingerprint import EVERY
from truegreen.syntax.script import operands

Text = Callable[[Node | None], bytes]


class Renaming(NamedTuple):
    """A name that a statement binds or exports, and the name that it stands for."""

    new_name: str
    original: str


def has_keyword(node: Node, *keywords: str) -> bool:
    """Whether one of these stands in the node itself as a keyword, and not as a name."""
    return any(child.type in keywords for child in node.children if not child.is_named)


def child_of(node: Node, kind: str) -> Node | None:
    """The first child of this kind."""
    for child in node.children:
        if child.type == kind:
            return child
    return None


def imported_names(statement: Node, text: Text) -> Iterator[Renaming]:
    """Each variable that an import binds, with the name that it has in the other module."""
    for part in operands(child_of(statement, "import_clause")):
        if part.type == "identifier":
            yield Renaming(_name(part, text), "default")
        elif part.type == "namespace_import":
            yield Renaming(_name(operands(part)[-1], text), EVERY)
        else:
            yield from _listed_names(part, text)


def exported_names(statement: Node, text: Text) -> Iterator[Renaming]:
    """Each name that an export list gives out, with the name that it stands for."""
    if namespace := child_of(statement, "namespace_export"):
        yield Renaming(_name(namespace.children[-1], text), EVERY)
    yield from _listed_names(child_of(statement, "export_clause"), text)


def _listed_names(braces: Node | None, text: Text) -> Iterator[Renaming]:
    for item in operands(braces):
        if has_keyword(item, "type", "typeof"):
            continue
        original = item.child_by_field_name("name")
        new_name = item.child_by_field_name("alias") or original
        yield Renaming(_name(new_name, text), _name(original, text))


def _name(node: Node | None, text: Text) -> str:
    """The name of an export may be a string."""
    return text(node).decode().strip("\"'")
