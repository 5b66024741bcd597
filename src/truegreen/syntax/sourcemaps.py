"""Decodes the source map that a compiler left inside a script."""

import base64
import json
import re
from collections.abc import Iterator
from functools import lru_cache

import msgspec

_INLINE = re.compile(r"sourceMappingURL=data:application/json[^,\n]*;base64,([\w+/=]+)")
_DIGITS = {char: value for value, char in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")}

# A line and a column of the original, then those of the compiled code. Columns count UTF-16 units.
Segment = tuple[int, int, int, int]


class _Map(msgspec.Struct, rename="camel"):
    mappings: str
    sources_content: list[str | None]


def inline_segments(script: str, original: str) -> list[Segment] | None:
    """The segments that lead from `original`, in its order. None unless the script's map quotes that very text."""
    found = _INLINE.match(script, max(script.rfind("sourceMappingURL="), 0))
    if not found:
        return None
    try:
        decoded = msgspec.convert(json.loads(base64.b64decode(found[1])), _Map)
        ours = {index for index, text in enumerate(decoded.sources_content) if text == original}
        return sorted(_segments(decoded.mappings, ours)) if ours else None
    except (ValueError, KeyError):
        return None


def _segments(mappings: str, sources: set[int]) -> Iterator[Segment]:
    source = line = column = 0
    for compiled_line, group in enumerate(mappings.split(";")):
        compiled_column = 0
        for steps in map(_numbers, group.split(",") if group else ()):
            compiled_column += steps[0] if steps else 0
            if len(steps) >= 4:
                source, line, column = source + steps[1], line + steps[2], column + steps[3]
                if source in sources:
                    yield line, column, compiled_line, compiled_column


@lru_cache(maxsize=1 << 16)
def _numbers(segment: str) -> tuple[int, ...]:
    """Base64 VLQ. A few thousand spellings make up nearly all of any map, so each is decoded once."""
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)
