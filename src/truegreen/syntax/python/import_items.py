"""Takes an import statement apart into the names that it binds."""

from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.fingerprinter import MARK
from truegreen.syntax.script import operands

IMPORTS = ("import_statement", "import_from_statement")


class ImportItem(NamedTuple):
    """`from source import dotted as alias`. A part that is not written is empty."""

    source: bytes
    dotted: bytes
    alias: bytes

    @property
    def bound(self) -> bytes:
        """The dotted name of what it binds. `import a.b` binds `a`."""
        if self.alias:
            return self.dotted
        return self.dotted.partition(b".")[0]

    @property
    def local(self) -> bytes:
        """The variable that it binds."""
        return self.alias or self.bound

    @property
    def origin(self) -> bytes:
        """The full name of what it binds."""
        if self.source:
            return self.source + b"." + self.bound
        return self.bound

    @property
    def tokens(self) -> tuple[bytes, ...]:
        """What stands for it in a digest."""
        return (MARK + b"import", self.source, self.dotted, self.alias)


def import_items(statement: Node, text: bytes) -> list[ImportItem]:
    """The items of a statement in the file that spells `text`."""

    def spelled(node: Node | None) -> bytes:
        if node is None:
            return b""
        return b"".join(text[node.start_byte : node.end_byte].replace(b"\\", b"").split())

    module = statement.child_by_field_name("module_name")
    items = []
    for item in operands(statement):
        if item != module and item.type != "line_continuation":
            dotted = spelled(item.child_by_field_name("name") or item)
            alias = spelled(item.child_by_field_name("alias"))
            items.append(ImportItem(spelled(module), dotted, alias))
    return items
