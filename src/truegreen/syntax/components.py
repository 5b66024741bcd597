"""Finds the script and style blocks of a Vue or Svelte file."""

import re
from typing import NamedTuple

from truegreen.syntax.dialects import Dialect

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
# A block's tag, or text in which such a tag means nothing: a comment, an attribute, an interpolation.
_START = re.compile(
    rb"""<(script|style)(?=[\s>/])((?:"[^"]*"|'[^']*'|[^<>"'])*+)>|<!--|="[^"\n]*"|\{\{[^\n{}]*\}\}"""
)
_LANG = re.compile(rb"""\b(?:lang|type)\s*=\s*["']?(?:text/)?(tsx|ts|typescript)\b""")
_SOURCE = re.compile(rb"""(?:^|\s)src\s*=\s*["']([^"']+)["']""")


class Block(NamedTuple):
    """`start` and `end` bound the text between the tags. `src` names a file that holds it instead."""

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
    found, position = [], 0
    while tag := _START.search(source, position):
        name, attributes = tag.groups()
        if name is None:
            position = max(source.find(b"-->", tag.end()) if tag[0] == b"<!--" else 0, tag.end())
            continue
        position = tag.end() if attributes.endswith(b"/") else source.find(b"</" + name, tag.end())
        position = len(source) if position < 0 else position
        src = _SOURCE.search(attributes)
        path = src[1].decode(errors="replace") if src else None
        found.append(Block(_language(name, attributes), tag.end(), position, path))
    return found


def markup(source: bytes) -> bytes:
    """The file with the text of its blocks blanked."""
    rest = bytearray(source)
    for block in blocks(source):
        rest[block.start : block.end] = blank(source[block.start : block.end])
    return bytes(rest)


def _language(tag: bytes, attributes: bytes) -> Dialect:
    if tag == b"style":
        return Dialect.STYLE
    if lang := _LANG.search(attributes):
        return Dialect.TSX if lang[1] == b"tsx" else Dialect.TYPESCRIPT
    return Dialect.JAVASCRIPT
