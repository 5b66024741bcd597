"""Has the layers of a check collect coverage."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turn, Turns
from truegreen.config.coverage import Coverage
from truegreen.context.gate import ResolvedGate
from truegreen.execute.job import GateJob
from truegreen.execute.rundir import RunDirectory
from truegreen.features.coverage.collecting import Collecting
from truegreen.model.gate import GatePlan, GateResult, Round
from truegreen.model.verdict import Diagnostic


class CollectingStage(Stage):
    """Any gate that is no layer runs as it would in a check."""

    def __init__(self, config: Coverage) -> None:
        self.config = config
        self._layers: dict[str, Collecting] = {}
        self._warnings: list[Diagnostic] = []

    def folder_for(self, gate: str, run: RunDirectory) -> Path:
        """Where a layer leaves its captures."""
        return run.captures(gate)

    def around_round(self, job: GateJob, this_round: Round) -> AbstractContextManager[GateJob]:
        """Collect from a layer."""
        gate = job.workspace.gate
        run = job.workspace.run
        if not gate.collects or run is None:
            return nullcontext(job)
        if gate.name not in self._layers:
            self._layers[gate.name] = Collecting(gate, self.config, self.folder_for(gate.name, run))
        return self._layers[gate.name].round(job, this_round)

    def starts_over(self, gate: ResolvedGate, result: GateResult) -> bool:
        """A layer that has failed on marked sources runs again without marks."""
        return gate.name in self._layers and self._layers[gate.name].starts_over(result)

    def next_round(self, gate: ResolvedGate, plan: GatePlan, result: GateResult) -> Round | None:
        """So do the files that may have seen a mark."""
        if gate.name not in self._layers:
            return None
        return self._layers[gate.name].next_round(plan)

    def after_turn(self, turn: Turn, run: RunDirectory) -> None:
        """Take note of a layer that has passed only without marks."""
        layer = self._layers.get(turn.gate.name)
        if layer and not turn.blocks and (warning := layer.warning()):
            self._warnings.append(warning)

    def findings(self, turns: Turns) -> StageFindings:
        """The warnings about marks."""
        return StageFindings(warnings=self._warnings)
