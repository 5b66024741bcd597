"""What became of each gate of a check, as the pipeline hands it on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from truegreen.context.gate import ResolvedGate
from truegreen.model.gate import GatePlan, GateResult
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Lineup, Role
from truegreen.plan.update import Gains, LedgerUpdate, Losses
from truegreen.project.installed.toolset import Toolset

if TYPE_CHECKING:
    from truegreen.plan.file_planner import FilePlanner


class Planner(Protocol):
    """What the pipeline needs for one kind of gate."""

    def draft(self, bare: GatePlan) -> GatePlan:
        """Add this machine's own decisions to a plan that has none."""

    def complete(self, plan: GatePlan) -> GatePlan:
        """Finish a draft that stages have amended. That may add work or block, but spares none."""

    @property
    def inputs_id(self) -> str:
        """Stands for the tree, or the part of it, under which the whole gate's pass is filed."""

    def losses(self, plan: GatePlan, result: GateResult) -> Losses:
        """What a run has disproved."""

    def gains(self, plan: GatePlan, result: GateResult | None, toolset: Toolset) -> Gains:
        """What the gate has proved, with these tools. `result` is None if nothing had to run."""


class Turn(Struct, frozen=True, kw_only=True):
    """One gate's way through the pipeline. For a gate that is only planned, it ends at `plan`."""

    inputs: GateInputs
    role: Role
    # As it was before anything ran.
    plan: GatePlan
    # None if the gate was blocked before it could be planned.
    planner: Planner | None = None
    # The same planner, if the gate has files. It knows their suite and their passes.
    files: "FilePlanner | None" = None
    # Its files, if they are those of an earlier tree. Only its run can show that they still are.
    assumed_files: Sequence[str] | None = None

    # The plan with all that further rounds added. None if nothing ran.
    last_plan: GatePlan | None = None
    result: GateResult | None = None
    update: LedgerUpdate | None = None
    # Why a stage fails the gate although it has passed.
    objections: tuple[Diagnostic, ...] = ()
    # Guesses at the cause of a failure.
    hints: tuple[Diagnostic, ...] = ()
    # The gate's log, within the run directory, if it opened a workspace.
    log: Path | None = None
    # From the start of planning to the end.
    seconds: float = 0.0

    @property
    def gate(self) -> ResolvedGate:
        """The gate whose turn it is."""
        return self.inputs.gate

    @property
    def final_plan(self) -> GatePlan:
        """The decisions on which the verdict rests."""
        return self.last_plan or self.plan

    @property
    def status(self) -> Verdict | None:
        """The gate's verdict. None if it was skipped, has yet to run, or was cancelled."""
        if self.plan.blockers:
            return Verdict.INCOMPLETE
        if self.objections:
            return Verdict.FAIL
        if self.result:
            return self.result.status
        if self.plan.action is Action.REUSE:
            return Verdict.PASS
        return None

    @property
    def blocks(self) -> bool:
        """Whether the gate has a verdict that keeps the check from passing."""
        return self.status in (Verdict.FAIL, Verdict.INCOMPLETE)

    @property
    def failed_files(self) -> list[FileResult]:
        """The results of the files that ran and did not pass, in the runner's order."""
        if self.result is None:
            return []
        results = (self.result.files.get(decision.test) for decision in self.final_plan.tests)
        return [result for result in results if result and result.status is not Verdict.PASS]

    @property
    def outputs(self) -> str | None:
        """The name of the files that it built, or that come with the pass which it reuses."""
        if self.result:
            return self.result.outputs
        if self.plan.action is Action.REUSE:
            return self.plan.outputs
        return None


class Turns(Struct, frozen=True, kw_only=True):
    """All the gates of one check, once nothing more will happen to them."""

    lineup: Lineup
    # The gates that had their turn. Any other was elsewhere, was waiting, or was cancelled first.
    taken: Mapping[str, Turn] = {}
    # For a gate that could not have its turn, the gates that it needs and that have not passed.
    waiting: Mapping[str, tuple[str, ...]] = {}

    @property
    def outputs(self) -> dict[str, str]:
        """The name of each gate's outputs, where they are at hand."""
        return {name: turn.outputs for name, turn in self.taken.items() if turn.outputs}
