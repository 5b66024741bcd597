"""A run for people: failures first, and the verdict on the last line."""

from collections import Counter
from pathlib import Path

from truegreen.execute.endings import tail
from truegreen.features.controls.report import (
    change_lines,
    change_tally,
    control_lines,
    control_tally,
)
from truegreen.features.guards.report import guard_lines, guard_tally
from truegreen.features.rules.report import rule_lines, rule_tally
from truegreen.features.weakening.report import weakened_lines
from truegreen.model.plan import Action, GateEntry, RunRecord, TestEntry, is_elsewhere
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import WARNINGS, diagnostic_lines
from truegreen.report.text import counted, quoted

_BAD = (Verdict.FAIL, Verdict.INCOMPLETE)
_SHOWN_FILES, _SHOWN_CASES, _MESSAGE_LINES, _LOG_LINES = 10, 5, 25, 40


def run_lines(record: RunRecord) -> list[str]:
    passed = record.verdict is Verdict.PASS
    lines = [
        line
        for gate in record.gates
        if gate.status in _BAD
        for line in _bad_gate(gate, Path(record.run_dir))
    ]
    lines += [*rule_lines(record.rules), *guard_lines(record.guards, Path(record.run_dir))]
    lines += control_lines(record.controls, Path(record.run_dir))
    others = dict.fromkeys(
        found for gate in record.gates if gate.status not in _BAD for found in gate.diagnostics
    )
    others |= dict.fromkeys(
        found for one in record.guards if one.status not in _BAD for found in one.diagnostics
    )
    for shown in (
        found for gate in record.gates if gate.status in _BAD for found in gate.diagnostics
    ):
        others.pop(shown, None)
    warnings = [
        *diagnostic_lines(others, "warning: "),
        *_doubts(record),
        *weakened_lines(record.weakened),
    ]
    own: list[str] = []
    for found in record.diagnostics:
        own += diagnostic_lines(
            [found], "warning: " if passed or found.id in WARNINGS else "error: "
        )
    if record.is_covered:
        from truegreen.features.coverage.report.terminal import coverage_lines

        return [
            *lines,
            *coverage_lines(record),
            *warnings,
            *own,
            *_last_report(record),
            verdict_line(record),
        ]
    warnings += _last_report(record)
    if record.change:
        return [*lines, *change_lines(record.change), *warnings, *own, verdict_line(record)]
    return (
        [verdict_line(record), *own, *warnings]
        if passed
        else [*lines, *warnings, *own, verdict_line(record)]
    )


def verdict_line(record: RunRecord) -> str:
    scope = f" ({record.shard})" if record.shard else " (partial)" if record.partial else ""
    head = f"{record.verdict.upper()}{scope} in {record.seconds:.1f} s"
    return " | ".join(filter(None, [head, *tallies(record), record.run_dir]))


def tallies(record: RunRecord) -> list[str]:
    """What stands between the verdict and the run's directory."""
    tests, parts = [test for gate in record.gates for test in gate.tests], []
    if record.is_covered:
        from truegreen.features.coverage.report.terminal import coverage_tallies

        parts += coverage_tallies(record)
    has_others = (
        record.rules or record.controls or record.change or record.guards or record.is_covered
    )
    parts += [f"gates: {_tally(record.gates)}"] if record.gates or not has_others else []
    parts += [rule_tally(record.rules)] if record.rules else []
    parts += [control_tally(record.controls)] if record.controls else []
    parts += [change_tally(record.change)] if record.change else []
    parts += [guard_tally(record.guards)] if record.guards else []
    if tests:
        cases = sum(test.skipped for test in tests)
        extras = {
            "flaky": sum(test.flaky for test in tests),
            "quarantined": sum(bool(test.quarantined) for test in tests),
        }
        notes = [f"{counted(cases, 'case')} skipped by the runner"] if cases else []
        notes += (f"{number} {word}" for word, number in extras.items() if number)
        parts.append(f"tests: {_tally(tests)}" + (f" ({', '.join(notes)})" if notes else ""))
    if record.weakened:
        parts.append(f"weakened: {len(record.weakened)}")
    if record.left_out:
        parts.append(f"left to a full run: {', '.join(record.left_out)}")
    if record.published:
        parts.append("published")
    if engines := sorted(
        {one.engine for found in (record.gates, record.guards) for one in found if one.engine}
    ):
        parts.append(f"engine: {', '.join(engines)}")
    return parts


