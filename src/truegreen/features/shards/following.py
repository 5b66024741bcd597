"""Maps this machine's plan for a gate to one that follows a saved plan.

Whatever the saved plan runs is run. What it leaves out is left out on its word, with the basis
`SAVED_PLAN`, unless this machine has seen something that the other could not.
"""

from collections.abc import Collection

from msgspec import structs

from truegreen.features.shards.saved import SavedGate, SavedTest
from truegreen.model.cases import imprints_of
from truegreen.model.gate import (
    Basis,
    Decision,
    GatePlan,
    GateResult,
    Round,
    TestDecision,
    further_round,
)
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.suite import TestFile

_WILL_RUN = (Action.RUN, Action.PENDING)


def follow_tests(
    plan: GatePlan, saved: SavedGate, *, same_key: bool, failed_last: Collection[TestFile]
) -> GatePlan:
    """The plan of a gate with files. The files of other shards stay as they are.

    `same_key` says whether the gate has the key here that it had where the plan was made.
    """
    followed = []
    promised = set()
    for own in plan.tests:
        theirs = saved.tests.get(own.test)
        if theirs is None or own.basis is Basis.OTHER_SHARD:
            continue
        followed.append(_follow_test(own, theirs, same_key, own.test in failed_last))
        if theirs.action in _WILL_RUN and theirs.promised_module:
            promised.add(theirs.promised_module)
    return structs.replace(plan.with_tests(followed), promised_modules=frozenset(promised))


def round_after_imprints(plan: GatePlan, saved: SavedGate, result: GateResult) -> Round | None:
    """A round of the files left out on the plan's word, if a case may have left something new.

    Their passes hold only while its imprint does, and this machine may not have those passes.
    """
    changed = []
    for test, usage in result.usages.items():
        theirs = saved.tests.get(test)
        if imprints_of(usage.cases) and not (theirs and theirs.only_precedes):
            changed.append(test)
    spared = [decision.test for decision in plan.tests if _is_spared_by_word(decision, saved)]
    if not changed or not spared:
        return None
    company = [test for test, usage in result.usages.items() if usage.leaves or usage.written]
    reason = Reason(Why.FOLLOWS, changed[0].file)
    return further_round(plan, dict.fromkeys([*company, *spared], reason))


def _is_spared_by_word(decision: TestDecision, saved: SavedGate) -> bool:
    if decision.runs or decision.basis is not Basis.SAVED_PLAN:
        return False
    return not saved.tests[decision.test].is_left_to_full_run


def follow_command(
    plan: GatePlan, saved: SavedGate, *, same_key: bool, needs_outputs: bool
) -> GatePlan:
    """The plan of a command. A saved plan brings no outputs, so those that are needed are built."""
    own = plan.command
    assert own
    if saved.action is Action.PENDING:
        return plan
    if saved.action is Action.RUN:
        return _running(plan, saved.reasons)
    if not same_key:
        if saved.action is Action.REUSE:
            return _running(plan, (Reason(Why.PLAN_KEY),))
        return plan
    if needs_outputs or not _may_be_spared(own):
        return plan
    spared = Decision(
        action=saved.action, reasons=_on_the_plans_word(saved.reasons), basis=Basis.SAVED_PLAN
    )
    return structs.replace(plan, command=spared)


def _follow_test(
    own: TestDecision, theirs: SavedTest, same_key: bool, failed_last: bool
) -> TestDecision:
    if theirs.action in _WILL_RUN:
        return own.run_instead(theirs.reasons[0])
    if theirs.action is Action.REUSE and not same_key:
        return own.run_instead(Reason(Why.PLAN_KEY))
    if failed_last or not _may_be_spared(own):
        return own
    if not same_key and not theirs.is_left_to_full_run:
        return own
    return structs.replace(
        own,
        action=theirs.action,
        reasons=_on_the_plans_word(theirs.reasons),
        basis=Basis.SAVED_PLAN,
        passed=theirs.passed,
        skipped=theirs.skipped,
        awaits=theirs.awaits,
    )


def _may_be_spared(own: Decision) -> bool:
    return own.runs and not own.is_required


def _running(plan: GatePlan, reasons: tuple[Reason, ...]) -> GatePlan:
    return structs.replace(
        plan,
        command=Decision(action=Action.RUN, reasons=reasons, basis=Basis.OBSERVED),
        outputs=None,
    )


def _on_the_plans_word(reasons: tuple[Reason, ...]) -> tuple[Reason, ...]:
    return (Reason(Why.PLANNED), *reasons)
