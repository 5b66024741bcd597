"""Reads source maps as ECMA-426 defines them, and finds the comments that name them.

Lines and columns count from 0, and columns are in UTF-16 units.
"""

import base64
import re
import string
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Final, Literal
from urllib.parse import unquote_to_bytes

import msgspec
from msgspec import Meta, Struct

from truegreen.state.codec import parsed

COMMENT = re.compile(r"/[/*][#@][ \t]*sourceMappingURL=([^\s'\"`*]+)")
# The wrapper that vitest puts before the first line, which the map knows nothing of.
VITEST_WRAPPER = re.compile(r"'use strict';async \([\w$,]*\)=>\{\{")
# That of jest before version 30.
JEST_WRAPPER = re.compile(r'\(\{"Object\.<anonymous>":function\([\w$,]*\)\{')
# A map may start with a line that keeps a browser from running it as a script.
_SCRIPT_BARRIER = re.compile(rb"^\)\]\}'.*")
_BASE64 = f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/"
_DIGITS = {character: value for value, character in enumerate(_BASE64)}
_LIMIT = 1 << 31
_Index = Annotated[int, Meta(ge=0)]

# These two are plain tuples for speed, since a bundle's map has hundreds of thousands.
# A line and a column of the original, then those of the compiled code.
Segment = tuple[int, int, int, int]
# A line and a column of the compiled code, then the index of an original, a line and a column in
# that, and the index of a name. Each of the last four may be `ABSENT`.
Entry = tuple[int, int, int, int, int, int]
ABSENT: Final = -1


class Original(Struct, frozen=True):
    """A file that the code was compiled from."""

    # With the map's `sourceRoot` before it.
    url: str | None
    text: str | None
    is_ignored: bool = False


class SourceMap(Struct, frozen=True):
    """A decoded map, with any sections joined into one."""

    originals: list[Original]
    names: list[str]
    # In the order of the compiled code.
    entries: list[Entry]

    def at(self, line: int, column: int) -> Entry | None:
        """The entry that begins exactly here."""
        index = bisect_right(self.entries, (line, column, _LIMIT)) - 1
        if index >= 0 and self.entries[index][:2] == (line, column):
            return self.entries[index]
        return None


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
    """Decode a map. Raises `ValueError` for anything that is not a valid one."""
    try:
        document = parsed(_SCRIPT_BARRIER.sub(b"", data, count=1))
        return _decode(msgspec.convert(document, _Document))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def data_of(url: str) -> bytes | None:
    """What a `data:` URL holds. None for any other URL."""
    if not url.startswith("data:"):
        return None
    header, _, data = url.partition(",")
    if header.endswith(";base64"):
        return base64.b64decode(data + "==")
    return unquote_to_bytes(data)


def chain(outer: SourceMap, inner: Mapping[int, SourceMap]) -> SourceMap:
    """Follow the originals that were themselves compiled through their maps.

    `inner` has those maps, by the index of the original. Only places that match exactly lead on.
    """
    chained = SourceMap(list(outer.originals), list(outer.names), [])
    appended = {}
    for index, inner_map in inner.items():
        chained.originals[index] = Original(None, None)
        appended[index] = _Appended(chained, inner_map)
    for entry in outer.entries:
        line, column, source, source_line, source_column, _ = entry
        if source not in inner:
            chained.entries.append(entry)
        elif onward := inner[source].at(source_line, source_column):
            chained.entries.append(appended[source].renumbered(onward, line, column))
        else:
            chained.entries.append((line, column, ABSENT, ABSENT, ABSENT, ABSENT))
    return chained


def inline_segments(script: str, original: str) -> list[Segment] | None:
    """The segments that lead from `original`, in its order.

    None unless the script ends in an inline map that quotes that very text.
    """
    source_map = _inline_map(script)
    if source_map is None:
        return None
    quoted = {index for index, source in enumerate(source_map.originals) if source.text == original}
    if not quoted:
        return None
    return sorted(
        (source_line, source_column, line, column)
        for line, column, source, source_line, source_column, _ in source_map.entries
        if source in quoted
    )


def _inline_map(script: str) -> SourceMap | None:
    just_before_last = max(script.rfind("sourceMappingURL=") - 8, 0)
    comment = COMMENT.search(script, just_before_last)
    if comment is None:
        return None
    try:
        return read_map(data_of(comment[1]) or b"")
    except ValueError:
        return None


