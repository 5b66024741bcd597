"""The files that run for the sake of others: for a threshold, as witnesses, and as company."""

import random

from tests.plan.facts import (
    file,
    load_facts,
    names,
    pass_of,
    plan_of,
    result_of,
    reused,
    running,
    runs,
    skipped,
    suite_facts,
)
from truegreen.model.gate import Basis
from truegreen.model.plan import Why
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.model.verdict import Verdict
from truegreen.plan.company import Company
from truegreen.plan.widening import let_through, next_round, widen

PASS = Verdict.PASS
LOAD = ModuleLoad("m.js", "")
LOADS_IT = Usage(modules={"m.js": ()})
WRITES, READS = Usage(written=("out",)), Usage(read=("out",))
HAS_MET = Usage(read=("out",), follows={"w": "all"})


def test_a_threshold_runs_every_file_unless_nothing_runs_and_it_is_known_to_be_met():
    due = suite_facts(answers_for_threshold=True, known_seconds=lambda: {file("b"): 2.0})
    met = suite_facts(answers_for_threshold=True, threshold_is_known_met=lambda: True)
    widened = widen(plan_of(runs("a"), reused("b")), due)
    assert (running(widened), widened.tests[1].reasons[0].detail) == ("ab", "2.0 s of tests")
    assert running(widen(plan_of(runs("a"), reused("b")), met)) == "ab"
    assert running(widen(plan_of(reused("a"), reused("b")), due)) == "ab"
    assert running(widen(plan_of(reused("a"), reused("b")), met)) == ""


def test_a_threshold_is_left_to_a_full_run_or_to_the_shard_that_has_the_files():
    due = suite_facts(answers_for_threshold=True)
    assert running(widen(plan_of(runs("a"), skipped("b", Basis.LATER_STAGE)), due)) == "a"
    assert running(widen(plan_of(skipped("a", Basis.OTHER_SHARD)), due)) == ""


def waiting_for_load(**more):
    holding = [pass_of("a", seconds=5.0, usage=LOADS_IT), pass_of("b", seconds=1.0, usage=LOADS_IT)]
    return suite_facts(loads=load_facts({"a": [LOAD], "b": [LOAD]}, holding, **more))


def test_the_quickest_file_that_awaits_a_load_is_its_witness():
    widened = widen(plan_of(reused("a"), reused("b")), waiting_for_load())
    assert (running(widened), widened.tests[1].reasons[0].kind, widened.tests[0].awaits) == ("b", Why.WITNESS, {LOAD})
    assert running(widen(plan_of(reused("a"), reused("b", quarantined="flaky")), waiting_for_load())) == "a"


def test_a_load_that_was_promised_and_did_not_come_runs_those_who_waited():
    facts = waiting_for_load(will_prove="c")
    plan = widen(plan_of(reused("a"), reused("b"), runs("c")), facts)
    assert running(plan) == "c"
    assert next_round(plan, result_of(PASS, {"c": LOADS_IT}, c=PASS), facts) is None
    following = next_round(plan, result_of(PASS, {"c": Usage()}, c=PASS), facts)
    assert (names(one.test for one in following.tests), running(following.plan)) == ("ab", "abc")


def test_a_reader_brings_its_writer_and_runs_itself_until_it_has_met_it():
    assert running(widen(plan_of(reused("w"), runs("r")), suite_facts({"w": WRITES, "r": HAS_MET}))) == "rw"
    assert running(widen(plan_of(reused("w"), reused("r")), suite_facts({"w": WRITES, "r": HAS_MET}))) == ""
    assert running(widen(plan_of(reused("w"), reused("r")), suite_facts({"w": WRITES, "r": READS}))) == "rw"


def test_a_new_write_calls_for_a_second_round_and_the_last_round_runs_everyone():
    plan, facts = plan_of(runs("w"), reused("r"), reused("z")), suite_facts({"r": READS, "z": Usage()})
    rounds = [next_round(plan, result_of(PASS, {"w": WRITES}, rounds=n, w=PASS), facts) for n in (1, 2, 3)]
    assert [found and names(one.test for one in found.tests) for found in rounds] == ["rw", "rwz", None]
    assert rounds[0].plan.tests[0] == plan.tests[0]


def test_in_a_shared_process_a_file_of_unknown_usage_runs_with_any_other():
    plan = plan_of(runs("a"), skipped("b", Basis.NAMED_BASE), skipped("c", Basis.FILTER))
    assert running(widen(plan, suite_facts())) == "a"
    assert running(widen(plan, suite_facts(shares_process=True))) == "ab"
    idle = plan_of(reused("a"), skipped("b"))
    assert running(widen(idle, suite_facts({"a": Usage()}, shares_process=True))) == ""
    assert running(widen(idle, suite_facts({"a": Usage()}, shares_process=True, lost_module=lambda: True))) == "b"


def test_passes_without_a_case_prove_nothing():
    assert running(widen(plan_of(reused("a", passed=0), reused("b", passed=0)), suite_facts())) == "ab"
    assert running(widen(plan_of(reused("a", passed=0), reused("b")), suite_facts())) == ""


def test_a_failure_was_missed_only_if_nothing_would_have_run_the_file_after_all():
    facts = suite_facts({"r": READS}, loads=load_facts({"a": [LOAD]}))
    plan = plan_of(runs("a"), runs("m"), runs("w"), runs("r"))
    result = result_of(Verdict.FAIL, {"w": WRITES}, w=PASS)
    assert names(let_through([file("a"), file("m"), file("r")], plan, result, facts)) == "m"


def test_widening_only_adds_and_all_that_runs_is_observed():
    chance = random.Random(16)
    for _ in range(400):
        makers = [runs, reused, lambda name: skipped(name, chance.choice(list(Basis)))]
        plan = plan_of(*(chance.choice(makers)(name) for name in "abrwz"))
        usages = {name: chance.choice([Usage(), WRITES, READS, Usage(leaves="later")]) for name in "abrw"}
        flags = {name: chance.random() < 0.4 for name in ("shares_process", "answers_for_threshold")}
        widened = widen(plan, suite_facts(usages, loads=waiting_for_load().loads, **flags))
        for before, after in zip(plan.tests, widened.tests, strict=True):
            assert after.runs or (after.action, after.basis) == (before.action, before.basis)
            assert not after.runs or after.basis is Basis.OBSERVED
            assert not (after.runs and before.basis is Basis.OTHER_SHARD)


def test_files_that_share_a_service_all_run_or_none_does():
    chance = random.Random(20)
    for _ in range(200):
        makers = [runs, reused, reused, lambda name: skipped(name, chance.choice(list(Basis)))]
        plan = plan_of(*(chance.choice(makers)(name) for name in "abc"))
        widened = widen(plan, suite_facts(shared_service="db"))
        ours = [one.runs for one in widened.tests if one.basis not in (Basis.FILTER, Basis.OTHER_SHARD)]
        assert set(ours) <= {bool(plan.running)}


def test_a_file_that_once_followed_another_keeps_the_runners_order():
    """The writer's latest pass is from a tree on which it wrote nothing."""
    plan = plan_of(runs("a"), runs("b"))
    chosen = {file("a"), file("b")}
    apart = {file("a"): Usage(), file("b"): Usage()}
    assert not Company(plan, apart, lambda path: False).order_matters(chosen)
    followed = apart | {file("b"): Usage(follows={"a": "all"})}
    assert Company(plan, followed, lambda path: False).order_matters(chosen)
