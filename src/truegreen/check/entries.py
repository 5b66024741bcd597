"""Describes gates' plans and results as the entries of the JSON documents. It decides nothing."""

import shlex
from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from truegreen.check.turns import Turn, Turns
from truegreen.config.globs import literal
from truegreen.model.cases import CaseTotals
from truegreen.model.gate import Basis, GatePlan, GateResult, TestDecision
from truegreen.model.plan import Action, GateEntry, Reason, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.codec import digest

_MOST_REASONS = 5
_MOST_FILES_TO_REPRODUCE = 3


def planned_entries(turns: Turns) -> list[GateEntry]:
    """The config's gates in this check, as they were planned."""
    return [planned_entry(turns, name) for name in turns.lineup.roles]


def final_entries(turns: Turns) -> list[GateEntry]:
    """The config's gates in this check, as they ended."""
    return [final_entry(turns, name) for name in turns.lineup.roles]


def planned_entry(turns: Turns, name: str) -> GateEntry:
    """One gate as it was planned. It may be one that a feature has brought."""
    turn = turns.taken.get(name)
    if turn is None:
        return _without_turn(turns, name)
    as_planned = Turn(inputs=turn.inputs, role=turn.role, plan=turn.plan)
    return entry_of(as_planned)


def final_entry(turns: Turns, name: str) -> GateEntry:
    """One gate as it ended. It may be one that a feature has brought."""
    turn = turns.taken.get(name)
    if turn is None:
        return _without_turn(turns, name)
    entry = entry_of(turn)
    if turn.log:
        entry = structs.replace(entry, log=str(turn.log))
    if turn.blocks:
        entry = structs.replace(entry, reproduce=_command_to_reproduce(turn))
    return entry


def entry_of(turn: Turn) -> GateEntry:
    """A gate's decisions and results, without what only a run directory adds."""
    plan = turn.final_plan
    result = turn.result or GateResult()
    diagnostics = [*plan.warnings, *plan.blockers, *result.diagnostics]
    if turn.update:
        diagnostics.extend(map(_missed_failure, turn.update.losses.distrusted))
    return GateEntry(
        name=turn.gate.name,
        key=turn.gate.key.value,
        engine=turn.gate.engine.name,
        base=plan.base,
        action=plan.action,
        status=turn.status,
        seconds=turn.seconds,
        reasons=_reasons_of(turn.plan),
        tests=[_test_entry(decision, result) for decision in plan.tests],
        diagnostics=[*diagnostics, *turn.objections, *turn.hints],
    )


def plan_id(tree: str | None, gates: Sequence[GateEntry]) -> str:
    """Stands for a tree and all that is to be done with it. An edit to a saved plan alters it."""
    choices = []
    for gate in gates:
        tests = [(test.file, test.project, test.action) for test in gate.tests]
        choices.append((gate.name, gate.key, gate.action, tests))
    return digest(tree, choices)


def _without_turn(turns: Turns, name: str) -> GateEntry:
    if name in turns.lineup.elsewhere:
        return GateEntry(name=name, action=Action.SKIP, reasons=(Reason(Why.ELSEWHERE),))
    reason = Reason(Why.WAITING)
    if name in turns.waiting:
        reason = Reason(Why.WAITING, detail=", ".join(turns.waiting[name]))
    return GateEntry(name=name, action=Action.PENDING, reasons=(reason,))


def _test_entry(decision: TestDecision, result: GateResult) -> TestEntry:
    test = decision.test
    status = None
    if decision.action is Action.REUSE:
        status = Verdict.PASS
    entry = TestEntry(
        file=test.file,
        project=test.project,
        action=decision.action,
        status=status,
        reasons=decision.reasons,
        passed=decision.passed,
        skipped=decision.skipped,
        cases=_planned_cases(decision),
        quarantined=decision.quarantined,
        awaits=tuple(sorted({load.path for load in decision.awaits})),
        loaders=tuple(sorted({load.loader for load in decision.awaits})),
        affects_others=result.affects_others.get(test, decision.affects_others),
        guest=decision.is_guest,
    )
    ran = result.files.get(test)
    if ran is None:
        return entry
    failed = sum(failure.in_case for failure in ran.failures)
    return structs.replace(
        entry,
        cases=CaseTotals(ran.passed + ran.skipped + failed - ran.reused, ran.reused),
        status=ran.status,
        flaky=ran.flaky,
        passed=ran.passed,
        skipped=ran.skipped,
        skipped_titles=ran.skipped_titles,
        seconds=round(ran.seconds, 3),
        failures=ran.failures,
        attachments=ran.attachments,
        problem=ran.problem,
    )


def _planned_cases(decision: TestDecision) -> CaseTotals:
    if reused := decision.reused_cases:
        return CaseTotals(reused.others, len(reused.passed))
    return CaseTotals(0, decision.passed + decision.skipped)


def _reasons_of(plan: GatePlan) -> tuple[Reason, ...]:
    """For a gate with files, the commonest causes of its action, without the chains to each."""
    if plan.blockers:
        return (Reason(Why.BLOCKED, detail=plan.blockers[0].id),)
    if plan.command:
        return plan.command.reasons
    action = plan.action
    causes: Counter[Reason] = Counter()
    for decision in plan.tests:
        if decision.action is action and decision.basis is not Basis.OTHER_SHARD:
            causes[_in_general(decision.reasons[0])] += 1
    return tuple(reason for reason, _ in causes.most_common(_MOST_REASONS))


def _in_general(reason: Reason) -> Reason:
    if reason.kind is Why.OPEN:
        return Reason(reason.kind, reason.path)  # What opens a test differs from test to test.
    return Reason(reason.kind, reason.path, (), reason.detail)


def _command_to_reproduce(turn: Turn) -> str:
    quarantine = turn.gate.quarantine
    failed = [
        result.test.file for result in turn.failed_files if result.test.file not in quarantine
    ]
    if len(failed) > 1 and len(failed) == len(turn.plan.tests):
        failed = []  # The fault may be of the whole run, as a missed coverage threshold is.
    command = ["truegreen", "check", turn.gate.name, "--all", "--rev", turn.gate.context.tree.id]
    for file in list(dict.fromkeys(failed))[:_MOST_FILES_TO_REPRODUCE]:
        command.append(f"--only={literal(file)}")
    return shlex.join(command)


def _missed_failure(test: TestFile) -> Diagnostic:
    message = (
        "MISSED FAILURE: this test fails, yet without --all its earlier pass would have been reused"
    )
    hint = (
        "It is flaky, or uses something that truegreen cannot see: declare that in `select.map`. "
        "It now runs in every check, until `truegreen gc --trust-again`."
    )
    return Diagnostic("reuse-missed-failure", message, hint, test.file)
