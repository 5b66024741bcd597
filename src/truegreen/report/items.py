"""A run as other systems take it: items that were judged, each with its problems."""

from pathlib import Path

from truegreen.model.plan import Action, GateEntry, RunRecord, TestEntry, is_elsewhere
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import FAILURES, WARNINGS
from truegreen.report.log_places import places_in_log
from truegreen.report.run import name_of_test
from truegreen.report.sections import Item, Problem, Sections, level_of, log_path


def items_of(record: RunRecord, sections: Sections) -> list[Item]:
    """All that was judged, and last the run itself.

    Whatever else there is, a run that did not pass has a problem that is no mere warning.
    """
    items = []
    for gate in record.gates:
        if gate.action is not Action.SKIP or not is_elsewhere(gate):
            items.append(_gate_item(gate, record))
    items.extend(sections.rules.items(record))
    items.extend(sections.coverage.items(record))
    items.extend(sections.guards.items(record))
    items.extend(sections.controls.items(record))
    items.extend(sections.change.items(record))
    items.append(_run_item(record, items))
    return items


def _run_item(record: RunRecord, others: list[Item]) -> Item:
    problems = []
    for diagnostic in record.diagnostics:
        if record.verdict is Verdict.PASS or diagnostic.id in WARNINGS:
            problems.append(Problem.of(diagnostic, "warning"))
        elif diagnostic.id in FAILURES:
            problems.append(Problem.of(diagnostic, "fail"))
        else:
            problems.append(Problem.of(diagnostic, "incomplete"))
    for loss in record.weakened:
        level = level_of(Verdict.FAIL if loss.blocks else Verdict.PASS)
        problems.append(Problem(level, f"weakened: {loss}", loss.path, loss.line))
    levels = {problem.level for problem in problems}
    for item in others:
        levels.update(problem.level for problem in item.all_problems())
    level = level_of(record.verdict)
    if level != "warning" and level not in levels:
        problems.append(Problem(level, f"the verdict is {record.verdict}"))
    return Item(kind="run", name="verdict", status=record.verdict, problems=tuple(problems))


def _gate_item(gate: GateEntry, record: RunRecord) -> Item:
    level = level_of(gate.status)
    log = log_path(record, gate.log)
    files = [_file_item(test) for test in gate.tests if not is_elsewhere(test)]
    problems = [Problem.of(diagnostic, level) for diagnostic in gate.diagnostics]
    if log and level == "fail" and not files:
        roots = [Path(record.run_dir, "tree"), Path.cwd()]
        for place in places_in_log(log, roots):
            problems.append(Problem(level, place.message, place.path, place.line))
    return Item(
        kind="gate",
        name=gate.name,
        status=gate.status,
        action=gate.action,
        seconds=gate.seconds,
        problems=tuple(problems),
        files=tuple(files),
        log=log,
    )


def _file_item(test: TestEntry) -> Item:
    return Item(
        kind="file",
        name=name_of_test(test),
        status=test.status,
        action=test.action,
        seconds=test.seconds,
        problems=tuple(_file_problems(test)),
        path=test.file,
    )


def _file_problems(test: TestEntry) -> list[Problem]:
    level = level_of(test.status)
    if level == "warning" and test.flaky:
        return [Problem(level, "flaky: it passed only after a retry", test.file)]
    if level == "warning":
        return []
    if test.quarantined:
        message = f"it did not pass, but is quarantined: {test.quarantined}"
        return [Problem("warning", message, test.file)]
    problems = []
    for failure in test.failures:
        problems.append(Problem(level, failure.message, test.file, failure.line, failure.title))
    if test.problem or not test.failures:
        problems.append(Problem(level, test.problem or "it did not pass", test.file))
    return problems
