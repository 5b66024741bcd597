"""Guard contracts for people."""

from collections import Counter
from pathlib import Path

from truegreen.execute.endings import tail
from truegreen.model.plan import Action, GuardEntry
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.reasons import in_words
from truegreen.report.text import counted, quoted

_BAD = (Verdict.FAIL, Verdict.INCOMPLETE)
_SHOWN, _LOG_LINES = 5, 15


def guard_lines(guards: list[GuardEntry], run_dir: Path) -> list[str]:
    """What each guard that did not pass got wrong, or what evidence it lacks."""
    return [line for guard in guards if guard.status in _BAD for line in _bad_guard(guard, run_dir)]


def guard_tally(guards: list[GuardEntry]) -> str:
    states = Counter(
        guard.action if guard.status or guard.action is Action.SKIP else None for guard in guards
    )
    extras = {"skipped": states[Action.SKIP], "not finished": states[None]}
    text = ", ".join(
        [
            f"{states[Action.RUN]} run, {states[Action.REUSE]} reused",
            *(f"{n} {word}" for word, n in extras.items() if n),
        ]
    )
    waived = sum(guard.waived for guard in guards)
    return f"guards: {text} ({counted(sum(guard.cases for guard in guards), 'case')}{f', {waived} waived' * bool(waived)})"


def planned_guard_lines(guards: list[GuardEntry]) -> list[str]:
    return [
        line
        for guard in guards
        for line in (
            f"guard {guard.name}: {guard.action} ({in_words(guard.reasons[0])})",
            *diagnostic_lines(guard.diagnostics, "  "),
        )
    ]


def _bad_guard(guard: GuardEntry, run_dir: Path) -> list[str]:
    lines = [f"{str(guard.status).upper()} guard {guard.name} ({guard.kind}, {guard.call})"]
    if guard.log and guard.diagnostics and (text := tail(run_dir / guard.log, _LOG_LINES)):
        lines += [
            f"  the end of {run_dir / guard.log}:",
            *(f"  {line}" for line in quoted(text, _LOG_LINES)),
        ]
    for failure in guard.failures[:_SHOWN]:
        lines += [f"  x {failure.case}", *(f"    {line}" for line in failure.lines)]
    lines += (f"  x {failure.case}" for failure in guard.failures[_SHOWN : _SHOWN * 5])
    if len(guard.failures) > _SHOWN:
        lines.append(
            f"  {counted(len(guard.failures), 'failure')} in all; --format json has each in full"
        )
    lines += diagnostic_lines(guard.diagnostics, "  ")
    return [*lines, *([f"  reproduce: {guard.reproduce}"] if guard.reproduce else []), ""]
