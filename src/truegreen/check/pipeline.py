"""The one way that a gate takes: key, plan, result, and what is stored.

The gates of the config, those that a feature brings, and those on an edited tree all go through it.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from msgspec import Struct, structs

from truegreen.check.on_demand import (
    assumed_suite,
    bears_assumption,
    file_planner,
    hints_after_failure,
    keep_confirmed,
    list_files,
)
from truegreen.check.rounds import run_rounds
from truegreen.check.stage import Stage
from truegreen.check.storing import store_gains, store_losses
from truegreen.check.turns import Turn
from truegreen.config.gates import CommandGate, Gate, TestGate
from truegreen.context.gate import ResolvedGate, resolve_gate
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.running import Executor
from truegreen.execute.workspace import Workspace, WorkspaceLease
from truegreen.model.events import GateFinished
from truegreen.model.plan import Action
from truegreen.model.suite import Project, Suite
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.blockers import bare_plan
from truegreen.plan.command_planner import CommandPlanner
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Role
from truegreen.plan.update import Gains, LedgerUpdate, Losses
from truegreen.runners.protocol import NoListing, WronglyAssumed


class Pipeline(Struct, frozen=True):
    """Takes gates from their settings to their verdicts. Threads may share it."""

    executor: Executor
    stages: Sequence[Stage] = ()

    def resolve(
        self, context: TreeContext, name: str, config: Gate, upstream: Mapping[str, str]
    ) -> ResolvedGate:
        """The gate with its key. `upstream` names the outputs of the gates that it needs."""
        logs = None
        if self.executor.run:
            logs = self.executor.run.path
        return resolve_gate(context, name, config, upstream, logs=logs, cancel=self.executor.cancel)

    def list_files(self, gate: ResolvedGate) -> Suite:
        """Only say which files a test gate or an `each` gate has. Raises `NoListing`."""
        with self.executor.lease(gate) as lease:
            return list_files(GateInputs(gate), lease)

    def plan(self, gate: ResolvedGate, role: Role) -> Turn:
        """Only plan the gate. That runs no test and stores no pass."""
        with self.executor.lease(gate) as lease:
            return self._plan(lease, role)

    def take_turn(self, gate: ResolvedGate, role: Role, started: float) -> Turn | None:
        """Plan the gate, and if there is a run, run it and store what it proves.

        `started` is when its turn began. Returns None if the check was cancelled during planning.
        """
        with ExitStack() as stack:
            executor = self.executor
            for stage in self.stages:
                executor = stack.enter_context(stage.around_turn(gate, executor))
            return Pipeline(executor, self.stages)._take_turn(gate, role, started)

    def _take_turn(self, gate: ResolvedGate, role: Role, started: float) -> Turn | None:
        run = self.executor.run
        with self.executor.lease(gate) as lease:
            turn = self._plan(lease, role, may_assume=run is not None)
            if self.executor.cancel.is_set():
                return None
            if run is None:
                return turn
            run.note_time("plan", time.monotonic() - started, gate.name)
            try:
                turn = self.carry_out(turn, lease)
            except WronglyAssumed:
                lease.close()
                turn = self.carry_out(self._plan(lease, role), lease)
            turn = structs.replace(turn, objections=self._objections(turn))
            if turn.status is Verdict.FAIL and not gate.context.request.keep_going:
                self.executor.cancel.after_failure()
            if lease.current:
                turn = _with_evidence(turn, lease.current, run)
            turn = structs.replace(turn, seconds=round(time.monotonic() - started, 3))
            self._announce(turn, run)
            return turn

    def carry_out(self, turn: Turn, lease: WorkspaceLease) -> Turn:
        """Run what a planned gate has chosen, and store what it proves."""
        if turn.planner is None or turn.plan.blockers:
            return turn
        if turn.plan.has_work:
            rounds = run_rounds(turn, lease, self.executor, self.stages)
            turn = structs.replace(turn, last_plan=rounds.plan, result=rounds.result)
            if rounds.was_abandoned:
                return turn
            if turn.files and rounds.result.listing_trace and turn.status is Verdict.PASS:
                keep_confirmed(turn.inputs, turn.files.suite, rounds.result.listing_trace)
        return structs.replace(turn, update=_store(turn, lease))

    def _plan(self, lease: WorkspaceLease, role: Role, *, may_assume: bool = False) -> Turn:
        gate = lease.gate
        turn = Turn(inputs=GateInputs(gate), role=role, plan=bare_plan(gate))
        if turn.plan.blockers:
            return turn
        for stage in self.stages:
            stage.before_planning(turn.inputs, self.executor)
        if may_assume and (planned := self._plan_without_listing(turn)):
            return planned
        try:
            turn = _with_planner(turn, lease)
        except NoListing as error:
            return structs.replace(turn, plan=turn.plan.blocked_by(error.diagnostic))
        return self._with_plan(turn)

    def _plan_without_listing(self, turn: Turn) -> Turn | None:
        """The turn as planned with an earlier tree's files, if its run can confirm them."""
        if not isinstance(turn.gate.config, TestGate):
            return None
        assumed = assumed_suite(turn.inputs)
        if assumed is None:
            return None
        suite, files = assumed
        planner = file_planner(turn.inputs, turn.role, suite)
        turn = structs.replace(turn, planner=planner, files=planner, assumed_files=files)
        turn = self._with_plan(turn)
        if bears_assumption(turn.plan, needs_run=files is not None):
            return turn
        return None

    def _with_plan(self, turn: Turn) -> Turn:
        assert turn.planner
        plan = turn.planner.draft(turn.plan)
        for stage in self.stages:
            if not plan.blockers:
                plan = stage.amend_plan(turn.gate, turn.role, plan)
        if not plan.blockers:
            plan = turn.planner.complete(plan)
        return structs.replace(turn, plan=plan)

    def _objections(self, turn: Turn) -> tuple[Diagnostic, ...]:
        objections: list[Diagnostic] = []
        if turn.status is Verdict.PASS:
            for stage in self.stages:
                objections.extend(stage.objections(turn))
        return tuple(objections)

    def _announce(self, turn: Turn, run: RunDirectory) -> None:
        for stage in self.stages:
            stage.after_turn(turn, run)
        run.note_time("gate", turn.seconds, turn.gate.name)
        if turn.plan.action is Action.RUN:
            self.executor.listener(GateFinished(turn.gate.name, turn.status, turn.seconds))


