"""Reads the names that `import` and `export` statements connect."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from truegreen.syntax.fingerprint import EVERY
from truegreen.syntax.script import operands

Text = Callable[[Node | None], bytes]


def has_keyword(node: Node, *keywords: str) -> bool:
    return any(child.type in keywords and not child.is_named for child in node.children)


def child_of(node: Node, kind: str) -> Node | None:
    return next((child for child in node.children if child.type == kind), None)


def imported_names(statement: Node, text: Text) -> Iterator[tuple[str, str]]:
    """Each local name, and the name that it has in the other module."""
    for part in operands(child_of(statement, "import_clause")):
        if part.type == "identifier":
            yield _spelled(part, text), "default"
        elif part.type == "namespace_import":
            yield _spelled(operands(part)[-1], text), EVERY
        else:
            yield from _renamings(part, text)


def exported_names(statement: Node, text: Text) -> Iterator[tuple[str, str]]:
    """Each name that an export list gives out, and the name that it stands for."""
    if namespace := child_of(statement, "namespace_export"):
        yield _spelled(namespace.children[-1], text), EVERY
    yield from _renamings(child_of(statement, "export_clause"), text)


def _renamings(clause: Node | None, text: Text) -> Iterator[tuple[str, str]]:
    for specifier in operands(clause):
        if not has_keyword(specifier, "type", "typeof"):
            name = specifier.child_by_field_name("name")
            yield (
                _spelled(specifier.child_by_field_name("alias") or name, text),
                _spelled(name, text),
            )


def _spelled(node: Node | None, text: Text) -> str:
    return text(node).decode().strip("\"'")
