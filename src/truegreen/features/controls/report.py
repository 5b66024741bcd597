"""How declared controls, and the proof of a change, are reported."""

from collections import Counter

from truegreen.model.controls import BaseTrial, ChangeEntry, ControlOutcome, FaultEntry
from truegreen.model.plan import Action, ControlEntry, Plan, RunRecord, is_elsewhere
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.reasons import actions_in_words, in_words
from truegreen.report.sections import NOT_PASSED, Item, Problem, Section, level_of, log_path
from truegreen.report.text import counted, indented, nonzero_counts, quoted

_DIFF_LINES = 30
_BAD_OUTCOMES = {
    ControlOutcome.SURVIVED: "survived: the edit went unnoticed",
    ControlOutcome.REJECTED: "rejected: the edit is meant to be equivalent, so a test is too tight",
    ControlOutcome.INCONCLUSIVE: "inconclusive",
    ControlOutcome.STALE: "stale",
}
_REACTIONS = {
    Verdict.PASS: "let it through",
    Verdict.FAIL: "objected",
    Verdict.INCOMPLETE: "is no evidence",
}
_BAD_TRIALS = {Verdict.PASS: "passes either way", Verdict.INCOMPLETE: "inconclusive on the base"}


class ControlsSection(Section):
    """Tells what became of each declared control that did not pass."""

    def plan_lines(self, plan: Plan) -> list[str]:
        counts = Counter(control.action for control in plan.controls)
        lines = [f"controls: {actions_in_words(counts)}"]
        for control in plan.controls:
            if control.action in (Action.RUN, Action.PENDING):
                lines.append(f"  {control.action} {control.name}: {in_words(control.reasons[0])}")
                lines.extend(diagnostic_lines(control.diagnostics, "    "))
        return lines

    def run_lines(self, record: RunRecord) -> list[str]:
        lines = []
        for control in record.controls:
            if control.status in NOT_PASSED:
                lines.extend(_control_lines(control, record))
        return lines

    def tallies(self, record: RunRecord) -> list[str]:
        states = Counter(map(_state, record.controls))
        tally = f"controls: {', '.join(nonzero_counts(states))}"
        if reused := sum(control.action is Action.REUSE for control in record.controls):
            tally += f" ({reused} reused)"
        return [tally]

    def items(self, record: RunRecord) -> list[Item]:
        own = [control for control in record.controls if not is_elsewhere(control)]
        return [_control_item(control, record) for control in own]


class ChangeSection(Section):
    """Tells which faults in the changed lines were caught, and what new tests did on the base."""

    def run_lines(self, record: RunRecord) -> list[str]:
        assert record.change
        lines = _fault_lines(record.change.faults)
        for trial in record.change.on_base:
            if trial.status in _BAD_TRIALS:
                lines.append(_trial_line(trial))
        return lines

    def tallies(self, record: RunRecord) -> list[str]:
        assert record.change
        parts = [_faults_tally(record.change)]
        if record.change.on_base:
            parts.append(_trials_tally(record.change.on_base))
        if not record.change.gating:
            parts.append("report only")
        return [" | ".join(parts)]

    def items(self, record: RunRecord) -> list[Item]:
        assert record.change
        problems = _change_problems(record.change, record.verdict)
        return [Item(kind="proof", name="change", status=record.verdict, problems=tuple(problems))]


def toml_lines(change: ChangeEntry) -> list[str]:
    """The caught faults as controls, to be appended to the config."""
    lines = []
    for fault in change.faults:
        if fault.control:
            lines.append("")
            lines.extend(fault.control.split("\n"))
    return lines


def _state(control: ControlEntry) -> str:
    if control.action is not Action.SKIP:
        return str(control.outcome or "not finished")
    if is_elsewhere(control):
        return "in another shard"
    return "skipped"


