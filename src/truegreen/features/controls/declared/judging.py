"""Takes the declared controls through planning and, if there is a run, through running."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import structs

from truegreen.check.pipeline import Pipeline
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.declared.control import tests_by_gate, without_baseline
from truegreen.features.controls.declared.planning import (
    ControlPlanner,
    PlannedControl,
    Setting,
    doubt_about_baseline,
)
from truegreen.features.controls.declared.targets import GateTarget
from truegreen.features.controls.edits import regular_files
from truegreen.features.controls.other_features import OtherFeatures
from truegreen.features.controls.tree_runner import TreeRunner, with_logs_in
from truegreen.model.gate import Basis
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action, ControlEntry, Reason, Why
from truegreen.plan.trust import Storable, may_store


class DeclaredControls:
    """Some controls of the config, with what has become of each. That survives an interrupt."""

    def __init__(self, context: TreeContext, names: Iterable[str], features: OtherFeatures) -> None:
        # To a control, a guard is a gate like any other.
        gates = {**context.policy.gates, **features.guard_gates}
        self._context = structs.replace(
            context, policy=structs.replace(context.policy, gates=gates)
        )
        self._features = features
        self._planned = {name: _first_entry(context, name) for name in names}
        self._ended: dict[str, ControlEntry] = {}
        # What the decisions rest on.
        self.bases: list[Basis] = []

    def planned_entries(self) -> list[ControlEntry]:
        """The controls as they were planned."""
        return list(self._planned.values())

    def final_entries(self) -> list[ControlEntry]:
        """The controls as they ended."""
        return list((self._planned | self._ended).values())

    def judge(self, executor: Executor, setting: Setting) -> None:
        """Plan the controls, and run those that must run if the executor has a run."""
        if not self._context.request.leads or executor.cancel.is_set():
            return
        started = time.monotonic()
        baseline = self._new_baseline(executor, setting)
        with suppress(Cancelled):
            plans = self._plan(baseline, setting)
            if executor.run is None:
                return
            baseline_started = time.monotonic()
            waiting = self._confirm_baseline(plans, baseline, setting)
            executor.run.note_time("baseline", time.monotonic() - baseline_started)
            if waiting:
                self._run(waiting, baseline, executor)
            executor.run.note_time("controls", time.monotonic() - started)

    def _new_baseline(self, executor: Executor, setting: Setting) -> Baseline:
        # In a check, `--all` has just made the gates run, so their passes are new.
        request = Request(all=self._context.request.all and setting.is_alone, keep_going=True)
        runner = TreeRunner(
            self._context.for_tree(self._context.tree, request),
            Pipeline(with_logs_in(executor, "baseline"), self._features.stages),
            setting.outputs,
            stores_builds=True,
        )
        return Baseline(runner, setting.checked.values())

    def _plan(self, baseline: Baseline, setting: Setting) -> list[PlannedControl]:
        paths: list[str] = []
        for name in self._planned:
            paths.extend(edit.file for edit in self._context.policy.controls[name].all_edits)
        originals = regular_files(self._context.tree, paths)
        planner = ControlPlanner(self._context, baseline, setting, originals, self._features.shared)

        plans = []
        for entry in self.planned_entries():
            planned = planner.plan(entry)
            if isinstance(planned, ControlEntry):
                self._planned[entry.name] = planned
                continue
            self._planned[entry.name] = planned.entry
            self.bases.append(planned.decision.basis)
            plans.append(planned)
        return plans

    def _confirm_baseline(
        self, plans: Sequence[PlannedControl], baseline: Baseline, setting: Setting
    ) -> list[PlannedControl]:
        """See that the unedited tests pass, and return the controls that are left to run."""
        targets: list[GateTarget] = []
        for plan in plans:
            if _needs_baseline_run(plan, setting):
                targets.extend(plan.control.gate_targets)
        baseline.run_unseen(tests_by_gate(targets))

        waiting = []
        for plan in plans:
            doubt = _doubt(plan, baseline)
            if baseline.runner.executor.cancel.is_set():
                raise Cancelled
            if doubt:
                self._note_end(without_baseline(plan.entry, doubt))
                continue
            if setting.is_alone:
                plan.passes.store_baseline_passed()
            if plan.decision.runs:
                waiting.append(plan)
            elif may_store([plan.decision.basis]) is Storable.WHOLE_PASS:
                plan.passes.store_holds_here()
        return waiting

    def _run(self, plans: Sequence[PlannedControl], baseline: Baseline, executor: Executor) -> None:
        # A check in which no control runs does not wait for the parsers that this loads.
        from truegreen.features.controls.declared.running import ControlRunner

        runner = ControlRunner(self._context, executor, baseline, self._features)
        runner.run_all(plans, self._note_end)

    def _note_end(self, entry: ControlEntry) -> None:
        self._ended[entry.name] = entry


def _first_entry(context: TreeContext, name: str) -> ControlEntry:
    expect = context.policy.controls[name].expect
    if not context.request.leads:
        reasons = (Reason(Why.ELSEWHERE),)
        return ControlEntry(name=name, action=Action.SKIP, reasons=reasons, expect=expect)
    reasons = (Reason(Why.WAITING, detail="its tests"),)
    return ControlEntry(name=name, action=Action.PENDING, reasons=reasons, expect=expect)


def _needs_baseline_run(plan: PlannedControl, setting: Setting) -> bool:
    """In a check, the gates answer for the unedited tests of a reused control. Alone, none does."""
    if plan.decision.runs:
        return True
    return setting.is_alone and not plan.passes.baseline_passed_here()


def _doubt(plan: PlannedControl, baseline: Baseline) -> str | None:
    if doubt := doubt_about_baseline(baseline, plan.control):
        return doubt
    if not plan.decision.runs:
        return None
    for gate, tests in plan.control.tests_by_gate.items():
        if doubt := baseline.doubt_apart(gate, tests):
            return doubt
    return None
