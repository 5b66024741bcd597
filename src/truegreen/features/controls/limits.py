"""How many edited trees may run at once, and for how long."""

from collections.abc import Collection

from truegreen.check.session import Session
from truegreen.features.controls.baseline import Baseline
from truegreen.model.suite import TestFile
from truegreen.state.machine import usable_cores

# An edit may make a test loop for ever, which should not take the gate's half hour.
_SPARE_SECONDS, _SLOWDOWN = 120, 10


def lanes(session: Session, gates: Collection[str]) -> int:
    """How many copies of these gates may run at once. With a network, one could fail on another's port or data."""
    for name in gates:
        gate = session.policy.gates[name]
        if (
            not session.engines.for_gate(gate).is_isolated
            or (gate.network or session.policy.sandbox.network) != "none"
        ):
            return 1
    return 1 if session.request.serial else usable_cores()


def time_limit(
    session: Session, baseline: Baseline, gate: str, tests: Collection[TestFile]
) -> float:
    seconds, own = (
        baseline.seconds(gate, tests) if tests else None,
        session.policy.gates[gate].timeout,
    )
    return own if seconds is None else min(own, round(_SPARE_SECONDS + _SLOWDOWN * seconds))
