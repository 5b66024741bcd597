"""A gate's plan is mapped to a shard's, and to one that follows a saved plan, with no I/O."""

import pytest
from msgspec import structs

from truegreen.features.shards.assignment import Assignment
from truegreen.features.shards.following import follow_command, follow_tests, round_after_imprints
from truegreen.features.shards.saved import SavedGate, SavedTest
from truegreen.model import gate, suite
from truegreen.model.cases import CaseUsage
from truegreen.model.gate import Basis, Decision, GatePlan, GateResult
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.shards import Shard, Timing
from truegreen.model.usage import Usage
from truegreen.model.verdict import Verdict
from truegreen.plan.trust import Storable, may_store

RUN, REUSE, SKIP = Action.RUN, Action.REUSE, Action.SKIP
FILES = [suite.TestFile(f"t{number}.js") for number in range(12)]
FIRST = FILES[0]
BECAUSE = (Reason(Why.NO_BASE),)
WHOLE = GatePlan(
    tests=tuple(gate.TestDecision(test=test, action=RUN, reasons=BECAUSE, basis=Basis.OBSERVED) for test in FILES)
)


def parts(plan=WHOLE, times=(), shares_process=False):
    shards = [Assignment(Shard(index, 3), times=times) for index in (1, 2, 3)]
    return [shard.divide("unit", plan, shares_process=shares_process) for shard in shards]


def owned(plan):
    return [one.test for one in plan.tests if one.basis is not Basis.OTHER_SHARD and not one.is_guest]


def test_every_shard_lists_every_file_and_exactly_one_owns_it():
    assert sorted(test for part in parts() for test in owned(part)) == sorted(FILES)
    for part in parts():
        assert [one.test for one in part.tests] == FILES
        assert may_store(part.bases) is Storable.FILE_PASSES


def test_the_first_shard_takes_a_gate_that_cannot_be_divided():
    assert list(map(owned, parts(structs.replace(WHOLE, is_indivisible=True)))) == [FILES, [], []]
    assert list(map(owned, parts(shares_process=True))) == [FILES, [], []]
    assert all(map(owned, parts(times=[Timing("unit", FIRST.file, "", 1)], shares_process=True)))


def test_a_file_that_is_known_to_affect_others_runs_on_every_shard():
    decisions = [part.tests[0] for part in parts(times=[Timing("unit", FIRST.file, "", 1, True)])]
    assert [(one.runs, one.is_guest) for one in decisions] == [(True, False), (True, True), (True, True)]


def test_a_shard_that_finds_a_new_such_file_runs_all_but_the_quarantined():
    shard, part = Assignment(Shard(1, 3)), parts()[0]
    quarantined = next(test for test in FILES if test not in owned(part))
    assert shard.whole_gate_round("unit", part, GateResult(), ()) is None
    result = GateResult(affects_others={owned(part)[0]: True})
    again = shard.whole_gate_round("unit", part, result, [quarantined.file])
    assert {one.test for one in again.tests} == set(FILES) - {quarantined}
    assert owned(again.plan) == owned(part)
    assert shard.whole_gate_round("unit", again.plan, result, [quarantined.file]) is None


@pytest.mark.parametrize(
    ("own", "theirs", "how", "action", "basis"),
    [
        (RUN, REUSE, "", REUSE, Basis.SAVED_PLAN),
        (RUN, SKIP, "", SKIP, Basis.SAVED_PLAN),
        (RUN, REUSE, "required", RUN, Basis.OBSERVED),
        (RUN, REUSE, "failed", RUN, Basis.OBSERVED),
        (RUN, SKIP, "other key", RUN, Basis.OBSERVED),
        (RUN, SKIP, "other key, later stage", SKIP, Basis.SAVED_PLAN),
        (REUSE, REUSE, "", REUSE, Basis.OBSERVED),
        (REUSE, REUSE, "other key", RUN, Basis.OBSERVED),
        (REUSE, RUN, "", RUN, Basis.OBSERVED),
        (SKIP, Action.PENDING, "", RUN, Basis.OBSERVED),
    ],
)
def test_a_file_follows_a_saved_plan(own, theirs, how, action, basis):
    decision = gate.TestDecision(
        test=FIRST, action=own, reasons=BECAUSE, basis=Basis.OBSERVED, is_required=how == "required"
    )
    saved = SavedTest(action=theirs, reasons=BECAUSE, is_left_to_full_run="later stage" in how)
    [followed] = follow_tests(
        GatePlan(tests=(decision,)),
        SavedGate(key="key", action=RUN, tests={FIRST: saved}),
        same_key="other key" not in how,
        failed_last=[FIRST] if how == "failed" else [],
    ).tests
    assert (followed.action, followed.basis) == (action, basis)


def test_a_saved_plan_brings_back_no_file_of_another_shard():
    part = parts()[1]
    saved = SavedGate(key="key", action=RUN, tests=dict.fromkeys(FILES, SavedTest(action=RUN, reasons=BECAUSE)))
    assert follow_tests(part, saved, same_key=True, failed_last=()) == part


@pytest.mark.parametrize(
    ("own", "theirs", "how", "action", "basis"),
    [
        (RUN, REUSE, "", REUSE, Basis.SAVED_PLAN),
        (RUN, REUSE, "required", RUN, Basis.OBSERVED),
        (RUN, REUSE, "outputs", RUN, Basis.OBSERVED),
        (RUN, SKIP, "other key", RUN, Basis.OBSERVED),
        (REUSE, REUSE, "other key", RUN, Basis.OBSERVED),
        (REUSE, RUN, "", RUN, Basis.OBSERVED),
        (REUSE, Action.PENDING, "", REUSE, Basis.OBSERVED),
    ],
)
def test_a_command_follows_a_saved_plan(own, theirs, how, action, basis):
    plan = GatePlan(command=Decision(action=own, reasons=BECAUSE, basis=Basis.OBSERVED, is_required=how == "required"))
    saved = SavedGate(key="key", action=theirs, reasons=BECAUSE)
    followed = follow_command(plan, saved, same_key=how != "other key", needs_outputs=how == "outputs").command
    assert (followed.action, followed.basis) == (action, basis)


def test_what_a_saved_plan_spares_runs_once_an_imprint_may_have_changed():
    def next_round(*, only_precedes, imprint):
        tests = dict.fromkeys(FILES, SavedTest(action=REUSE, reasons=BECAUSE))
        tests[FIRST] = SavedTest(action=RUN, reasons=BECAUSE, only_precedes=only_precedes)
        saved = SavedGate(key="", action=RUN, tests=tests)
        usage = Usage(leaves="later", cases=(CaseUsage("a", True, True, {}, imprint=imprint),))
        result = GateResult(files={FIRST: FileResult(FIRST, Verdict.PASS, usage=usage)})
        again = round_after_imprints(follow_tests(WHOLE, saved, same_key=True, failed_last=()), saved, result)
        assert again is None or round_after_imprints(again.plan, saved, result) is None
        return again and [one.test for one in again.tests]

    assert next_round(only_precedes=False, imprint="1") == FILES
    assert next_round(only_precedes=True, imprint="1") is None
    assert next_round(only_precedes=False, imprint=None) is None
