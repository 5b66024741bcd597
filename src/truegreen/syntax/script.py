"""A parsed piece of code, the two ways to search it, and small helpers for its nodes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from importlib import import_module

import tree_sitter
from tree_sitter import Node, Query, QueryCursor

from truegreen.syntax.dialects import Dialect

# The package of each grammar, and its function that gives the grammar.
_GRAMMARS = {
    Dialect.JAVASCRIPT: ("tree_sitter_javascript", "language"),
    Dialect.TYPESCRIPT: ("tree_sitter_typescript", "language_typescript"),
    Dialect.TSX: ("tree_sitter_typescript", "language_tsx"),
    Dialect.PYTHON: ("tree_sitter_python", "language"),
    Dialect.SHELL: ("tree_sitter_bash", "language"),
}
# A table for `bytes.translate` that turns all but the bytes of words into spaces.
_WORD_BYTES = re.sub(rb"[^\w$\x80-\xff]", b" ", bytes(range(256)))
_TYPES = (
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_alias_declaration",
    "interface_declaration",
)
_PROSE = ("string_fragment", "string_content", "regex_pattern", "jsx_text")


@cache
def grammar(dialect: Dialect) -> tree_sitter.Language:
    """Load a grammar on first use: a project rarely needs them all."""
    package, function = _GRAMMARS[dialect]
    load = getattr(import_module(package), function)
    return tree_sitter.Language(load())


@cache
def _query(dialect: Dialect, patterns: str) -> Query:
    return Query(grammar(dialect), patterns)


def words_in(text: bytes) -> set[bytes]:
    """The runs of characters that can be part of a name."""
    return set(text.translate(_WORD_BYTES).split())


class Script:
    """A tree whose offsets and lines are those of `source`.

    The parser may have seen a repaired text, so read text through `text`, never from a node.
    """

    def __init__(self, source: bytes, dialect: Dialect, repaired: bytes) -> None:
        self.source = source
        self.dialect = dialect
        self.repaired = repaired
        self.root = tree_sitter.Parser(grammar(dialect)).parse(repaired).root_node

    @cached_property
    def words(self) -> set[bytes]:
        """Every word of the source, also those in comments and strings."""
        return words_in(self.source)

    def text(self, node: Node | None) -> str:
        """What a node spells in the source, or "" if there is no node."""
        if node is None:
            return ""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def field(self, node: Node, name: str) -> str:
        """The text of one of a node's fields, or "" if it has no such field."""
        return self.text(node.child_by_field_name(name))

    def at(self, offset: int) -> Node:
        """The smallest node that holds this byte."""
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def captures(self, patterns: str, within: Node | None = None) -> dict[str, list[Node]]:
        """Run a query, on the whole tree by default. Each capture's nodes come in source order."""
        found = QueryCursor(_query(self.dialect, patterns)).captures(within or self.root)
        for nodes in found.values():
            nodes.sort(key=lambda node: node.start_byte)
        return found

    def matches(self, pattern: str) -> list[Node]:
        """The nodes that one query pattern matches, in source order."""
        return self.captures(f"{pattern} @match").get("match", [])

    def named(self, names: Iterable[bytes]) -> Iterator[Node]:
        """The identifiers and keywords that are spelled as one of `names`.

        A query for them would hand every identifier to Python. This costs nothing for a name that
        the file lacks, and also finds those that error recovery left outside any pattern.
        """
        for name in sorted(self.words.intersection(names)):
            start = self.source.find(name)
            while start >= 0:
                end = start + len(name)
                if self._is_whole_word(start, end):
                    node = self.at(start)
                    if node.byte_range == (start, end) and node.type not in _PROSE:
                        yield node
                start = self.source.find(name, end)

    def errors(self) -> list[Node]:
        """The outermost regions that the parser could not read, and the tokens that it made up."""
        found = []
        pending = [self.root]
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                found.append(node)
            elif node.has_error:
                pending.extend(reversed(node.children))
        return found

    def errors_outside_types(self) -> list[Node]:
        """The errors that may hide code."""
        return [error for error in self.errors() if not _is_in_type(error)]

    def _is_whole_word(self, start: int, end: int) -> bool:
        around = self.source[max(start - 1, 0) : start] + self.source[end : end + 1]
        return not around.translate(_WORD_BYTES).strip()


def _is_in_type(node: Node) -> bool:
    return any(outer.type in _TYPES for outer in ancestry(node))


def line_of(node: Node) -> int:
    """The line on which a node starts, counted from 1."""
    return node.start_point[0] + 1


def lines_of(node: Node) -> range:
    """All the lines that a node lies on, counted from 1."""
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def operands(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type != "comment"]


def has_child(node: Node, kind: str) -> bool:
    """Whether a child, named or not, is of this kind."""
    return any(child.type == kind for child in node.children)


def ancestry(node: Node) -> list[Node]:
    """The node, and all that it lies in."""
    nodes = []
    outer: Node | None = node
    while outer:
        nodes.append(outer)
        outer = outer.parent
    return nodes


def parent_by(node: Node, field: str, *kinds: str) -> Node | None:
    """The parent, if it is of one of these kinds and `node` fills that field of it."""
    parent = node.parent
    if parent and parent.type in kinds and parent.child_by_field_name(field) == node:
        return parent
    return None


def parent_kind(node: Node) -> str:
    """The kind of the node's parent, or "" for the root."""
    if parent := node.parent:
        return parent.type
    return ""


def fills_a_place(node: Node, places: Mapping[str, str | None]) -> bool:
    """Whether a node stands in one of these places.

    `places` maps kinds of parent to the field that the node must fill, or to None for any child.
    """
    kind = parent_kind(node)
    if kind not in places:
        return False
    field = places[kind]
    return field is None or parent_by(node, field, kind) is not None
