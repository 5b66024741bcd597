"""A run for people: failures first, and the verdict on the last line."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from truegreen.execute.logs import tail
from truegreen.model.outcome import Failure
from truegreen.model.plan import Action, GateEntry, LastReport, RunRecord, TestEntry, is_elsewhere
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.report.attachments import Kept, attachment_lines, kept_attachments
from truegreen.report.diagnostics import WARNINGS, cause_lines, diagnostic_lines
from truegreen.report.sections import NOT_PASSED, Sections, place_in_words
from truegreen.report.text import counted, indented, nonzero_counts, quoted

_SHOWN_FILES = 10
_SHOWN_CASES = 5
_SHOWN_SOURCES = 3
_MESSAGE_LINES = 25
_LOG_LINES = 40
_LOG_LINES_BESIDE_FAILURES = 10


def run_lines(record: RunRecord, sections: Sections) -> list[str]:
    """All that a run prints. A plain pass has its verdict first, and then any warnings."""
    verdict = verdict_line(record, sections)
    warnings = _warning_lines(record, sections)
    last_report = _last_report_lines(record.last_report)
    own = _own_diagnostic_lines(record)
    failures = _failure_lines(record, sections)
    if record.is_covered:
        coverage = sections.coverage.run_lines(record)
        return [*failures, *coverage, *warnings, *own, *last_report, verdict]
    if record.verdict is Verdict.PASS and not record.change:
        return [verdict, *own, *warnings, *last_report]
    change = sections.change.run_lines(record)
    return [*failures, *change, *warnings, *last_report, *own, verdict]


def verdict_line(record: RunRecord, sections: Sections) -> str:
    """The one line that sums a run up."""
    verdict = record.verdict.upper()
    if record.shard:
        verdict += f" ({record.shard})"
    elif record.partial:
        verdict += " (partial)"
    parts = [f"{verdict} in {record.seconds:.1f} s", *tallies(record, sections), record.run_dir]
    return " | ".join(filter(None, parts))


def tallies(record: RunRecord, sections: Sections) -> list[str]:
    """The counts that stand between the verdict and the run's directory."""
    parts = sections.coverage.tallies(record)
    features = []
    for section in (sections.rules, sections.controls, sections.change, sections.guards):
        features.extend(section.tallies(record))
    if record.gates or not (parts or features):
        parts.append(f"gates: {_actions_tally(record.gates)}")
    parts.extend(features)
    parts.extend(_tests_tally(record.gates))
    parts.extend(sections.weakened.tallies(record))
    if record.left_out:
        parts.append(f"left to a full run: {', '.join(record.left_out)}")
    if record.published:
        parts.append("published")
    if engines := _engines(record):
        parts.append(f"engine: {', '.join(engines)}")
    return parts


def name_of_test(test: TestEntry) -> str:
    """A test file's path, after its project if it has one."""
    if test.project:
        return f"[{test.project}] {test.file}"
    return test.file


def file_failure_lines(name: str, failures: Sequence[Failure]) -> list[str]:
    """The first failures of one test file, for while its gate is still running."""
    shown_messages: set[str] = set()
    lines = []
    for failure in failures[:_SHOWN_CASES]:
        lines.extend(_case_lines(name, failure, shown_messages))
    return lines


def _tests_tally(gates: Sequence[GateEntry]) -> list[str]:
    tests: list[TestEntry] = []
    for gate in gates:
        tests.extend(gate.tests)
    if not tests:
        return []
    notes = []
    if skipped_cases := sum(test.skipped for test in tests):
        notes.append(f"{counted(skipped_cases, 'case')} skipped by the runner")
    flaky = sum(test.flaky for test in tests)
    quarantined = sum(bool(test.quarantined) for test in tests)
    notes.extend(nonzero_counts({"flaky": flaky, "quarantined": quarantined}))
    tally = f"tests: {_actions_tally(tests)}"
    if notes:
        tally += f" ({', '.join(notes)})"
    return [tally]


def _actions_tally(entries: Sequence[GateEntry | TestEntry]) -> str:
    done: Counter[Action] = Counter()
    elsewhere = 0
    for entry in entries:
        if entry.action is Action.SKIP and is_elsewhere(entry):
            elsewhere += 1
        elif entry.action is Action.SKIP or entry.status:
            done[entry.action] += 1
    unfinished = len(entries) - done.total() - elsewhere
    usual = f"{done[Action.RUN]} run, {done[Action.REUSE]} reused, {done[Action.SKIP]} skipped"
    unusual = nonzero_counts({"in other shards": elsewhere, "not finished": unfinished})
    return ", ".join([usual, *unusual])


def _engines(record: RunRecord) -> list[str]:
    engines = {gate.engine for gate in record.gates} | {guard.engine for guard in record.guards}
    return sorted(filter(None, engines))


def _failure_lines(record: RunRecord, sections: Sections) -> list[str]:
    lines = []
    for gate in record.gates:
        if gate.status in NOT_PASSED:
            lines.extend(_gate_lines(gate, Path(record.run_dir)))
    for section in (sections.rules, sections.guards, sections.controls):
        lines.extend(section.run_lines(record))
    return lines


