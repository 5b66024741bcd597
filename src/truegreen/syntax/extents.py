"""Finds where in a running script the body of each function of the original file has gone.

Offsets count UTF-16 units, as V8's do. Whatever is in doubt has no extent.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from truegreen.syntax.functions import FunctionSpan, Position
from truegreen.syntax.sourcemaps import JEST_WRAPPER, VITEST_WRAPPER, Segment, inline_segments
from truegreen.syntax.units import in_units

# The offsets of the first and the last piece of code that came from a function's body.
Extent = tuple[int, int]

_WORD = re.compile(r"[A-Za-z_$][\w$]*|\d\b")
_CLASS = re.compile(r"\bclass\b")
# Compilers drop or replace these.
_RESPELLED = frozenset(
    """
    abstract async await const declare default else enum export import let override private
    protected public readonly static this type undefined using
    """.split()
)
# What vite, Babel, swc and TypeScript put in the place of an imported name.
_IMPORTED = re.compile(r"[(0, ]*(__vi\w*_import_|(_\w+|\w+_\d+)[.[])")
_ISTANBUL = re.compile(r"function (cov_\w+)\(\) \{(?=\n  var path = )")
_END_OF_JEST_WRAPPER = "\n}});"
# How far from its mapped place a word may stand, once prefixes have been put before it.
_LEEWAY = 48


def width(text: str) -> int:
    """The length of a text in UTF-16 units."""
    return len(in_units(text))


def plain_extents(spans: Sequence[FunctionSpan], text: str, shift: int) -> list[Extent | None]:
    """The extents in a script that is the file itself, after `shift` other characters."""
    starts = _line_starts(_lines_in_units(text), shift)

    def offset(position: Position) -> int:
        line, column = position
        return starts[line] + column

    return [(offset(span.body_start), offset(span.body_end) - 1) for span in spans]


def mapped_extents(
    spans: Sequence[FunctionSpan], text: str, script: str
) -> list[Extent | None] | None:
    """The extents in a runner's script. None if it holds neither this file nor a map of it."""
    shift = 0
    if wrapper := VITEST_WRAPPER.match(script) or JEST_WRAPPER.match(script):
        shift = wrapper.end()
    if script[shift:] in (text, text + _END_OF_JEST_WRAPPER):
        return plain_extents(spans, text, shift)
    segments = inline_segments(script, text)
    if segments is None:
        return None
    original = _lines_in_units(text)
    compiled = _lines_in_units(script[shift:])
    starts = _line_starts(compiled, shift)
    segments = _without_preamble(segments, script)
    try:
        offsets = [starts[line] + column for _, _, line, column in segments]
        misplaced = _misplaced_words(segments, original, compiled)
    except IndexError:  # The map names a line that is not there.
        return None

    definitions = _starts_of_definitions(spans, original)
    extents: list[Extent | None] = []
    for span in spans:
        if _holds_any(span, misplaced):
            extents.append(None)
        else:
            extents.append(_extent(span, segments, offsets, definitions))
    return extents


def _without_preamble(segments: list[Segment], script: str) -> list[Segment]:
    """istanbul starts a script with code of its own, and maps that to places in its template.

    The counters that follow get the last of those places.
    """
    start = _ISTANBUL.search(script)
    if start is None:
        return segments
    end = script.find(f"\n{start[1]}();", start.end())
    lines = range(script.count("\n", 0, start.end()), script.count("\n", 0, max(end, 0)) + 1)
    made_up = {segment[:2] for segment in segments if segment[2] in lines}
    return [segment for segment in segments if segment[:2] not in made_up]


def _starts_of_definitions(spans: Sequence[FunctionSpan], lines: list[str]) -> list[Position]:
    """The start of every function and class, in order."""
    starts = [span.start for span in spans]
    for row, line in enumerate(lines):
        for found in _CLASS.finditer(line):
            starts.append((row, found.start()))
    return sorted(starts)


def _extent(
    span: FunctionSpan, segments: list[Segment], offsets: list[int], definitions: list[Position]
) -> Extent | None:
    # Code that follows a function may be mapped to its last character, so that is left out,
    # unless it is the only one.
    limit = max(_moved(span.body_end, -1), _moved(span.body_start, 1))
    first = bisect_left(segments, span.body_start)
    end = bisect_left(segments, limit)
    if first == end:
        return None
    # If all that is mapped may lie in something nested, as in `a => b => c`, it says nothing of
    # this function.
    first_mapped = segments[first][:2]
    if bisect_left(definitions, span.body_start) != bisect_right(definitions, first_mapped):
        return None
    mapped = offsets[first:end]
    return min(mapped), max(mapped)


def _moved(position: Position, columns: int) -> Position:
    line, column = position
    return line, column + columns


def _holds_any(span: FunctionSpan, places: list[Position]) -> bool:
    return bisect_left(places, span.start) != bisect_left(places, span.end)


def _misplaced_words(
    segments: list[Segment], original: list[str], compiled: list[str]
) -> list[Position]:
    """The words that are not where the map says. A plugin may have moved code, and given no map."""
    doubted: set[Position] = set()
    confirmed: set[Position] = set()
    for line, column, compiled_line, compiled_column in segments:
        word = _WORD.match(original[line], column)
        if word is None:
            continue
        if _stands_at(word[0], compiled[compiled_line], compiled_column):
            confirmed.add((line, column))
        else:
            doubted.add((line, column))
    return sorted(doubted - confirmed)


def _stands_at(word: str, line: str, column: int) -> bool:
    near = line[max(column - _LEEWAY, 0) : column + _LEEWAY + len(word)]
    return word in near or word in _RESPELLED or _IMPORTED.match(line, column) is not None


def _lines_in_units(text: str) -> list[str]:
    return in_units(text).split("\n")


def _line_starts(lines: list[str], first: int) -> list[int]:
    return list(accumulate((len(line) + 1 for line in lines), initial=first))
