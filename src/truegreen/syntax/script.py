"""A parsed piece of code, and the two ways to search it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

import tree_sitter
from tree_sitter import Node, Query, QueryCursor

from truegreen.syntax.dialects import Dialect

_WORD_BYTES = bytes(
    byte if re.match(rb"[\w$\x80-\xff]", bytes([byte])) else 32 for byte in range(256)
)
_TYPES = (
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_alias_declaration",
    "interface_declaration",
)


@cache
def grammar(dialect: Dialect) -> tree_sitter.Language:
    """Load a grammar on first use: a project rarely needs them all."""
    if dialect is Dialect.PYTHON:
        import tree_sitter_python

        return tree_sitter.Language(tree_sitter_python.language())
    if dialect is Dialect.SHELL:
        import tree_sitter_bash

        return tree_sitter.Language(tree_sitter_bash.language())
    if dialect is Dialect.JAVASCRIPT:
        import tree_sitter_javascript

        return tree_sitter.Language(tree_sitter_javascript.language())
    import tree_sitter_typescript as typescript

    load = typescript.language_tsx if dialect is Dialect.TSX else typescript.language_typescript
    return tree_sitter.Language(load())


@cache
def _query(dialect: Dialect, patterns: str) -> Query:
    return Query(grammar(dialect), patterns)


def words_in(text: bytes) -> set[bytes]:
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
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def at(self, offset: int) -> Node:
        """The smallest node that holds this byte."""
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def captures(self, patterns: str) -> dict[str, list[Node]]:
        """Run a query. Each capture's nodes come in source order."""
        found = QueryCursor(_query(self.dialect, patterns)).captures(self.root)
        return {
            name: sorted(nodes, key=lambda node: node.start_byte) for name, nodes in found.items()
        }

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
                if self._is_whole_word(start, end) and _is_name(node := self.at(start), start, end):
                    yield node
                start = self.source.find(name, end)

    def errors(self) -> list[Node]:
        """The outermost regions that the parser could not read, and the tokens that it made up."""
        found, pending = [], [self.root]
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                found.append(node)
            elif node.has_error:
                pending.extend(reversed(node.children))
        return found

    def errors_outside_types(self) -> list[Node]:
        """Those that may hide code."""
        return [
            error
            for error in self.errors()
            if not any(node.type in _TYPES for node in ancestry(error))
        ]

    def _is_whole_word(self, start: int, end: int) -> bool:
        around = self.source[max(start - 1, 0) : start] + self.source[end : end + 1]
        return not around.translate(_WORD_BYTES).strip()


def _is_name(node: Node, start: int, end: int) -> bool:
    prose = ("string_fragment", "string_content", "regex_pattern", "jsx_text")
    return node.byte_range == (start, end) and node.type not in prose


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def operands(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def has_child(node: Node, kind: str) -> bool:
    return any(child.type == kind for child in node.children)


def ancestry(node: Node) -> list[Node]:
    """The node, and all that it lies in."""
    nodes = [node]
    while parent := nodes[-1].parent:
        nodes.append(parent)
    return nodes


def parent_by(node: Node, field: str, *kinds: str) -> Node | None:
    """The parent, if it is of one of these kinds and `node` fills that field of it."""
    parent = node.parent
    return (
        parent
        if parent and parent.type in kinds and parent.child_by_field_name(field) == node
        else None
    )


def parent_kind(node: Node) -> str:
    return parent.type if (parent := node.parent) else ""
