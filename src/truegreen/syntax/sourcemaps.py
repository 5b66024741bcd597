"""Reads source maps as ECMA-426 defines them, and finds the comments that name them."""

import base64
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec
from msgspec import Meta, Struct

from truegreen.state.codec import parsed

COMMENT = re.compile(r"/[/*][#@][ \t]*sourceMappingURL=([^\s'\"`*]+)")
# The wrapper that vitest puts before the first line, which the map knows nothing of.
VITEST_WRAPPER = re.compile(r"'use strict';async \([\w$,]*\)=>\{\{")
_DIGITS = {
    char: value
    for value, char in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_LIMIT = 1 << 31
_Index = Annotated[int, Meta(ge=0)]

# A line and a column of the original, then those of the compiled code. Columns count UTF-16 units.
Segment = tuple[int, int, int, int]
# A line and a column of the compiled code; then a source, its line and column, and a name, each -1 if there is none.
Entry = tuple[int, int, int, int, int, int]


class Original(NamedTuple):
    # With the map's `sourceRoot` before it.
    url: str | None
    text: str | None
    is_ignored: bool = False


class SourceMap(NamedTuple):
    originals: list[Original]
    names: list[str]
    # In the order of the compiled code.
    entries: list[Entry]

    def at(self, line: int, column: int) -> Entry | None:
        """The entry that begins exactly here."""
        index = bisect_right(self.entries, (line, column, _LIMIT)) - 1
        return (
            self.entries[index]
            if index >= 0 and self.entries[index][:2] == (line, column)
            else None
        )


class _Offset(Struct):
    line: _Index
    column: _Index


class _Section(Struct):
    offset: _Offset
    map: "_Document"


class _Document(Struct, rename="camel"):
    version: Literal[3]
    file: str | None = None
    source_root: str | None = None
    sources: list[str | None] | None = None
    sources_content: list[str | None] | None = None
    names: list[str] = []
    ignore_list: list[_Index] = []
    mappings: str | None = None
    sections: list[_Section] | None = None


def read_map(data: bytes) -> SourceMap:
    """Raises `ValueError` for anything that is not a valid map."""
    try:
        return _decode(
            msgspec.convert(parsed(re.sub(rb"^\)\]\}'.*", b"", data, count=1)), _Document)
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def data_of(url: str) -> bytes | None:
    """What a `data:` URL holds. None for any other URL."""
    if not url.startswith("data:"):
        return None
    header, _, data = url.partition(",")
    return base64.b64decode(data + "==") if header.endswith(";base64") else unquote_to_bytes(data)


def chain(outer: SourceMap, inner: Mapping[int, SourceMap]) -> SourceMap:
    """Follow the originals that were themselves compiled, by index, through their maps. Only exact places lead on."""
    originals, names, firsts = list(outer.originals), list(outer.names), {}
    for index, found in inner.items():
        firsts[index] = len(originals), len(names)
        originals[index] = Original(None, None)
        originals += found.originals
        names += found.names
    entries = []
    for entry in outer.entries:
        if entry[2] in inner:
            onward = inner[entry[2]].at(entry[3], entry[4]) or (0, 0, -1, -1, -1, -1)
            entry = _moved(onward, entry[0], entry[1], *firsts[entry[2]])
        entries.append(entry)
    return SourceMap(originals, names, entries)


def inline_segments(script: str, original: str) -> list[Segment] | None:
    """The segments that lead from `original`, in its order. None unless the script's map quotes that very text."""
    found = COMMENT.search(script, max(script.rfind("sourceMappingURL=") - 8, 0))
    try:
        decoded = read_map((found and data_of(found[1])) or b"")
    except ValueError:
        return None
    ours = {index for index, source in enumerate(decoded.originals) if source.text == original}
    segments = (entry[3:5] + entry[:2] for entry in decoded.entries if entry[2] in ours)
    return sorted(segments) if ours else None


def _moved(entry: Entry, line: int, column: int, first_source: int, first_name: int) -> Entry:
    _, _, source, row, place, name = entry
    return (
        line,
        column,
        source + first_source if source >= 0 else -1,
        row,
        place,
        name + first_name * (name >= 0),
    )


def _decode(document: _Document) -> SourceMap:
    if document.sections is not None:
        if document.mappings is not None:
            raise ValueError("it has both `sections` and `mappings`")
        return _joined(document.sections)
    sources, texts, root = document.sources, document.sources_content or [], document.source_root
    if document.mappings is None or sources is None:
        raise ValueError("it lacks `mappings` or `sources`")
    if any(index >= len(sources) for index in document.ignore_list):
        raise ValueError("`ignoreList` names a source that it lacks")
    prefix, ignored = f"{root.removesuffix('/')}/" if root else "", set(document.ignore_list)
    originals = [
        Original(
            None if url is None else prefix + url,
            texts[index] if index < len(texts) else None,
            index in ignored,
        )
        for index, url in enumerate(sources)
    ]
    entries = sorted(_entries(document.mappings, len(sources), len(document.names)))
    return SourceMap(originals, document.names, entries)


def _joined(sections: list[_Section]) -> SourceMap:
    whole, last = SourceMap([], [], []), (-1, -1)
    for section in sections:
        line, column = section.offset.line, section.offset.column
        if (line, column) <= max(last, whole.entries[-1][:2] if whole.entries else last):
            raise ValueError("its sections overlap, or are out of order")
        part, last = _decode(section.map), (line, column)
        firsts = len(whole.originals), len(whole.names)
        whole.entries.extend(
            _moved(e, e[0] + line, e[1] + column * (e[0] == 0), *firsts) for e in part.entries
        )
        whole.originals.extend(part.originals)
        whole.names.extend(part.names)
    return whole


def _entries(mappings: str, sources: int, names: int) -> Iterator[Entry]:
    source = line = column = name = 0
    for compiled_line, group in enumerate(mappings.split(";")):
        compiled_column = 0
        for steps in map(_numbers, group.split(",") if group else ()):
            compiled_column += steps[0]
            if compiled_column < 0:
                raise ValueError("a column is negative")
            if len(steps) == 1:
                yield compiled_line, compiled_column, -1, -1, -1, -1
                continue
            source, line, column = source + steps[1], line + steps[2], column + steps[3]
            is_named = len(steps) == 5
            name += steps[4] if is_named else 0
            if (
                not 0 <= source < sources
                or line < 0
                or column < 0
                or (is_named and not 0 <= name < names)
            ):
                raise ValueError("a segment points outside its sources or names")
            yield compiled_line, compiled_column, source, line, column, name if is_named else -1


@lru_cache(maxsize=1 << 16)
def _numbers(segment: str) -> tuple[int, ...]:
    """Base64 VLQ. A few thousand spellings make up nearly all of any map, so each is decoded once."""
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.get, segment):
        if digit is None:
            raise ValueError("`mappings` is not base64")
        value |= (digit & 31) << shift
        shift += 5
        if value >> 1 >= _LIMIT:
            raise ValueError("a number in `mappings` exceeds 32 bits")
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    if shift or len(numbers) not in (1, 4, 5):
        raise ValueError("a segment is cut short, or has the wrong number of fields")
    return tuple(numbers)
