"""What a gate's plan and result add to the ledger, and take out of it."""

import random

import pytest
from msgspec import structs

from tests.plan.facts import TREE, file, names, pass_facts, pass_of, plan_of, result_of, reused, runs, skipped
from truegreen.ledger.passes import CommandPass, GatePass, LastRun
from truegreen.model.gate import Basis, Decision, GatePlan, GateResult
from truegreen.model.plan import Action
from truegreen.model.trace import RoundTrace, Trace
from truegreen.model.verdict import Verdict
from truegreen.plan.update import (
    Gains,
    LedgerUpdate,
    Losses,
    command_gains,
    command_losses,
    files_gains,
    files_losses,
    reused_command_gains,
)

PASS, FAIL, INCOMPLETE = Verdict.PASS, Verdict.FAIL, Verdict.INCOMPLETE
COMMAND = GatePlan(command=Decision(action=Action.RUN, reasons=(), basis=Basis.OBSERVED))


def update(plan, result, reuses=True, **facts):
    """Every clean pass is earned."""

    def earn(ended):
        return [pass_of(one.test.file) for one in ended.clean_passes]

    known = pass_facts(**facts)
    losses = files_losses(plan, result, known) if result else Losses()
    return LedgerUpdate(losses, files_gains(plan, result, known, earn, reuses=reuses))


def gains(update):
    """The files with a new pass, those in the summary, and whether the gate has a pass."""
    found = update.gains
    summary = found.summary and names(test for test, _, _ in found.summary.tests)
    return names(one.test for one in found.file_passes), summary, found.gate_pass is not None


@pytest.mark.parametrize(
    ("basis", "expected"),
    [
        (Basis.OBSERVED, ("a", "ab", True)),
        (Basis.NAMED_BASE, ("a", "ab", False)),
        (Basis.LATER_STAGE, ("a", "ab", False)),
        (Basis.SAVED_PLAN, ("a", None, False)),
        (Basis.OTHER_SHARD, ("a", None, False)),
        (Basis.FILTER, ("", None, False)),
    ],
)
def test_one_skipped_file_limits_what_a_green_gate_stores(basis, expected):
    assert gains(update(plan_of(runs("a"), reused("b"), skipped("c", basis)), result_of(PASS, a=PASS))) == expected


def test_a_gate_that_reuses_nothing_or_is_filtered_stores_only_its_history():
    result = result_of(PASS, a=PASS)
    for found in (update(plan_of(runs("a")), result, False), update(plan_of(runs("a"), is_filtered=True), result)):
        assert gains(found) == ("", None, False) and names(found.losses.file_runs) == "a"


def test_what_a_saved_plan_reuses_is_in_no_summary():
    found = update(plan_of(runs("a"), reused("b", Basis.SAVED_PLAN)), result_of(PASS, a=PASS))
    assert names(test for test, _, _ in found.gains.partial_summary.tests) == "a"


def test_a_failure_takes_back_its_files_passes_and_the_gates():
    result = result_of(FAIL, a=PASS, b=FAIL, c="flaky")
    found = update(plan_of(runs("a"), runs("b"), runs("c")), result, would_be_reused=lambda: [file("a"), file("b")])
    assert (names(found.losses.doubted), names(found.losses.disproved), found.losses.gate_pass) == ("bc", "b", True)
    assert gains(found) == ("a", None, False)
    assert names(test for test, run in found.losses.file_runs.items() if run.failed) == "bc"


def test_a_fault_of_the_whole_run_is_held_against_every_file():
    result = structs.replace(result_of(FAIL, a=PASS), has_own_fault=True)
    found = update(plan_of(runs("a"), runs("b"), reused("c")), result)
    assert (names(found.losses.doubted), gains(found)) == ("ab", ("", None, False))


def test_a_summary_holds_only_while_what_its_skipped_files_use_is_unchanged():
    facts = {
        "holding": {file("a"): pass_of("a", "older", lent={"x": 1})},
        "latest": {file("b"): pass_of("b", "older", lent={"y": 2})},
    }
    found = update(plan_of(reused("a"), skipped("b")), None, **facts)
    assert (found.gains.summary.lent, names(one.test for one in found.gains.renewed)) == ({"x": 1, "y": 2}, "a")


def test_a_command_passes_only_by_running_to_a_pass():
    passed = GateResult(status=PASS, outputs="built", seconds=2.0)
    assert command_gains(COMMAND, passed, TREE, reuses=True) == Gains(gate_pass=GatePass("built"))
    traced = structs.replace(passed, trace=RoundTrace(whole=Trace(opened=("a",))))
    earned = command_gains(COMMAND, traced, TREE, reuses=True).command_pass
    assert earned == CommandPass(TREE, Trace(opened=("a",)), "built")
    assert command_losses(passed, lambda: [earned]) == Losses(command_run=LastRun(False, 2.0))
    assert command_gains(COMMAND, traced, TREE, reuses=False) == Gains()
    assert reused_command_gains(COMMAND, earned) == Gains()
    for status in (FAIL, INCOMPLETE, None):
        result = structs.replace(traced, status=status)
        assert command_gains(COMMAND, result, TREE, reuses=True) == Gains()
        losses = command_losses(result, lambda: [earned])
        assert losses.gate_pass == (losses.command_passes == (TREE,)) == (status is not None)


def test_nothing_is_stored_that_was_not_seen_to_pass():
    chance = random.Random(16)
    for _ in range(1000):
        makers = [runs, runs, reused, lambda name: skipped(name, chance.choice(list(Basis)))]
        plan = plan_of(runs("a"), *(chance.choice(makers)(name) for name in "bcd"))
        outcomes = {one.test.file: chance.choice([PASS] * 4 + [FAIL, INCOMPLETE, "flaky"]) for one in plan.running}
        status = chance.choice([PASS, PASS, FAIL, INCOMPLETE, None])
        found = update(plan, result_of(status, **outcomes))
        earned, summary, is_whole = gains(found)
        assert all(outcomes[name] is PASS for name in earned)
        assert set(summary or "") <= {*earned, *(one.test.file for one in plan.tests if one.action is Action.REUSE)}
        assert is_whole == (status is PASS and plan.bases == {Basis.OBSERVED})
        assert names(found.losses.doubted) == "".join(name for name in sorted(outcomes) if outcomes[name] is not PASS)
