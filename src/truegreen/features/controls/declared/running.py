"""Runs controls, each on a tree that has its edits, and stores what that shows."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock

from msgspec import structs

from truegreen.check.pipeline import Pipeline
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.declared.catchers import Catchers
from truegreen.features.controls.declared.control import ResolvedControl, with_outcome
from truegreen.features.controls.declared.planning import PlannedControl
from truegreen.features.controls.declared.soundness import Soundness
from truegreen.features.controls.diffs import unified_diff
from truegreen.features.controls.edits import line_of_edit
from truegreen.features.controls.limits import lane_count, time_limit
from truegreen.features.controls.other_features import OtherFeatures
from truegreen.features.controls.reactions import outcome_of
from truegreen.features.controls.tree_runner import TreeRunner, with_logs_in
from truegreen.git.edits import with_contents
from truegreen.model.events import GateFinished, GateStarted
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import ControlEntry
from truegreen.model.verdict import Verdict
from truegreen.state.parallel import map_parallel


class ControlRunner:
    """Runs controls whose tests are known to pass without the edit. The executor has a run."""

    def __init__(
        self, context: TreeContext, executor: Executor, baseline: Baseline, features: OtherFeatures
    ) -> None:
        assert executor.run
        self._context = context
        self._executor = executor
        self._run = executor.run
        self._baseline = baseline
        self._features = features
        # Controls take turns to resolve names and to store passes, since they share caches.
        self._lock = Lock()

    def run_all(
        self, plans: Sequence[PlannedControl], on_end: Callable[[ControlEntry], None]
    ) -> None:
        """Run several at once. `on_end` is given the entry of each that is not cancelled."""
        gates: set[str] = set()
        for plan in plans:
            gates.update(plan.control.tests_by_gate)
        lanes = lane_count(self._context, gates)
        map_parallel(partial(self._take_turn, on_end), plans, lanes, self._executor.cancel)

    def _take_turn(
        self, on_end: Callable[[ControlEntry], None], plan: PlannedControl, _lane: int
    ) -> None:
        label = f"control {plan.control.name}"
        self._executor.listener(GateStarted(label))
        try:
            entry = self._run_control(plan)
        except Cancelled:
            self._executor.listener(GateFinished(label, None, 0.0))
            return
        on_end(entry)
        self._run.note_time("control", entry.seconds, entry.name)
        self._executor.listener(GateFinished(label, entry.status, entry.seconds, entry.outcome))
        if entry.status is Verdict.FAIL and not self._context.request.keep_going:
            self._executor.cancel.after_failure()

    def _run_control(self, plan: PlannedControl) -> ControlEntry:
        started = time.monotonic()
        control = plan.control
        edited = self._on_edited_tree(control)
        soundness = Soundness(self._context, edited, control, self._lock)
        timeouts = self._timeouts(control)
        catchers = Catchers(control, self._baseline, edited, soundness, timeouts, self._features)
        reactions = catchers.reactions()

        first_edit = control.config.all_edits[0]
        entry = structs.replace(
            with_outcome(plan.entry, outcome_of(control.config.expect, reactions)),
            reactions=reactions,
            tree=edited.context.tree.id,
            diff=unified_diff(control.originals, control.edited),
            path=first_edit.file,
            line=line_of_edit(first_edit, control.originals[first_edit.file]),
            seconds=round(time.monotonic() - started, 3),
        )
        if log := catchers.first_log():
            entry = structs.replace(entry, log=str(log.relative_to(self._run.path)))
        with self._lock:
            if entry.status is Verdict.PASS:
                plan.passes.store_pass(catchers.evidence, entry.seconds)
            else:
                plan.passes.store_failure(entry.seconds)
        return entry

    def _on_edited_tree(self, control: ResolvedControl) -> TreeRunner:
        context = self._context
        tree = with_contents(context.repository.store, context.tree, control.edited)
        executor = with_logs_in(self._executor, f"controls/{control.name}")
        return TreeRunner(context.for_tree(tree, Request(keep_going=True)), Pipeline(executor))

    def _timeouts(self, control: ResolvedControl) -> dict[str, float]:
        timeouts = {}
        for gate, tests in control.tests_by_gate.items():
            timeouts[gate] = control.config.timeout or time_limit(self._baseline, gate, tests)
        return timeouts
