"""Runs chosen tests of one tree through the gate pipeline, with the builds that they need.

What the tests do here is never stored as their pass.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from truegreen.check.pipeline import Pipeline
from truegreen.check.turns import Turn
from truegreen.context.gate import ResolvedGate
from truegreen.context.policy import all_needs
from truegreen.context.tree import TreeContext
from truegreen.execute.job import job_in
from truegreen.execute.running import Executor, RoundOptions, run_round
from truegreen.features.controls.on_demand import with_imports_apart
from truegreen.model.events import Listener, ignore_event
from truegreen.model.gate import Basis, Decision, GatePlan, GateResult, TestDecision, first_round
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.command_planner import CommandPlanner
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Role
from truegreen.runners.protocol import Records

_NEEDED = Role(is_needed=True)


class MissingBuild(Exception):
    """A gate's outputs are needed and cannot be had. Without a `cause`, it has yet to run."""

    def __init__(self, gate: str, cause: str | None = None) -> None:
        super().__init__(f"the gate {gate}, which it needs, did not pass: {cause}")
        self.gate = gate
        self.cause = cause


class GateRun(Struct, frozen=True, kw_only=True):
    """One run of a gate's command, or of some of its files."""

    # None if it was cancelled.
    status: Verdict | None
    # In the order in which the files were given.
    files: Mapping[TestFile, FileResult]
    diagnostics: Sequence[Diagnostic]
    # What went wrong that is no one file's doing.
    problem: str | None
    log: Path


class TreeRunner:
    """Runs gates on the tree of one context, edited or not. It is for one thread at a time.

    `outputs` names the builds that are at hand. Others are made when they are needed, if the
    executor has a run. `stores_builds` is for the user's own tree only.
    """

    def __init__(
        self,
        context: TreeContext,
        pipeline: Pipeline,
        outputs: Mapping[str, str] | None = None,
        *,
        stores_builds: bool = False,
    ) -> None:
        self.context = context
        # A failure that was meant is no news, so the user is shown no progress.
        self.executor = structs.replace(pipeline.executor, listener=ignore_event)
        self._pipeline = Pipeline(self.executor, pipeline.stages)
        self._outputs = dict(outputs or {})
        self._stores_builds = stores_builds
        self._missing: dict[str, MissingBuild] = {}

    def logging_in(self, folder: str) -> "TreeRunner":
        """A runner for the same tree and builds, whose logs go into a folder of their own."""
        pipeline = Pipeline(with_logs_in(self.executor, folder))
        return TreeRunner(self.context, pipeline, self._outputs)

    def resolve(self, name: str) -> ResolvedGate:
        """The gate, with the outputs that it needs. Raises `MissingBuild`.

        A gate that is needed but leaves no outputs has no part in a result, and is not run.
        """
        policy = self.context.policy
        upstream = {}
        for needed in all_needs(policy, name):
            if policy.gates[needed].outputs:
                upstream[needed] = self._outputs_of(needed)
        return self._pipeline.resolve(self.context, name, policy.gates[name], upstream)

    def plan(self, name: str) -> Turn:
        """What a check would do with the gate. Raises `MissingBuild`."""
        return self._pipeline.plan(self.resolve(name), _NEEDED)

    def run(
        self,
        name: str,
        tests: Sequence[TestFile],
        *,
        records: Records = "none",
        timeout: float | None = None,
        listener: Listener = ignore_event,
    ) -> GateRun:
        """Run these files in this order, or with none, the gate's command.

        Raises `MissingBuild` and `Cancelled`.
        """
        executor = structs.replace(self.executor, listener=listener)
        options = RoundOptions(is_sample=bool(tests), records=records, timeout=timeout)
        with executor.lease(self.resolve(name)) as lease:
            # The checkout comes first, so that `listener` hears of a start only after it.
            workspace = lease.open()
            job = job_in(workspace)
            result = run_round(executor, lease, first_round(_running(tests)), GateResult(), options)
            files = {}
            for test in tests:
                if test in result.files:
                    files[test] = with_imports_apart(job, result.files[test])
        problem = None
        if result.has_own_fault:
            problem = _last_problem(result)
        return GateRun(
            status=result.status,
            files=files,
            diagnostics=result.diagnostics,
            problem=problem,
            log=workspace.log,
        )

    def _outputs_of(self, name: str) -> str:
        """Each build is tried only once."""
        if name in self._missing:
            raise self._missing[name]
        if name not in self._outputs:
            try:
                self._outputs[name] = self._build(name)
            except MissingBuild as error:
                self._missing[name] = error
                raise
        return self._outputs[name]

    def _build(self, name: str) -> str:
        inputs = GateInputs(self.resolve(name))
        planner = CommandPlanner(inputs, _NEEDED)
        if not self.context.request.all and not self.context.outward_links:
            earlier = planner.earlier_pass()
            if earlier and earlier.outputs:
                return earlier.outputs
        if self.executor.run is None:
            raise MissingBuild(name)

        result = self._run_build(
            Turn(inputs=inputs, role=_NEEDED, plan=_running(()), planner=planner)
        )
        if result is None or result.status is None:
            raise MissingBuild(name)
        if result.status is not Verdict.PASS or not result.outputs:
            raise MissingBuild(name, _last_problem(result))
        return result.outputs

    def _run_build(self, turn: Turn) -> GateResult | None:
        with self.executor.lease(turn.gate) as lease:
            if self._stores_builds:
                return self._pipeline.carry_out(turn, lease).result
            only_round = first_round(turn.plan)
            return run_round(self.executor, lease, only_round, GateResult(), RoundOptions())


def with_logs_in(executor: Executor, folder: str) -> Executor:
    """The same executor, with its logs in a folder of their own."""
    if executor.run is None:
        return executor
    return structs.replace(executor, run=executor.run.within(folder))


def _running(tests: Sequence[TestFile]) -> GatePlan:
    """The plan that runs just these files, or with none, the command."""
    reasons = (Reason(Why.NEEDED),)
    if not tests:
        return GatePlan(command=Decision(action=Action.RUN, reasons=reasons, basis=Basis.OBSERVED))
    decisions = [
        TestDecision(test=test, action=Action.RUN, reasons=reasons, basis=Basis.OBSERVED)
        for test in tests
    ]
    return GatePlan(tests=tuple(decisions))


def _last_problem(result: GateResult) -> str:
    if not result.diagnostics:
        return "it did not finish"
    return result.diagnostics[-1].message
