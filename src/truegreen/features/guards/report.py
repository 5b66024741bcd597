"""How guard contracts are reported."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from truegreen.model.guards import GuardFailure
from truegreen.model.plan import Action, GuardEntry, Plan, RunRecord, is_elsewhere
from truegreen.report.diagnostics import diagnostic_lines, log_end_lines
from truegreen.report.reasons import in_words
from truegreen.report.sections import NOT_PASSED, Item, Problem, Section, level_of
from truegreen.report.text import counted, indented, nonzero_counts

_SHOWN_IN_FULL = 5
_SHOWN_BY_NAME = 25
_LOG_LINES = 15


class GuardsSection(Section):
    """Tells what each guard that did not pass got wrong, or what evidence it lacks."""

    def plan_lines(self, plan: Plan) -> list[str]:
        lines = []
        for guard in plan.guards:
            lines.append(f"guard {guard.name}: {guard.action} ({in_words(guard.reasons[0])})")
            lines.extend(diagnostic_lines(guard.diagnostics, "  "))
        return lines

    def run_lines(self, record: RunRecord) -> list[str]:
        lines = []
        for guard in record.guards:
            if guard.status in NOT_PASSED:
                lines.extend(_guard_lines(guard, Path(record.run_dir)))
        return lines

    def tallies(self, record: RunRecord) -> list[str]:
        cases = [counted(sum(guard.cases for guard in record.guards), "case")]
        cases.extend(nonzero_counts({"waived": sum(guard.waived for guard in record.guards)}))
        return [f"guards: {_actions_tally(record.guards)} ({', '.join(cases)})"]

    def items(self, record: RunRecord) -> list[Item]:
        return [_item(guard) for guard in record.guards if not is_elsewhere(guard)]


def _actions_tally(guards: Sequence[GuardEntry]) -> str:
    done: Counter[Action] = Counter()
    for guard in guards:
        if guard.status or guard.action is Action.SKIP:
            done[guard.action] += 1
    unusual = {"skipped": done[Action.SKIP], "not finished": len(guards) - done.total()}
    usual = f"{done[Action.RUN]} run, {done[Action.REUSE]} reused"
    return ", ".join([usual, *nonzero_counts(unusual)])


def _guard_lines(guard: GuardEntry, run_dir: Path) -> list[str]:
    details = []
    if guard.log and guard.diagnostics:
        details.extend(log_end_lines(run_dir / guard.log, _LOG_LINES))
    details.extend(_failure_lines(guard.failures))
    details.extend(diagnostic_lines(guard.diagnostics, ""))
    if guard.reproduce:
        details.append(f"reproduce: {guard.reproduce}")
    heading = f"{str(guard.status).upper()} guard {guard.name} ({guard.kind}, {guard.call})"
    return [heading, *indented(details), ""]


def _failure_lines(failures: Sequence[GuardFailure]) -> list[str]:
    lines = []
    for number, failure in enumerate(failures[:_SHOWN_BY_NAME]):
        lines.append(f"x {failure.case}")
        if number < _SHOWN_IN_FULL:
            lines.extend(indented(failure.lines))
    if len(failures) > _SHOWN_IN_FULL:
        lines.append(f"{counted(len(failures), 'failure')} in all; --format json has each in full")
    return lines


def _item(guard: GuardEntry) -> Item:
    path = guard.call.rpartition("#")[0]
    problems = []
    for failure in guard.failures:
        problems.append(Problem("fail", "\n".join(failure.lines), path, title=failure.case))
    for diagnostic in guard.diagnostics:
        problems.append(Problem.of(diagnostic, level_of(guard.status)))
    return Item(
        kind="guard",
        name=guard.name,
        status=guard.status,
        action=guard.action,
        seconds=guard.seconds,
        problems=tuple(problems),
    )
