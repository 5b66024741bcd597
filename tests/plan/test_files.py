"""The rules that decide whether a test file runs."""

from itertools import product
from types import SimpleNamespace

import pytest

from tests.plan.facts import file
from truegreen.model.gate import Basis
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.files import CaseCounts, FileRules, decide_files

TEST = file("a.test.js")
RULES = {
    "filtered": {"only": ("other.test.js",)},
    "all": {"run_all": True},
    "always": {"always": ("*.test.js",)},
    "distrusted": {"distrusted": {TEST}},
    "passed": {"passes": {TEST: CaseCounts(3, 1)}},
    "outside": {"outside": {TEST: Reason.about(Why.OUTSIDE, "link")}},
    "failed-last": {"failed_last": {TEST}},
}
# Each is named as the reason that it gives. The first that holds decides.
ORDER = ["filtered", "all", "always", "distrusted", "passed", "lent", "function", "reaches", "outside", "failed-last"]


def decide(*holding, basis=Basis.OBSERVED, asked=None, **more):
    def answer(name):
        def ask(test):
            if asked is not None:
                asked.append(name)
            return Reason.about(Why(name), "a.js") if name in holding else None

        return ask

    facts = SimpleNamespace(
        changed_installation=answer("lent"),
        changed_usage=answer("function"),
        reached_by_change=answer("reaches"),
        skip_basis=lambda: basis,
    )
    given = {key: value for name in holding for key, value in RULES.get(name, {}).items()}
    (decision,) = decide_files([TEST], FileRules(**given, **more), facts)
    return decision


def test_the_first_rule_that_holds_decides_whatever_else_holds():
    for flags in product([False, True], repeat=len(ORDER)):
        holding = [name for name, flag in zip(ORDER, flags, strict=True) if flag]
        first = holding[0] if holding else "unreached"
        action = {"filtered": Action.SKIP, "unreached": Action.SKIP, "passed": Action.REUSE}.get(first, Action.RUN)
        decision = decide(*holding)
        assert (decision.reasons[0].kind, decision.action) == (first, action), holding


@pytest.mark.parametrize("basis", [Basis.OBSERVED, Basis.NAMED_BASE, Basis.LATER_STAGE])
def test_only_what_is_skipped_rests_on_the_base(basis):
    assert decide(basis=basis).basis is basis
    assert decide("passed", basis=basis).basis is decide("reaches", basis=basis).basis is Basis.OBSERVED
    assert decide("filtered", basis=basis).basis is Basis.FILTER


def test_what_only_this_machine_can_see_is_required():
    assert [name for name in ORDER if decide(name).is_required] == ["all", "always", "distrusted", "lent", "outside"]
    assert decide("reaches", "outside").is_required


def test_a_pass_is_reused_with_its_counts_and_at_no_cost():
    asked = []
    decision = decide("passed", asked=asked)
    assert (decision.passed, decision.skipped, asked) == (3, 1, [])


def test_a_chain_ends_at_the_test_and_a_quarantine_is_noted():
    decision = decide("reaches", quarantine={TEST.file: "flaky"})
    assert (decision.reasons[0].chain, decision.quarantined) == (("a.js", "a.test.js"), "flaky")
