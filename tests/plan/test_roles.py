"""Which gates take part in a check."""

import pytest
from msgspec import structs

from truegreen.config.gates import CommandGate
from truegreen.config.schema import Policy
from truegreen.context.request import Request
from truegreen.model.verdict import Refusal
from truegreen.plan.roles import Role, line_up, wanted_by

POLICY = Policy(
    gates={
        "build": CommandGate(run="true", stage="manual", outputs=("dist/**",)),
        "lint": CommandGate(run="true"),
        "serve": CommandGate(run="true", stage="manual", needs=("build",), browser=True),
        "e2e": CommandGate(run="true", stage="full", needs=("serve",)),
    }
)
NEEDED = Role(is_needed=True)


def lineup(changes=None, amended=None, **asked):
    request = Request(**asked)
    wanted = structs.replace(wanted_by(request, POLICY), **amended or {})
    return line_up(wanted, POLICY, lambda name: changes or {}, no_browser=request.no_browser)


def test_a_commit_takes_its_stage_and_says_what_it_leaves_to_a_full_run():
    assert (lineup().roles, lineup().left_out) == ({"lint": Role()}, ("e2e",))


def test_a_full_run_or_a_trigger_brings_a_gate_with_all_that_it_needs():
    with_needs = {"build": NEEDED, "lint": Role(), "serve": NEEDED}
    assert lineup(all=True).roles == lineup(stage="full").roles == with_needs | {"e2e": Role()}
    triggered = lineup({"a.js": "M"})
    assert (triggered.roles, triggered.left_out) == (with_needs | {"e2e": Role(triggers={"a.js": "M"})}, ())


def test_what_needs_a_browser_goes_with_the_browser():
    found = lineup({"a.js": "M"}, all=True, no_browser=True)
    assert (list(found.roles), found.left_out) == (["lint"], ())


def test_a_stage_can_settle_triggers_and_call_for_builds_and_needs():
    assert "e2e" in lineup(amended={"triggered": ("e2e",)}).roles
    assert "e2e" not in lineup({"a.js": "M"}, {"triggered": ()}).roles
    assert lineup(amended={"builds": ("build",)}).roles["build"] == NEEDED
    assert lineup(amended={"needed": ("serve",)}).needed_by_features == ("build", "serve")


def test_an_unknown_gate_is_refused_with_the_nearest_name():
    with pytest.raises(Refusal) as refusal:
        lineup(gates=("lnit",))
    assert "lint" in refusal.value.diagnostics[0].hint
