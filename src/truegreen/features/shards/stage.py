"""Makes a check one shard of many, or has it follow a saved plan, or both."""

from collections.abc import Iterable

from msgspec import structs

from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turns
from truegreen.config.gates import CommandGate
from truegreen.context.gate import ResolvedGate
from truegreen.context.policy import all_needs
from truegreen.context.tree import TreeContext
from truegreen.features.shards.assignment import Assignment, as_guest_command
from truegreen.features.shards.following import follow_command, follow_tests, round_after_imprints
from truegreen.features.shards.saved import SavedGate, saved_gates
from truegreen.features.shards.split import by_times
from truegreen.model.gate import GatePlan, GateResult, Round
from truegreen.model.plan import Action, GateEntry, Plan
from truegreen.model.shards import Shard
from truegreen.model.verdict import Diagnostic
from truegreen.plan.roles import Lineup, Role, Wanted
from truegreen.state.codec import digest


class ShardStage(Stage):
    """It leaves alone the gates that features bring, each of which has one owner."""

    def __init__(self, context: TreeContext, saved: Plan | None) -> None:
        self._context = context
        request = context.request
        # The saved plan whose decisions count. For coverage, one only divides the work.
        self._followed: Plan | None = None
        self._saved_gates: dict[str, SavedGate] = {}
        self._terms = request.terms(context.bases.given)
        if saved and not request.coverage:
            self._followed = saved
            self._saved_gates = saved_gates(saved)
            self._terms = saved.terms or self._terms

        self._plan_id = digest(context.tree.id, self._terms)
        times = None
        if saved:
            self._plan_id = saved.plan_id
            times = saved.times
        split = digest(self._plan_id, self._terms, times)
        self._shard = structs.replace(request.shard or Shard(), split=split)

        self._assignment = Assignment(self._shard)
        if saved:
            owners = by_times(self._gates_to_divide(saved), saved.times, self._shard.count)
            self._assignment = Assignment(self._shard, owners, saved.times)

    def amend_wanted(self, wanted: Wanted) -> Wanted:
        """Take the saved plan's builds and triggered gates, so that all shards list the same.

        Which those are depends on the base, which another machine's ledger may have chosen.
        """
        if self._followed is None:
            return wanted
        planned = tuple(self._saved_gates)
        optional = set(self._context.policy.artifact_builds) - set(wanted.asked)
        builds = optional.union(wanted.builds)
        return structs.replace(
            wanted, builds=tuple(name for name in planned if name in builds), triggered=planned
        )

    def amend_lineup(self, lineup: Lineup) -> Lineup:
        """Leave to other shards the gates in which this one has no part, and does not need."""
        own = {name for name in lineup.roles if self._has_part_in(name)}
        needed: set[str] = set()
        for name in own:
            needed.update(all_needs(self._context.policy, name))
        if self._shard.leads:
            needed.update(lineup.needed_by_features)
        here = own.union(filter(self._prepares, needed))
        return structs.replace(lineup, elsewhere=frozenset(lineup.roles.keys() - here))

    def amend_plan(self, gate: ResolvedGate, role: Role, plan: GatePlan) -> GatePlan:
        """Map the plan of the whole gate to this shard's, and then follow the saved plan."""
        if gate.config.is_internal:
            return plan
        if plan.command:
            return self._amend_command(gate, role, plan)
        return self._amend_tests(gate, plan)

    def next_round(self, gate: ResolvedGate, plan: GatePlan, result: GateResult) -> Round | None:
        """Run more, if a file may affect those of other shards, or those that the plan spares."""
        whole = self._assignment.whole_gate_round(gate.name, plan, result, gate.quarantine)
        saved = self._saved_gates.get(gate.name)
        if whole or saved is None:
            return whole
        return round_after_imprints(plan, saved, result)

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """State what `merge` compares, to tell that runs divide the same work."""
        plan = structs.replace(plan, plan_id=self._plan_id, terms=self._terms)
        if self._context.request.shard:
            return structs.replace(plan, shard=self._shard)
        return plan

    def findings(self, turns: Turns) -> StageFindings:
        """With no config, a machine may lack a gate, as they depend on what is installed."""
        problems = [
            _mismatch(f"the plan has the gate {name}, which is not found on this machine")
            for name in self._saved_gates
            if name not in turns.lineup.roles
        ]
        return StageFindings(problems=problems)

    def _amend_command(self, gate: ResolvedGate, role: Role, plan: GatePlan) -> GatePlan:
        if not self._has_part_in(gate.name):
            return as_guest_command(plan)
        saved = self._saved_gates.get(gate.name)
        if saved is None:
            return plan
        return follow_command(
            plan,
            saved,
            same_key=saved.key == gate.key.value,
            needs_outputs=role.is_needed and bool(gate.config.outputs),
        )

    def _amend_tests(self, gate: ResolvedGate, plan: GatePlan) -> GatePlan:
        plan = self._assignment.divide(gate.name, plan, shares_process=gate.config.shares_process)
        saved = self._saved_gates.get(gate.name)
        if saved is None:
            return plan
        if lost := saved.tests.keys() - {decision.test for decision in plan.tests}:
            message = (
                f"the plan has the test {min(lost).file}, "
                "which the runner does not find on this machine"
            )
            return plan.blocked_by(_mismatch(message))
        history = self._context.ledger.history(gate.name)
        failed_last = {test for test, run in history.items() if run.failed}
        same_key = saved.key == gate.key.value
        return follow_tests(plan, saved, same_key=same_key, failed_last=failed_last)

    def _gates_to_divide(self, saved: Plan) -> list[GateEntry]:
        gates = [gate for gate in saved.gates if self._is_in_series(gate.name)]
        if self._context.request.coverage:
            return _with_all_running(gates, self._context.policy.layers)
        return gates

    def _is_in_series(self, name: str) -> bool:
        """Whether `--exclusive` gives the gate to the shards that this is one of."""
        gate = self._context.policy.gates.get(name)
        if gate is None:
            return False
        if self._shard.exclusive == "only":
            return gate.exclusive
        if self._shard.exclusive == "skip":
            return not gate.exclusive
        return True

    def _has_part_in(self, name: str) -> bool:
        """Files are divided, and the first shard owns the commands."""
        if not self._is_in_series(name):
            return False
        is_command = isinstance(self._context.policy.gates[name], CommandGate)
        return not is_command or self._shard.index == 1

    def _prepares(self, name: str) -> bool:
        """Whether it leaves something for gates that need it. With the network, a command may."""
        policy = self._context.policy
        gate = policy.gates[name]
        if gate.outputs:
            return True
        network = gate.network or policy.sandbox.network
        return isinstance(gate, CommandGate) and network != "none"


def _with_all_running(gates: Iterable[GateEntry], layers: tuple[str, ...]) -> list[GateEntry]:
    """The layers as a coverage run has them, which reuses nothing."""
    running = []
    for gate in gates:
        if gate.name not in layers:
            continue
        if gate.tests:
            tests = [structs.replace(test, action=Action.RUN) for test in gate.tests]
            running.append(structs.replace(gate, action=Action.RUN, tests=tests))
        else:
            running.append(structs.replace(gate, action=Action.PENDING))
    return running


def _mismatch(message: str) -> Diagnostic:
    return Diagnostic("plan-mismatch", message, "Install the same dependencies on every machine.")
