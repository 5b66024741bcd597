"""The rules that decide whether a command gate runs."""

from itertools import product
from types import SimpleNamespace

from truegreen.ledger.passes import GatePass
from truegreen.model.gate import Basis
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.commands import plan_command
from truegreen.plan.roles import Role

FACTS = ["only", "all", "link", "pass", "trigger", "input", "named", "build", "needed", "outputs"]


def plan(*holding):
    def answer(name, value):
        return lambda: value if name in holding else None

    facts = SimpleNamespace(
        has_outputs="outputs" in holding,
        base_is_named="named" in holding,
        outward_link=answer("link", "link"),
        earlier_pass=answer("pass", GatePass("built")),
        changed_input=answer("input", "a.js"),
        changed_use=lambda: None,
        changed_build=answer("build", Reason(Why.UPSTREAM)),
        why_no_pass=lambda: Reason(Why.NO_BASE),
    )
    role = Role(is_needed="needed" in holding, triggers=answer("trigger", {"t.js": "M"})())
    return plan_command(facts, role, run_all="all" in holding, is_filtered="only" in holding)


def why(*holding):
    return plan(*holding).command.reasons[0].kind


def test_each_cause_is_named():
    assert [why(), why("all", "pass"), why("link", "pass"), why("pass", "input")] == [
        "no-base",
        "all",
        "outside",
        "passed",
    ]
    assert [why("named", cause) for cause in ("trigger", "input", "build")] == ["trigger", "input", "upstream"]
    assert [why("named", "needed", "outputs"), why("named", "needed")] == ["needed", "unreached"]
    assert [why("only", "all"), why("only", "needed")] == ["filtered", "no-base"]


def test_a_command_is_left_out_only_for_a_pass_or_on_a_word_that_it_states():
    for flags in product([False, True], repeat=len(FACTS)):
        holding = {name for name, flag in zip(FACTS, flags, strict=True) if flag}
        found = plan(*holding)
        if found.action is Action.REUSE:
            assert "pass" in holding and not holding & {"all", "link"} and found.outputs == "built"
        elif found.bases == {Basis.NAMED_BASE}:
            assert "named" in holding and not holding & {"all", "link", "trigger", "input", "build"}
        elif found.bases == {Basis.FILTER}:
            assert "only" in holding and "needed" not in holding
        else:
            assert found.action is Action.RUN and found.bases == {Basis.OBSERVED}
