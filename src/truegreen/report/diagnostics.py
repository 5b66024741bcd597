"""Diagnostics and logs as lines."""

from collections.abc import Iterable
from pathlib import Path

from truegreen.execute.logs import tail
from truegreen.model.verdict import Diagnostic
from truegreen.report.sections import place_in_words
from truegreen.report.text import indented, quoted

# These never decide a verdict, so they are not what is wrong with a run that did not pass.
WARNINGS = frozenset(
    {"over-budget", "trust-unusable", "gate-left-out", "not-published", "outputs-not-published"}
    | {"ledger-miss", "ledger-key-differs", "ledger-unavailable", "ledger-damaged"}
)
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
