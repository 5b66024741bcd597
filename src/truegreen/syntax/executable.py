"""Tells a script's code from its comments."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse
from truegreen.syntax.script import Script, line_of

_HEADER = re.compile(r"(?:#![^\r\n]*)?(?:\s+|//[^\r\n\u2028\u2029]*|/\*.*?\*/)*+", re.DOTALL)
_PRAGMA = re.compile(r"//[#@][ \t]*source(?:Mapping)?URL=[^\s'\"`]*")


class _Piece(NamedTuple):
    """A node of a tree. The shape of the tree shows where a line end ends a statement."""

    line: int
    depth: int
    kind: str
    # Empty unless it is a token.
    text: bytes

    def is_like(self, other: "_Piece") -> bool:
        return self.depth == other.depth and self.kind == other.kind and self.text == other.text


def code_range(text: str) -> tuple[int, int]:
    """Where a script's code starts and ends.

    That leaves out the comments that open it, such as a userscript's metadata, and the pragmas
    that close it.
    """
    start = 0
    if header := _HEADER.match(text):
        start = header.end()
    end = len(text.rstrip())
    while True:
        line_end = text.rfind("\n", start, end)
        if line_end < 0 or not _PRAGMA.fullmatch(text, line_end + 1, end):
            return start, max(start, end)
        end = len(text[:line_end].rstrip())


def first_difference(one: str, other: str) -> int | None:
    """The line of `one` at which its code first differs from that of `other`.

    None if they are the same program.
    """
    if _code_of(one) == _code_of(other):
        return None
    line = 1
    for ours, theirs in zip_longest(_pieces(one), _pieces(other)):
        if ours is None:
            return line
        line = ours.line
        if theirs is None or not ours.is_like(theirs):
            return line
    return None


def comment_starts(text: str) -> set[int]:
    """The offsets in UTF-8 at which comments begin."""
    return {comment.start_byte for comment in _parse(text).matches("(comment)")}


def _code_of(text: str) -> str:
    start, end = code_range(text)
    return text[start:end]


def _parse(text: str) -> Script:
    [script] = parse(text.encode(errors="replace"), Dialect.JAVASCRIPT)
    return script


def _pieces(text: str) -> Iterator[_Piece]:
    script = _parse(text.replace("\r\n", "\n"))
    pending = [(child, 0) for child in reversed(script.root.children)]
    while pending:
        node, depth = pending.pop()
        kind = node.type
        if kind in ("comment", "hash_bang_line"):
            continue
        if not node.child_count or node.is_error or kind == "string":
            yield _Piece(line_of(node), depth, kind, script.source[node.start_byte : node.end_byte])
        else:
            yield _Piece(line_of(node), depth, kind, b"")
            pending.extend((child, depth + 1) for child in reversed(node.children))
