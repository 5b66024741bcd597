"""`truegreen coverage` as a check whose gates collect."""

from msgspec import structs

from truegreen.check.records import INTERRUPTED
from truegreen.check.turns import Turns
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import CAPTURES, RunDirectory
from truegreen.features.coverage.collecting_stage import CollectingStage
from truegreen.features.coverage.command import report_on_run
from truegreen.features.coverage.layers import chosen_layers, coverage_config, measurable_config
from truegreen.features.coverage.secret_captures import hide_in_captures
from truegreen.features.coverage.sharded import leave_for_merge
from truegreen.model.plan import RunRecord
from truegreen.plan.roles import Wanted
from truegreen.state.secrets import SECRETS


class CoverageStage(CollectingStage):
    """Runs the layers with their probes counting, and ends the run with the coverage verdict."""

    def __init__(self, context: TreeContext) -> None:
        super().__init__(coverage_config(context))
        self._context = context

    def amend_wanted(self, wanted: Wanted) -> Wanted:
        """Take only the layers, and the gates that build the artifacts."""
        config = measurable_config(self._context)
        builds = tuple(artifact.build for artifact in config.artifacts)
        asked = (*chosen_layers(self._context), *builds)
        if self._context.request.only:
            return structs.replace(wanted, asked=asked, on_trigger=())
        return structs.replace(wanted, asked=asked, on_trigger=(), builds=builds)

    def conclude(self, record: RunRecord, turns: Turns, run: RunDirectory) -> RunRecord:
        """Measure and write the report. A shard only collects, and leaves that to `merge`."""
        context = self._context
        try:
            if INTERRUPTED in record.diagnostics:
                return record
            if context.request.shard:
                leave_for_merge(context, record, turns.outputs)
                return record
            return report_on_run(context, record, turns.outputs)
        finally:
            # The captures stay in the run directory even if measuring is refused or interrupted.
            captures = run.path / CAPTURES
            if SECRETS and captures.is_dir():
                hide_in_captures(captures, context.tree)