def _last_report(record: RunRecord) -> list[str]:
    if (report := record.last_report) is None:
        return []
    names = ", ".join([*report.changed[:3], *(["..."] if report.changed[3:] else [])])
    state = (
        f"STALE, since {counted(len(report.changed), 'source')} changed ({names})"
        if report.stale
        else "up to date"
    )
    return [f"coverage report: {state}: {report.report_dir}/index.html"]


def _tally(items: list[GateEntry] | list[TestEntry]) -> str:
    others = sum(item.action is Action.SKIP and is_elsewhere(item) for item in items)
    done = Counter(item.action for item in items if item.status or item.action is Action.SKIP)
    left = len(items) - done.total()
    text = (
        f"{done[Action.RUN]} run, {done[Action.REUSE]} reused, {done[Action.SKIP] - others} skipped"
    )
    text += f", {others} in other shards" if others else ""
    return f"{text}, {left} not finished" if left else text


def _bad_gate(gate: GateEntry, run_dir: Path) -> list[str]:
    bad = [test for test in gate.tests if test.status in _BAD and not test.quarantined]
    lines = [f"{str(gate.status).upper()} {gate.name}"]
    # Where each failure speaks for itself, the log ends with the runner's totals, or with another file's output.
    if (
        gate.log
        and bad
        and all(test.failures and not test.problem for test in bad)
        and not gate.diagnostics
    ):
        lines.append(f"  log: {run_dir / gate.log}")
    elif gate.log and (text := tail(run_dir / gate.log, _LOG_LINES // 4 if bad else _LOG_LINES)):
        lines += [
            f"  the end of {run_dir / gate.log}:",
            *(f"  {line}" for line in quoted(text, _LOG_LINES)),
        ]
    told: set[str] = set()
    for test in bad[:_SHOWN_FILES]:
        lines += _bad_test(test, told)
    if len(bad) > _SHOWN_FILES:
        lines.append(f"  ... and {counted(len(bad) - _SHOWN_FILES, 'more file')}")
    lines += diagnostic_lines(gate.diagnostics, "  ")
    return [*lines, *([f"  reproduce: {gate.reproduce}"] if gate.reproduce else []), ""]


def _bad_test(test: TestEntry, told: set[str]) -> list[str]:
    """A fixture that fails gives every case one long message, which is shown once."""
    name = f"[{test.project}] {test.file}" if test.project else test.file
    lines = [f"  x {name}: {test.problem}"] if test.problem else []
    for failure in test.failures[:_SHOWN_CASES]:
        lines.append(
            f"  x {name}{f':{failure.line}' if failure.line else ''}{f' > {failure.title}' if failure.title else ''}"
        )
        message = [f"    {line}" for line in quoted(failure.message, _MESSAGE_LINES)]
        lines += (
            ["    (the same as above)"] if failure.message in told and len(message) > 2 else message
        )
        told.add(failure.message)
    if len(test.failures) > _SHOWN_CASES:
        lines.append(
            f"    ... and {counted(len(test.failures) - _SHOWN_CASES, 'more failure')} in this file"
        )
    return lines or [f"  x {name}"]


def _doubts(record: RunRecord) -> list[str]:
    lines = []
    for gate in record.gates:
        for test in gate.tests:
            if test.flaky:
                lines.append(
                    f"warning: {gate.name}: {test.file} is flaky: it passed only after a retry"
                )
            if test.quarantined and test.status in _BAD:
                lines.append(
                    f"warning: {gate.name}: {test.file} did not pass, but is quarantined: {test.quarantined}"
                )
    return lines