def _with_planner(turn: Turn, lease: WorkspaceLease) -> Turn:
    if isinstance(turn.gate.config, CommandGate):
        return structs.replace(turn, planner=CommandPlanner(turn.inputs, turn.role))
    planner = file_planner(turn.inputs, turn.role, list_files(turn.inputs, lease))
    return structs.replace(turn, planner=planner, files=planner)


def _store(turn: Turn, lease: WorkspaceLease) -> LedgerUpdate:
    """Losses are stored first. An error or a kill while gains are worked out then does no harm."""
    planner = turn.planner
    assert planner
    losses = Losses()
    if turn.result:
        losses = planner.losses(turn.final_plan, turn.result)
        store_losses(turn.gate, planner.inputs_id, losses)
    toolset = turn.gate.toolset
    if lease.current:
        toolset = lease.current.toolset
    gains = planner.gains(turn.final_plan, turn.result, toolset)
    if gains != Gains():
        store_gains(turn.gate, planner.inputs_id, gains, has_run=turn.result is not None)
    return LedgerUpdate(losses, gains)


def _with_evidence(turn: Turn, workspace: Workspace, run: RunDirectory) -> Turn:
    """The turn with its log. Of a gate that blocks, also keep what it left, and guess at why."""
    turn = structs.replace(turn, log=workspace.log.relative_to(run.path))
    if not turn.blocks:
        if turn.result and any(file.attachments for file in turn.result.files.values()):
            run.keep(workspace.artifacts, "artifacts", turn.gate.name)  # A flaky test's trace.
        return turn
    if turn.gate.config.is_internal and turn.status is Verdict.FAIL:
        return turn  # A harness of ours says itself what failed.
    projects: Sequence[Project] = ()
    if turn.files:
        projects = turn.files.suite.projects
    hints = hints_after_failure(workspace, turn.failed_files, projects)
    run.keep(workspace.temp, "tmp", turn.gate.name)
    run.keep(workspace.artifacts, "artifacts", turn.gate.name)
    return structs.replace(turn, hints=tuple(hints))
