"""Diagnostics, the causes of a big run, and logs as lines."""

from collections.abc import Iterable
from pathlib import Path

from truegreen.execute.logs import tail
from truegreen.model.plan import Cause
from truegreen.model.verdict import Diagnostic
from truegreen.report.sections import place_in_words
from truegreen.report.text import counted, indented, quoted

# These never decide a verdict, so they are not what is wrong with a run that did not pass.
WARNINGS = frozenset(
    {"over-budget", "trust-unusable", "gate-left-out", "not-published", "outputs-not-published"}
    | {"ledger-miss", "ledger-key-differs", "ledger-unavailable", "ledger-damaged"}
    | {"engine-fallback", "layer-earned-nothing", "source-earned-nothing", "marks-dropped"}
)
# Those of a run's own diagnostics that fail it. Any other that is no warning makes it incomplete.
FAILURES = frozenset({"change-uncovered"})
_MOST_QUOTED_LINES = 40


def diagnostic_lines(diagnostics: Iterable[Diagnostic], lead: str) -> list[str]:
    """Each diagnostic after `lead`, such as `error: `, with its hint indented below it."""
    indent = len(lead) - len(lead.lstrip()) + 2
    lines = []
    for diagnostic in diagnostics:
        first, *details = _lines_of(diagnostic)
        lines.append(lead + first)
        lines.extend(indented(details, indent))
    return lines


def cause_lines(causes: Iterable[Cause]) -> list[str]:
    """Each cause of a big run, with its remedy indented below it."""
    lines = []
    for cause in causes:
        lines.append(f"cause: {cause_in_words(cause)}")
        lines.append(f"  {cause.hint}")
    return lines


def cause_in_words(cause: Cause) -> str:
    """As in `80% of the time (24.0 s, 12 test files): package.json changed, ...`."""
    counts = []
    if cause.files:
        counts.append(counted(cause.files, "test file"))
    if cause.commands:
        counts.append(counted(cause.commands, "command"))
    size = " and ".join(counts)
    if cause.seconds is None:
        return f"{cause.share:.0%} by count, as times are unknown ({size}): {cause.message}"
    size = f"{cause.seconds:.1f} s, {size}"
    if cause.untimed:
        size += f"; {cause.untimed:,} in this run had no time on record"
    return f"{cause.share:.0%} of the time ({size}): {cause.message}"


def log_end_lines(log: Path, most: int) -> list[str]:
    """The last lines of a log under its path, or nothing if it is empty."""
    text = tail(log, most)
    if not text:
        return []
    return [f"the end of {log}:", *quoted(text, most)]


def _lines_of(diagnostic: Diagnostic) -> list[str]:
    """A single line break is likely to be part of a name. More of them are a program's output."""
    summary = diagnostic.message
    output: list[str] = []
    if summary.count("\n") > 1:
        summary, *output = summary.split("\n")
    if diagnostic.path:
        summary = f"{place_in_words(diagnostic.path, diagnostic.line)}: {summary}"
    lines = [f"{summary} [{diagnostic.id}]"]
    for line in output[:_MOST_QUOTED_LINES]:
        lines.append(f"| {line}")
    if diagnostic.hint:
        lines.append(diagnostic.hint)
    return lines
