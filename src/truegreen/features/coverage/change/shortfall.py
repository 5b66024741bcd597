"""Compares the changed lines that have run with the target, and says what is lacking."""

from collections.abc import Sequence
from fractions import Fraction

from truegreen.features.coverage.change.lines import ChangedLines
from truegreen.features.coverage.report.words import line_ranges
from truegreen.model.verdict import Diagnostic

_SHOWN_FILES = 20
_HINT = "Add a test that runs them, or lower `change.covered`."


def is_reached(files: Sequence[ChangedLines], percent: float) -> bool:
    """A change with no line that counts reaches any target."""
    run, total = _counts(files)
    return 100 * run >= Fraction(str(percent)) * total


def shortfall(files: Sequence[ChangedLines], percent: float) -> list[Diagnostic]:
    """The lines of each file that are lacking, and then the sum."""
    found = []
    for file in files:
        if file.not_run:
            found.append(_lines(file.path, "no test runs", file.not_run))
        if file.unprovable:
            found.append(_lines(file.path, "no counter shows that a test runs", file.unprovable))
    run, total = _counts(files)
    message = f"tests run {run:,} of {total:,} changed lines, and {percent:g}% must be run"
    return [*found[:_SHOWN_FILES], Diagnostic("change-uncovered", message, _HINT)]


def _lines(path: str, lead: str, lines: list[int]) -> Diagnostic:
    noun = "line" if len(lines) == 1 else "lines"
    message = f"{lead} the changed {noun} {line_ranges(lines)}"
    return Diagnostic("change-uncovered", message, None, path, lines[0])


def _counts(files: Sequence[ChangedLines]) -> tuple[int, int]:
    run = sum(len(file.run) for file in files)
    lacking = sum(len(file.not_run) + len(file.unprovable) for file in files)
    return run, run + lacking
