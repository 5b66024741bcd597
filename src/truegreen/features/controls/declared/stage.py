"""The declared controls as a stage of a check."""

from msgspec import structs

from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turns
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.controls.declared.judging import DeclaredControls
from truegreen.features.controls.declared.planning import Setting
from truegreen.features.controls.other_features import OtherFeatures
from truegreen.model.plan import Plan


class ControlsStage(Stage):
    """Judges the controls after the gates, which have shown that the unedited tests pass."""

    def __init__(self, context: TreeContext, features: OtherFeatures) -> None:
        self._controls = DeclaredControls(context, context.policy.controls, features)

    def after_gates(self, turns: Turns, executor: Executor) -> None:
        """Plan and run the controls whose tests are in this check."""
        gates = [*turns.lineup.roles, *turns.lineup.internal]
        setting = Setting(gates=gates, checked=turns.taken, outputs=turns.outputs)
        self._controls.judge(executor, setting)

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """List the controls as they were planned."""
        return structs.replace(plan, controls=self._controls.planned_entries())

    def describe_result(self, done: Plan, turns: Turns) -> Plan:
        """List the controls as they ended."""
        return structs.replace(done, controls=self._controls.final_entries())

    def findings(self, turns: Turns) -> StageFindings:
        """A control that was skipped on the user's word keeps the tree from becoming a base."""
        return StageFindings(bases=self._controls.bases)