class _Appended:
    """Adds the originals and names of one map to another's, and says where they have gone."""

    def __init__(self, whole: SourceMap, part: SourceMap) -> None:
        self._first_source = len(whole.originals)
        self._first_name = len(whole.names)
        whole.originals.extend(part.originals)
        whole.names.extend(part.names)

    def renumbered(self, entry: Entry, line: int, column: int) -> Entry:
        """An entry of the part, as one of the whole at this place of the compiled code."""
        _, _, source, source_line, source_column, name = entry
        if source != ABSENT:
            source += self._first_source
        if name != ABSENT:
            name += self._first_name
        return line, column, source, source_line, source_column, name


def _decode(document: _Document) -> SourceMap:
    if document.sections is not None:
        if document.mappings is not None:
            raise ValueError("it has both `sections` and `mappings`")
        return _join_sections(document.sections)
    if document.mappings is None or document.sources is None:
        raise ValueError("it lacks `mappings` or `sources`")
    if any(index >= len(document.sources) for index in document.ignore_list):
        raise ValueError("`ignoreList` names a source that it lacks")
    originals = list(_originals(document, document.sources))
    entries = sorted(_entries(document.mappings, len(originals), len(document.names)))
    return SourceMap(originals, document.names, entries)


def _originals(document: _Document, urls: list[str | None]) -> Iterator[Original]:
    texts = dict(enumerate(document.sources_content or ()))
    ignored = set(document.ignore_list)
    for index, url in enumerate(urls):
        if url is not None and document.source_root:
            url = f"{document.source_root.removesuffix('/')}/{url}"
        yield Original(url, texts.get(index), index in ignored)


def _join_sections(sections: list[_Section]) -> SourceMap:
    whole = SourceMap([], [], [])
    reached = (-1, -1)
    for section in sections:
        start = (section.offset.line, section.offset.column)
        if start <= reached:
            raise ValueError("its sections overlap, or are out of order")
        part = _decode(section.map)
        appended = _Appended(whole, part)
        for entry in part.entries:
            line, column = entry[:2]
            if line == 0:
                column += section.offset.column
            whole.entries.append(appended.renumbered(entry, line + section.offset.line, column))
        reached = start
        if part.entries:
            reached = whole.entries[-1][:2]
    return whole


def _entries(mappings: str, source_count: int, name_count: int) -> Iterator[Entry]:
    """Decode `mappings`, in which each number is a step from the same field of the last segment."""
    source = source_line = source_column = name = 0
    for line, group in enumerate(mappings.split(";")):
        if not group:
            continue
        column = 0
        for steps in map(_numbers, group.split(",")):
            column += steps[0]
            if column < 0:
                raise ValueError("a column is negative")
            if len(steps) == 1:
                yield line, column, ABSENT, ABSENT, ABSENT, ABSENT
                continue
            source += steps[1]
            source_line += steps[2]
            source_column += steps[3]
            if not 0 <= source < source_count or source_line < 0 or source_column < 0:
                raise ValueError("a segment points outside its sources or names")
            if len(steps) == 4:
                yield line, column, source, source_line, source_column, ABSENT
                continue
            name += steps[4]
            if not 0 <= name < name_count:
                raise ValueError("a segment points outside its sources or names")
            yield line, column, source, source_line, source_column, name


@lru_cache(maxsize=1 << 16)
def _numbers(segment: str) -> tuple[int, ...]:
    """Decode base64 VLQ. A few thousand spellings make up nearly all of any map.

    A digit gives five bits, and its sixth says that more follow. A number's lowest bit is its sign.
    """
    numbers = []
    value = shift = 0
    for digit in map(_DIGITS.get, segment):
        if digit is None:
            raise ValueError("`mappings` is not base64")
        value |= (digit & 0b11111) << shift
        shift += 5
        number = value >> 1
        if number >= _LIMIT:
            raise ValueError("a number in `mappings` exceeds 32 bits")
        if digit & 0b100000:
            continue
        if value & 1:
            number = -number
        numbers.append(number)
        value = shift = 0
    if shift or len(numbers) not in (1, 4, 5):
        raise ValueError("a segment is cut short, or has the wrong number of fields")
    return tuple(numbers)
