"""Chooses a check's gates, and gives each its turn once the gates that it needs have had theirs."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from threading import Semaphore

from truegreen.check.on_demand import changed_test_files
from truegreen.check.pipeline import Pipeline
from truegreen.check.turns import Turn, Turns
from truegreen.config.gates import CommandGate, Gate
from truegreen.config.globs import matcher
from truegreen.context.gate import ResolvedGate, resolve_gate
from truegreen.context.policy import with_needs
from truegreen.context.tree import TreeContext
from truegreen.execute.running import new_executor
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action
from truegreen.model.suite import Suite
from truegreen.model.verdict import Verdict
from truegreen.plan.roles import Changes, Lineup, Role, line_up, wanted_by
from truegreen.runners.protocol import NoListing
from truegreen.state.machine import usable_cores
from truegreen.state.parallel import run_after_needs


def choose_gates(context: TreeContext, pipeline: Pipeline) -> Lineup:
    """The gates of a check: those that the request calls for, as the stages amend them."""
    wanted = wanted_by(context.request, context.policy)
    for stage in pipeline.stages:
        wanted = stage.amend_wanted(wanted)
    triggers = partial(_changed_triggers, context)
    lineup = line_up(wanted, context.policy, triggers, no_browser=context.request.no_browser)
    for stage in pipeline.stages:
        lineup = stage.amend_lineup(lineup)
    return lineup


class Scheduler:
    """Gives each gate its turn, on a thread of its own."""

    def __init__(self, context: TreeContext, pipeline: Pipeline, lineup: Lineup) -> None:
        self._context = context
        self._pipeline = pipeline
        self._lineup = lineup
        self._configs: dict[str, Gate] = {name: context.policy.gates[name] for name in lineup.roles}
        self._configs.update(lineup.internal)
        self._taken: dict[str, Turn] = {}
        self._waiting: dict[str, tuple[str, ...]] = {}
        # Commands and test workers each have all the cores.
        self._package_turns = Semaphore(2 * usable_cores())

    def run(self) -> None:
        """Return when all have ended. An error or an interrupt cancels the rest, and is raised."""
        needs = {name: config.needs for name, config in self._configs.items()}
        run_after_needs(needs, self._take_turn, self._pipeline.executor.cancel)

    def turns(self) -> Turns:
        """What has become of the gates, even if `run` was interrupted or never called."""
        return Turns(lineup=self._lineup, taken=dict(self._taken), waiting=dict(self._waiting))

    def _take_turn(self, name: str) -> None:
        if name in self._lineup.elsewhere:
            return
        config = self._configs[name]
        needs = with_needs(self._context.policy, config.needs)
        unmet = tuple(needed for needed in needs if not self._lets_others_start(needed))
        if unmet:
            self._waiting[name] = unmet
            return
        with self._admission(name), suppress(Cancelled):
            if not self._pipeline.executor.cancel.is_set():
                self._start(name, config, needs)

    def _admission(self, name: str) -> AbstractContextManager[object]:
        """A workspace has hundreds of gates, and each may hold a slot while it waits for cores."""
        if name in self._context.policy.packages.origins:
            return self._package_turns
        return nullcontext()

    def _start(self, name: str, config: Gate, needs: list[str]) -> None:
        started = time.monotonic()
        built = self.turns().outputs
        upstream = {needed: built[needed] for needed in needs if needed in built}
        gate = self._pipeline.resolve(self._context, name, config, upstream)
        role = self._lineup.roles.get(name, Role())
        if turn := self._pipeline.take_turn(gate, role, started):
            self._taken[name] = turn

    def _lets_others_start(self, name: str) -> bool:
        if name in self._lineup.elsewhere:
            return True
        turn = self._taken.get(name)
        if turn is None:
            return False
        if turn.status is Verdict.PASS or turn.plan.action is Action.SKIP:
            return True
        # A mere plan can go past a gate that has yet to run, unless it takes that gate's outputs.
        is_only_planned = self._pipeline.executor.run is None
        return is_only_planned and turn.plan.has_work and not turn.gate.config.outputs


def listed_files(context: TreeContext, name: str) -> tuple[ResolvedGate, Suite] | None:
    """A gate of the config with its files, apart from any run. None if its runner cannot say."""
    gate = resolve_gate(context, name, context.policy.gates[name])
    try:
        return gate, Pipeline(new_executor(None)).list_files(gate)
    except NoListing:
        return None


def _changed_triggers(context: TreeContext, name: str) -> Changes:
    """The changes that bring a `full` gate into a commit check."""
    config = context.policy.gates[name]
    if config.triggers is not None:
        is_trigger = matcher(config.triggers)
        return {path: how for path, how in context.changes.items() if is_trigger(path)}
    if isinstance(config, CommandGate) or not context.changes:
        return {}
    return changed_test_files(context, name, partial(listed_files, context))
