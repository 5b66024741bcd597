"""Turns the lines and columns of a source map into offsets, and checks that they make sense."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from truegreen.features.coverage.javascript.alignment import Point
from truegreen.features.coverage.javascript.texts import Text
from truegreen.syntax.executable import code_range
from truegreen.syntax.sourcemaps import VITEST_WRAPPER, Entry

# jest's, and Node's own.
_NODE_WRAPPER = re.compile(
    r'\((?:\{"Object\.<anonymous>":)?function ?\((?:exports|module)[\w, ]*\) ?\{ ?'
)
_TOKEN = re.compile(r"[\w$]+|\S")
_INSIDE_WORD = re.compile(r"(?<=\w)\w")
# About how many entries are tried, to find where a map begins.
_SAMPLE = 400


def place_entries(
    script: Text, part: range, entries: Sequence[Entry], originals: Mapping[int, Text]
) -> dict[int, list[Point]]:
    """The points in `part` of a script for each of `originals`, by its index in the map.

    Something may have been put before the code since the map was made. The map is taken to begin
    where most of its tokens agree with the script's.
    """
    entries = [entry for entry in entries if entry[2] in originals]
    if not entries:
        return {}
    sample = entries[:: len(entries) // _SAMPLE + 1]
    start = max(
        _possible_starts(script, part),
        key=lambda start: _agreement(script, start, sample, originals),
    )
    points = defaultdict(list)
    for index, offset, origin in _offsets(script, start, entries, originals):
        if offset in part:
            points[index].append((offset, origin))
    return points


def fits(script: Text, source: Text, points: Sequence[Point]) -> bool:
    """Whether a map is in step. One that is not says that many words come from inside others."""
    origins = [origin for offset, origin in points if not _INSIDE_WORD.match(script.units, offset)]
    misplaced = [origin for origin in origins if _INSIDE_WORD.match(source.units, origin)]
    return len(misplaced) <= len(origins) // 20 + 1


def _possible_starts(script: Text, part: range) -> list[int]:
    """Where a map's first line may begin: after a runner's wrapper, or a userscript's header."""
    units = script.units
    start = part.start
    if wrapper := VITEST_WRAPPER.match(units, start) or _NODE_WRAPPER.match(units, start):
        start = wrapper.end()
    code = start + code_range(units[start : part.stop])[0]
    header_lines = [line for line in script.lines.starts if start < line <= code]
    return [start, *header_lines, part.start]


def _agreement(
    script: Text, start: int, entries: Sequence[Entry], originals: Mapping[int, Text]
) -> int:
    agreed = 0
    for index, offset, origin in _offsets(script, start, entries, originals):
        token = _TOKEN.match(originals[index].units, origin)
        if token and script.units.startswith(token[0], offset):
            agreed += 1
    return agreed


def _offsets(
    script: Text, start: int, entries: Sequence[Entry], originals: Mapping[int, Text]
) -> Iterator[tuple[int, int, int]]:
    """Each entry's original, offset and origin, unless it points past a line's or a text's end."""
    next_line = script.lines.place(start)[0] + 1
    line_starts = [start, *script.lines.starts[next_line:], len(script.units)]
    for line, column, index, source_line, source_column, _ in entries:
        source = originals[index]
        source_starts = source.lines.starts
        if line + 1 >= len(line_starts) or source_line >= len(source_starts):
            continue
        offset = line_starts[line] + column
        origin = source_starts[source_line] + source_column
        if offset < line_starts[line + 1] and origin < len(source.units):
            yield index, offset, origin
