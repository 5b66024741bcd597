"""Runs some of the layers' tests once more, this time counting."""

from pathlib import Path

from msgspec import structs

from truegreen.check.pipeline import Pipeline
from truegreen.check.turns import Turns
from truegreen.check.whole import Check, plan_gates
from truegreen.config.coverage import Coverage
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.running import Executor
from truegreen.features.coverage.change.choosing import Batch
from truegreen.features.coverage.collecting_stage import CollectingStage
from truegreen.model.events import ignore_event
from truegreen.model.gate import Basis, Decision, GatePlan, TestDecision
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.roles import Role, Wanted

_NEEDED = Reason(Why.NEEDED)
_LOGS = "covered"


def run_sample(
    context: TreeContext, executor: Executor, config: Coverage, batch: Batch, into: Path
) -> Turns:
    """Leave each gate's captures in the folder of its name below `into`. No pass is stored."""
    assert executor.run
    request = structs.replace(context.request, coverage=True, all=False, shard=None, plan=None)
    stages = [_Sample(config, batch, into)]
    executor = structs.replace(executor, run=executor.run.within(_LOGS), listener=ignore_event)
    check = Check(context.for_tree(context.tree, request), stages)
    return plan_gates(check, Pipeline(executor, stages))


class _Sample(CollectingStage):
    def __init__(self, config: Coverage, batch: Batch, into: Path) -> None:
        super().__init__(config)
        self._batch = batch
        self._into = into

    def folder_for(self, gate: str, run: RunDirectory) -> Path:
        return self._into / gate

    def amend_wanted(self, wanted: Wanted) -> Wanted:
        return Wanted(asked=tuple(self._batch))

    def amend_plan(self, gate: ResolvedGate, role: Role, plan: GatePlan) -> GatePlan:
        if not gate.collects:
            return plan
        if plan.command:
            command = Decision(action=Action.RUN, reasons=(_NEEDED,), basis=Basis.OBSERVED)
            return structs.replace(plan, command=command)
        files = self._batch.get(gate.name, ())
        if files is None:
            return plan
        return plan.with_tests(_decided(one, runs=one.test in files) for one in plan.tests)


def _decided(decision: TestDecision, *, runs: bool) -> TestDecision:
    if runs:
        return decision.run_instead(_NEEDED)
    skipped = (Reason(Why.FILTERED),)
    return structs.replace(decision, action=Action.SKIP, reasons=skipped, basis=Basis.FILTER)
