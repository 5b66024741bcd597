"""How many edited trees may run at once, and for how long."""

from collections.abc import Collection

from truegreen.context.tree import TreeContext
from truegreen.features.controls.baseline import Baseline
from truegreen.model.suite import TestFile
from truegreen.state.machine import usable_cores

_SPARE_SECONDS = 120
_SLOWDOWN = 10


def lane_count(context: TreeContext, gates: Collection[str]) -> int:
    """How many copies of these gates may run at once.

    Outside a sandbox, or with a network, one could fail on another's port or data.
    """
    if context.request.serial:
        return 1
    for name in gates:
        gate = context.policy.gates[name]
        network = gate.network or context.policy.sandbox.network
        if network != "none" or not context.sandboxes.engine_for(gate).is_isolated:
            return 1
    return usable_cores()


def time_limit(baseline: Baseline, gate: str, tests: Collection[TestFile]) -> float:
    """The timeout for these files on an edited tree.

    An edit may make a test loop for ever, which should not take all of the gate's own timeout.
    """
    own_timeout = baseline.runner.context.policy.gates[gate].timeout
    if not tests:
        return own_timeout
    usual = baseline.seconds(gate, tests)
    if usual is None:
        return own_timeout
    return min(own_timeout, round(_SPARE_SECONDS + _SLOWDOWN * usual))
