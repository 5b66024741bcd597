"""Joins a check to the shared ledger."""

from collections.abc import Collection, Iterable

from truegreen.check.entries import planned_entries
from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turn, Turns
from truegreen.config.ledger import SharedLedger
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.running import Executor
from truegreen.features.publish.fetching import fetcher_for
from truegreen.features.publish.on_demand import new_gatherer
from truegreen.model.plan import Action, RunRecord
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.plan.inputs import GateInputs


class SharedLedgerStage(Stage):
    """Fetches passes before each gate is planned. With `--publish` or `--shard`, gathers proofs."""

    def __init__(self, context: TreeContext, config: SharedLedger) -> None:
        self._context = context
        self._fetcher = fetcher_for(context)
        self._gatherer = None
        request = context.request
        if not request.coverage and (request.publish or request.shard):
            self._gatherer = new_gatherer(context, config)

    def before_planning(self, inputs: GateInputs, executor: Executor) -> None:
        """Bring the gate's published passes into the local ledger."""
        if self._fetcher:
            self._fetcher.fetch_passes(inputs, executor)

    def after_turn(self, turn: Turn, run: RunDirectory) -> None:
        """Gather what the gate has proved. A gate on an edited tree is not the check's."""
        if self._gatherer and turn.gate.context is self._context:
            self._gatherer.add_gate(turn)

    def known_times(self, turns: Turns) -> Iterable[Timing]:
        """The published times. They are asked for only if a gate with work has none here."""
        if self._fetcher is None:
            return ()
        working = [
            gate for gate in planned_entries(turns) if gate.action in (Action.RUN, Action.PENDING)
        ]
        if not all(self._context.ledger.times(gate.name) for gate in working):
            self._fetcher.fetch_times()
        return self._fetcher.times

    def findings(self, turns: Turns) -> StageFindings:
        """Whatever went wrong with the store is only a warning."""
        if self._fetcher is None:
            return StageFindings()
        return StageFindings(warnings=self._fetcher.warnings)

    def conclude(self, record: RunRecord, turns: Turns, run: RunDirectory) -> RunRecord:
        """Publish a check that passed, or leave a shard's part for `merge`."""
        if self._gatherer is None:
            return record
        times_elsewhere: Iterable[Timing] = ()
        if self._fetcher:
            times_elsewhere = self._fetcher.times
        return self._gatherer.hand_over(record, times_elsewhere)

    # For a feature that keeps passes under keys of its own.

    def supply_under(self, keys: Collection[str]) -> None:
        """Take what the packs that have been read for the gates hold under these keys."""
        if self._fetcher:
            self._fetcher.adopt_under(keys)

    def offer(self, name: str, key: str, inputs: str, tests: Collection[TestFile]) -> None:
        """Have what the local ledger holds under this key published with the check."""
        if self._gatherer:
            self._gatherer.add_under(name, key, inputs, tests)
