"""Finds the script and style blocks of a Vue or Svelte file."""

import re
from typing import NamedTuple

from truegreen.syntax.dialects import Dialect

# A table for `bytes.translate` that turns all but line ends into spaces.
_BLANKS = re.sub(rb"[^\n]", b" ", bytes(range(256)))
# A block's tag, or text in which such a tag means nothing.
_START = re.compile(
    rb"""<(script|style)(?=[\s>/])((?:"[^"]*"|'[^']*'|[^<>"'])*+)>"""
    rb"|<!--"  # A comment.
    rb'|="[^"\n]*"'  # An attribute.
    rb"|\{\{[^\n{}]*\}\}"  # An interpolation.
)
_LANG = re.compile(rb"""\b(?:lang|type)\s*=\s*["']?(?:text/)?(tsx|ts|typescript)\b""")
_SOURCE = re.compile(rb"""(?:^|\s)src\s*=\s*["']([^"']+)["']""")


class Block(NamedTuple):
    """The text between a pair of tags. `src` names a file that holds it instead."""

    dialect: Dialect
    start: int
    end: int
    src: str | None

    def alone(self, source: bytes) -> bytes:
        """The block's text, at the offset and line that it has in the file."""
        return blank(source[: self.start]) + source[self.start : self.end]


def blank(text: bytes) -> bytes:
    """Spaces in place of everything but line ends."""
    return text.translate(_BLANKS)


def blocks(source: bytes) -> list[Block]:
    """The blocks outside comments. One that is never closed runs to the end of the file."""
    found: list[Block] = []
    position = 0
    while True:
        tag = _START.search(source, position)
        if tag is None:
            return found
        position = tag.end()
        name, attributes = tag.groups()
        if name is not None:
            end = _end_of_block(source, position, name, attributes)
            found.append(Block(_dialect(name, attributes), position, end, _src(attributes)))
            position = end
        elif tag[0] == b"<!--":
            position = max(position, source.find(b"-->", position))


def markup(source: bytes) -> bytes:
    """The file with the text of its blocks blanked."""
    rest = bytearray(source)
    for block in blocks(source):
        rest[block.start : block.end] = blank(source[block.start : block.end])
    return bytes(rest)


def _end_of_block(source: bytes, start: int, tag: bytes, attributes: bytes) -> int:
    if attributes.endswith(b"/"):
        return start
    end = source.find(b"</" + tag, start)
    if end < 0:
        return len(source)
    return end


def _src(attributes: bytes) -> str | None:
    if found := _SOURCE.search(attributes):
        return found[1].decode(errors="replace")
    return None


def _dialect(tag: bytes, attributes: bytes) -> Dialect:
    if tag == b"style":
        return Dialect.STYLE
    lang = _LANG.search(attributes)
    if lang is None:
        return Dialect.JAVASCRIPT
    if lang[1] == b"tsx":
        return Dialect.TSX
    return Dialect.TYPESCRIPT