def _control_lines(control: ControlEntry, record: RunRecord) -> list[str]:
    heading = f"{str(control.status).upper()} control {control.name}"
    if control.outcome in _BAD_OUTCOMES:
        heading += f": {_BAD_OUTCOMES[control.outcome]}"
    details = _diff_lines(control.diff)
    details.extend(_reaction_lines(control))
    details.extend(diagnostic_lines(control.diagnostics, ""))
    if log := log_path(record, control.log):
        details.append(f"log: {log}")
    return [heading, *indented(details), ""]


def _reaction_lines(control: ControlEntry) -> list[str]:
    return [f"{one.name} {_REACTIONS[one.status]}: {one.detail}" for one in control.reactions]


def _diff_lines(diff: str | None) -> list[str]:
    if not diff:
        return []
    return quoted(diff, _DIFF_LINES)


def _control_item(control: ControlEntry, record: RunRecord) -> Item:
    level = level_of(control.status)
    problems = [Problem.of(diagnostic, level) for diagnostic in control.diagnostics]
    if control.outcome in _BAD_OUTCOMES and control.reactions:
        lines = [_BAD_OUTCOMES[control.outcome], *_reaction_lines(control), control.diff or ""]
        problems.append(Problem(level, "\n".join(lines), control.path, control.line))
    return Item(
        kind="control",
        name=control.name,
        status=control.status,
        action=control.action,
        seconds=control.seconds,
        problems=tuple(problems),
        log=log_path(record, control.log),
    )


def _fault_lines(faults: list[FaultEntry]) -> list[str]:
    """Those that were not caught come first, each with its diff."""
    uncaught = []
    caught = []
    for number, fault in enumerate(faults, 1):
        line = f"{fault.outcome or 'not finished'}: {_fault_in_words(number, fault)}"
        if fault.outcome is ControlOutcome.CAUGHT:
            caught.append(line)
        else:
            uncaught.extend([line, *indented(_diff_lines(fault.diff)), ""])
    if caught:
        caught.append("  `truegreen controls --change --toml` prints these as controls to keep.")
        caught.append("")
    return uncaught + caught


def _fault_in_words(number: int, fault: FaultEntry) -> str:
    heading = f"{fault.path}:{fault.line} ({fault.kind}, fault {number})"
    if fault.caught_by:
        return f"{heading}: by {fault.caught_by}"
    if fault.detail:
        return f"{heading}: {fault.detail}"
    return f"{heading}: tried on {counted(fault.tests, 'test file')}"


def _trial_line(trial: BaseTrial) -> str:
    line = f"{_BAD_TRIALS[trial.status]}: {trial.file}"
    if trial.title:
        line += f"::{trial.title}"
    if trial.detail:
        line += f": {trial.detail}"
    return line


def _faults_tally(change: ChangeEntry) -> str:
    outcomes = Counter(str(fault.outcome or "not finished") for fault in change.faults)
    tally = ", ".join(nonzero_counts(outcomes)) or "none"
    drawn = f"{len(change.faults)} of {change.possible} possible, seed {change.seed}"
    return f"faults: {tally} ({drawn})"


def _trials_tally(trials: list[BaseTrial]) -> str:
    statuses = Counter(trial.status for trial in trials)
    counts = {
        "failing": statuses[Verdict.FAIL],
        "passing": statuses[Verdict.PASS],
        "inconclusive": statuses[Verdict.INCOMPLETE],
    }
    return f"on the base: {', '.join(nonzero_counts(counts))}"


def _change_problems(change: ChangeEntry, verdict: Verdict) -> list[Problem]:
    level = level_of(verdict) if change.gating else "warning"
    problems = []
    for fault in change.faults:
        if fault.outcome is ControlOutcome.SURVIVED:
            message = f"no test notices this fault:\n{fault.diff}"
            problems.append(Problem(level, message, fault.path, fault.line))
    for trial in change.on_base:
        if trial.status is Verdict.PASS:
            message = "it passes without the change too"
            problems.append(Problem(level, message, trial.file, title=trial.title or ""))
    return problems
