"""The lines of source that a failed linter or compiler names.

They place annotations, and decide nothing.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from truegreen.execute.logs import tail
from truegreen.report.text import printed_lines

_MOST_PLACES = 50
_LOG_LINES = 2000
_WIDEST = 1000
# `a.py:3: ...` from mypy, `a.ts(3,1): ...` from tsc, and ruff's `--> a.py:3:1` below its message.
_PLACE = re.compile(
    r"\s*(?P<arrow>--> )?(?P<path>[^\s:(][^:(]*)"
    r"[:(](?P<line>[1-9]\d{0,8})(?:[:,]\d+)?\)?(?::|\s|$)"
)
# ESLint's rows, below the path of their file.
_ROW = re.compile(r"\s+(?P<line>[1-9]\d{0,8}):\d+\s+error\s+(?P<message>.*)")


class LogPlace(NamedTuple):
    """A line of source, and what the log says of it."""

    message: str
    path: str
    line: int


def places_in_log(log: Path, roots: list[Path]) -> list[LogPlace]:
    """The first places that the end of a log names, in files that one of `roots` has."""
    lines = [line[:_WIDEST] for line in printed_lines(tail(log, _LOG_LINES))]
    return list(islice(_places(lines, roots), _MOST_PLACES))


def _places(lines: list[str], roots: list[Path]) -> Iterator[LogPlace]:
    file_of_rows = None
    for above, line in pairwise(["", *lines]):
        if row := _ROW.match(line):
            if file_of_rows:
                yield LogPlace(row["message"], file_of_rows, int(row["line"]))
        elif place := _place_in_line(line, above, roots):
            yield place
        elif line.startswith("/"):
            file_of_rows = _path_in_tree(line, roots)


def _place_in_line(line: str, above: str, roots: list[Path]) -> LogPlace | None:
    match = _PLACE.match(line)
    if match is None:
        return None
    path = _path_in_tree(match["path"], roots)
    if not path:
        return None
    if match["arrow"]:
        return LogPlace(above, path, int(match["line"]))
    message = line[match.end() :].strip()
    return LogPlace(message or line, path, int(match["line"]))


def _path_in_tree(printed: str, roots: list[Path]) -> str | None:
    for path in _candidates(os.path.normpath(printed)):
        if path.startswith(("/", "../")):
            continue
        if any(os.path.isfile(root / path) for root in roots):
            return path
    return None


def _candidates(path: str) -> list[str]:
    """An absolute path starts with wherever the gate saw the tree, so each of its ends is tried."""
    if not os.path.isabs(path):
        return [path]
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