def _gate_lines(gate: GateEntry, run_dir: Path) -> list[str]:
    failed = [test for test in gate.tests if _counts_against_its_gate(test)]
    details = []
    if gate.log:
        details.extend(_log_lines(gate, failed, run_dir / gate.log))
    shown_messages: set[str] = set()
    for test in failed[:_SHOWN_FILES]:
        kept = kept_attachments(str(run_dir), gate.name, test)
        details.extend(_test_lines(test, kept, shown_messages))
    if len(failed) > _SHOWN_FILES:
        details.append(f"... and {counted(len(failed) - _SHOWN_FILES, 'more file')}")
    details.extend(diagnostic_lines(gate.diagnostics, ""))
    if gate.reproduce:
        details.append(f"reproduce: {gate.reproduce}")
    return [f"{str(gate.status).upper()} {gate.name}", *indented(details), ""]


def _counts_against_its_gate(test: TestEntry) -> bool:
    return test.status in NOT_PASSED and not test.quarantined


def _log_lines(gate: GateEntry, failed: list[TestEntry], log: Path) -> list[str]:
    """Where each failure speaks for itself, the end of the log would add nothing.

    It would be the runner's totals, or another file's output.
    """
    if failed and not gate.diagnostics and all(map(_speaks_for_itself, failed)):
        return [f"log: {log}"]
    text = tail(log, _LOG_LINES_BESIDE_FAILURES if failed else _LOG_LINES)
    if not text:
        return []
    return [f"the end of {log}:", *quoted(text, _LOG_LINES)]


def _speaks_for_itself(test: TestEntry) -> bool:
    return bool(test.failures) and not test.problem


def _test_lines(test: TestEntry, kept: list[Kept], shown_messages: set[str]) -> list[str]:
    name = name_of_test(test)
    lines = []
    if test.problem:
        lines.append(f"x {name}: {test.problem}")
    for failure in test.failures[:_SHOWN_CASES]:
        lines.extend(_case_lines(name, failure, shown_messages))
        own = [one for one in kept if one.attachment.title == failure.title]
        lines.extend(indented(attachment_lines(own)))
    if len(test.failures) > _SHOWN_CASES:
        more = counted(len(test.failures) - _SHOWN_CASES, "more failure")
        lines.append(f"  ... and {more} in this file")
    return lines or [f"x {name}"]


def _case_lines(name: str, failure: Failure, shown_messages: set[str]) -> list[str]:
    """A fixture that fails gives every case one long message, which is shown once."""
    heading = f"x {place_in_words(name, failure.line)}"
    if failure.title:
        heading += f" > {failure.title}"
    message = quoted(failure.message, _MESSAGE_LINES)
    if failure.message in shown_messages and len(message) > 2:
        message = ["(the same as above)"]
    shown_messages.add(failure.message)
    return [heading, *indented(message)]


def _warning_lines(record: RunRecord, sections: Sections) -> list[str]:
    lines = diagnostic_lines(_harmless_diagnostics(record), "warning: ")
    for gate in record.gates:
        for test in gate.tests:
            if warnings := _test_warnings(gate.name, test):
                kept = kept_attachments(record.run_dir, gate.name, test)
                lines.extend([*warnings, *indented(attachment_lines(kept))])
    lines.extend(cause_lines(record.causes))
    lines.extend(sections.weakened.run_lines(record))
    return lines


def _harmless_diagnostics(record: RunRecord) -> list[Diagnostic]:
    """Those of the gates and guards that did not fail, unless a failed gate has shown them."""
    harmless: list[Diagnostic] = []
    shown: set[Diagnostic] = set()
    for gate in record.gates:
        if gate.status in NOT_PASSED:
            shown.update(gate.diagnostics)
        else:
            harmless.extend(gate.diagnostics)
    for guard in record.guards:
        if guard.status not in NOT_PASSED:
            harmless.extend(guard.diagnostics)
    return [diagnostic for diagnostic in dict.fromkeys(harmless) if diagnostic not in shown]


def _test_warnings(gate: str, test: TestEntry) -> list[str]:
    warnings = []
    if test.flaky:
        warnings.append("is flaky: it passed only after a retry")
    if test.quarantined and test.status in NOT_PASSED:
        warnings.append(f"did not pass, but is quarantined: {test.quarantined}")
    return [f"warning: {gate}: {test.file} {warning}" for warning in warnings]


def _own_diagnostic_lines(record: RunRecord) -> list[str]:
    lines = []
    for diagnostic in record.diagnostics:
        if record.verdict is Verdict.PASS or diagnostic.id in WARNINGS:
            lines.extend(diagnostic_lines([diagnostic], "warning: "))
        else:
            lines.extend(diagnostic_lines([diagnostic], "error: "))
    return lines


def _last_report_lines(report: LastReport | None) -> list[str]:
    if report is None:
        return []
    state = "up to date"
    if report.stale:
        names = report.changed[:_SHOWN_SOURCES]
        if len(report.changed) > _SHOWN_SOURCES:
            names.append("...")
        sources = counted(len(report.changed), "source")
        state = f"STALE, since {sources} changed ({', '.join(names)})"
    return [f"coverage report: {state}: {report.report_dir}/index.html"]
