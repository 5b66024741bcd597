"""Finds where in a running script the body of each function of the original file has gone.

Offsets count UTF-16 units, as V8's do. Whatever is in doubt has no extent.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from truegreen.syntax.functions import FunctionSpan, Position
from truegreen.syntax.sourcemaps import VITEST_WRAPPER, Segment, inline_segments
from truegreen.syntax.units import in_units

# The offsets of the first and the last piece of code that came from a function's body.
Extent = tuple[int, int]

_WORD = re.compile(r"[A-Za-z_$][\w$]*|\d\b")
_CLASS = re.compile(r"\bclass\b")
# Compilers drop or replace these.
_RESPELLED = frozenset(
    {
        "abstract",
        "async",
        "await",
        "const",
        "declare",
        "default",
        "else",
        "enum",
        "export",
        "import",
        "let",
    }
    | {
        "override",
        "private",
        "protected",
        "public",
        "readonly",
        "static",
        "this",
        "type",
        "undefined",
        "using",
    }
)
# What vite puts in the place of an imported name.
_IMPORTED = re.compile(r"[(0, ]*__vi\w*_import_")
# How far from the place that a map names a word may stand, once prefixes have been put before it.
_LEEWAY = 48


def width(text: str) -> int:
    return len(in_units(text))


def plain_extents(spans: Sequence[FunctionSpan], text: str, shift: int) -> list[Extent | None]:
    """For a script that is the file itself, after `shift` other characters."""
    starts = _line_starts(in_units(text).split("\n"), shift)
    return [
        (starts[s.body_start[0]] + s.body_start[1], starts[s.body_end[0]] + s.body_end[1] - 1)
        for s in spans
    ]


def mapped_extents(
    spans: Sequence[FunctionSpan], text: str, script: str
) -> list[Extent | None] | None:
    """For a compiled script. None if it holds no map of this file."""
    segments = inline_segments(script, text)
    if segments is None:
        return None
    wrapper = VITEST_WRAPPER.match(script)
    shift = wrapper.end() if wrapper else 0
    original, compiled = in_units(text).split("\n"), in_units(script[shift:]).split("\n")
    starts = _line_starts(compiled, shift)
    try:
        offsets = [starts[line] + column for _, _, line, column in segments]
        strays = _strays(segments, original, compiled)
    except IndexError:
        return None
    classes = (
        (row, found.start()) for row, line in enumerate(original) for found in _CLASS.finditer(line)
    )
    nested = sorted([*classes, *(span.start for span in spans)])
    return [
        None if _holds_any(span, strays) else _extent(span, segments, offsets, nested)
        for span in spans
    ]


def _extent(
    span: FunctionSpan, segments: list[Segment], offsets: list[int], nested: list[Position]
) -> Extent | None:
    """`nested` holds the start of every function and class."""
    # Code that follows a function may be mapped to its last character.
    last = max(
        (span.body_end[0], span.body_end[1] - 1), (span.body_start[0], span.body_start[1] + 1)
    )
    first, end = bisect_left(segments, span.body_start), bisect_left(segments, last)
    # If all that is mapped may lie in something nested, as in `a => b => c`, it says nothing of this function.
    if first == end or bisect_left(nested, span.body_start) != bisect_right(
        nested, segments[first][:2]
    ):
        return None
    return min(offsets[first:end]), max(offsets[first:end])


def _holds_any(span: FunctionSpan, places: list[Position]) -> bool:
    return bisect_left(places, span.start) != bisect_left(places, span.end)


def _strays(segments: list[Segment], original: list[str], compiled: list[str]) -> list[Position]:
    """The places of words that are not where the map says: a plugin may have moved code, and given no map."""
    doubted: set[Position] = set()
    confirmed: set[Position] = set()
    for line, column, compiled_line, compiled_column in segments:
        if word := _WORD.match(original[line], column):
            there = compiled[compiled_line]
            near = there[
                max(compiled_column - _LEEWAY, 0) : compiled_column + _LEEWAY + len(word[0])
            ]
            is_there = (
                word[0] in near or word[0] in _RESPELLED or _IMPORTED.match(there, compiled_column)
            )
            (confirmed if is_there else doubted).add((line, column))
    return sorted(doubted - confirmed)


def _line_starts(lines: list[str], first: int) -> list[int]:
    return list(accumulate((len(line) + 1 for line in lines), initial=first))
