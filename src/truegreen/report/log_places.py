"""The lines of source that a failed linter or compiler names. They place annotations, and decide nothing."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from truegreen.execute.endings import tail
from truegreen.report.text import printed_lines

_MOST, _LOG_LINES, _WIDEST = 50, 2000, 1000
# `a.py:3: ...` from mypy, `a.ts(3,1): ...` from tsc, and ruff's `--> a.py:3:1` below its message.
_PLACE = re.compile(
    r"\s*(?P<arrow>--> )?(?P<path>[^\s:(][^:(]*)[:(](?P<line>[1-9]\d{0,8})(?:[:,]\d+)?\)?(?::|\s|$)"
)
# ESLint's rows, below the path of their file.
_ROW = re.compile(r"\s+([1-9]\d{0,8}):\d+\s+error\s+(.*)")


def places_in_log(log: Path, roots: list[Path]) -> list[tuple[str, str, int]]:
    """Message, path and line, for files that one of `roots` has."""
    lines = [line[:_WIDEST] for line in printed_lines(tail(log, _LOG_LINES))]
    return list(islice(_places(lines, roots), _MOST))


def _places(lines: list[str], roots: list[Path]) -> Iterator[tuple[str, str, int]]:
    heading = None
    for above, line in zip(["", *lines], lines, strict=False):
        if row := _ROW.match(line):
            yield from [(row[2], heading, int(row[1]))] if heading else ()
        elif (place := _PLACE.match(line)) and (path := _in_tree(place["path"], roots)):
            yield (
                above if place["arrow"] else line[place.end() :].strip() or line,
                path,
                int(place["line"]),
            )
        elif line.startswith("/"):
            heading = _in_tree(line, roots)


def _in_tree(printed: str, roots: list[Path]) -> str | None:
    """An absolute path starts with wherever the gate saw the tree."""
    parts = os.path.normpath(printed).split("/")
    paths = [
        "/".join(parts[start:])
        for start in (range(1, len(parts)) if os.path.isabs(printed) else [0])
    ]
    inside = (path for path in paths if not path.startswith(("/", "../")))
    return next(
        (path for path in inside if any(os.path.isfile(root / path) for root in roots)), None
    )
