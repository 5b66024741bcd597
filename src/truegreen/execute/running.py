"""Runs one round of a gate, its command or some of its files, and judges the gate so far."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from msgspec import Struct, structs

from truegreen.config.gates import CommandGate, Gate, TestGate
from truegreen.config.globs import literal
from truegreen.context.gate import ResolvedGate
from truegreen.execute.cancel import Cancel
from truegreen.execute.cores import Cores
from truegreen.execute.endings import Finding, Ran, judge_exit, lack_of_evidence
from truegreen.execute.inspection import (
    browser_findings,
    browser_notes,
    built_empty_folders,
    built_files,
    misconduct,
    missing_outputs,
)
from truegreen.execute.job import GateJob, job_in
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.workspace import Workspace, WorkspaceLease
from truegreen.model.events import FileFinished, GateStarted, Listener, ignore_event
from truegreen.model.gate import Basis, GatePlan, GateResult, Round, TestDecision
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action
from truegreen.model.suite import TestFile
from truegreen.model.trace import RoundTrace
from truegreen.model.usage import Usage
from truegreen.model.verdict import Diagnostic, Verdict, worst
from truegreen.runners.protocol import Records

NOTHING_TESTED = Diagnostic(
    "no-tests",
    "no test ran and passed",
    "Its tests are all skipped, filtered out or quarantined. Let at least one run.",
)


class Executor(Struct, frozen=True, kw_only=True):
    """What all the gates of one command share while they run."""

    # None for a command that only plans. It may still start a runner to list its tests.
    run: RunDirectory | None
    cancel: Cancel
    cores: Cores
    listener: Listener = ignore_event

    def lease(self, gate: ResolvedGate) -> WorkspaceLease:
        """The gate's workspace, which is not opened until it is needed."""
        return WorkspaceLease(gate, self.run, self.cancel)


def new_executor(
    run: RunDirectory | None, listener: Listener = ignore_event, *, serial: bool = False
) -> Executor:
    """An executor with all the machine's cores, or with `serial` one at a time."""
    return Executor(run=run, cancel=Cancel(), cores=Cores(serial=serial), listener=listener)


def _as_given(tests: Sequence[TestDecision], _workers: int) -> Sequence[TestDecision]:
    return tests


class RoundOptions(Struct, frozen=True, kw_only=True):
    """How to run a round."""

    # The files start in the order that the runner itself would give them.
    own_order: bool = False
    # Or else in the order that this gives, for a number of workers.
    arrange: Callable[[Sequence[TestDecision], int], Sequence[TestDecision]] = _as_given
    records: Records = "passes"
    # The suite's files, if the round has to confirm them.
    assumed_files: Sequence[str] | None = None
    # In place of the gate's own.
    timeout: float | None = None
    # The plan holds only some of the gate's files, so nothing is asked of the gate as a whole.
    is_sample: bool = False
    # What the gate's files used in their earlier passes.
    earlier_usages: Callable[[], Iterable[Usage]] = tuple
    # Stays open while the children run, and gives the job that they run in.
    around: Callable[[GateJob], AbstractContextManager[GateJob]] = nullcontext


def run_round(
    executor: Executor,
    lease: WorkspaceLease,
    this_round: Round,
    earlier: GateResult,
    options: RoundOptions,
) -> GateResult:
    """The gate's result after one more round. Raises `Cancelled` if that never began."""
    gate = lease.gate
    result = earlier.before_round(this_round)
    with executor.cores.turn(gate.config, len(this_round.tests), executor.cancel) as workers:
        plan = this_round.plan
        running = len(plan.running)
        executor.listener(GateStarted(gate.name, running, len(result.files), len(plan.tests)))
        workspace = lease.open()
        workspace.start_browser()
        started = time.monotonic()
        with options.around(_job_for(workspace, this_round, workers, options)) as job:
            run = partial(_run_all, executor, this_round, result, options)
            ran = _with_services(run, job, this_round, result)
        seconds = round(result.seconds + time.monotonic() - started, 3)
        findings = [*ran.findings, *browser_findings(workspace)]
        is_void = workspace.void_if_disturbed()
        # The gate that gets these cores can then have its dependencies too.
        workspace.close_sandbox()
    if is_void:
        # From now on, gates share no file of those packages.
        lease.close()
        return run_round(executor, lease, this_round, earlier, options)
    result = structs.replace(ran.result, seconds=seconds, log=workspace.log)
    result = result.with_notes(browser_notes(workspace))
    return _judge(workspace, plan, result, findings, is_cancelled=executor.cancel.is_set())


def _with_services(
    run: Callable[[GateJob], Ran], job: GateJob, this_round: Round, earlier: GateResult
) -> Ran:
    if not job.gate.services:
        return run(job)
    from truegreen.execute.served import round_with_services

    return round_with_services(run, job, this_round, earlier)


def _run_all(
    executor: Executor, this_round: Round, earlier: GateResult, options: RoundOptions, job: GateJob
) -> Ran:
    if this_round.tests:
        return _run_files(executor, job, this_round, earlier, options)
    return _run_traced_command(job, earlier)


def _job_for(
    workspace: Workspace, this_round: Round, workers: int, options: RoundOptions
) -> GateJob:
    gate = workspace.gate
    config = gate.config
    if this_round.tests:
        config = _without_quarantined_imports(gate)
    if options.timeout:
        config = structs.replace(config, timeout=options.timeout)
    if gate.engine.caps.cpus:
        workers = min(workers, math.ceil(gate.engine.caps.cpus))
    reused = {one.test: one.reused_cases.passed for one in this_round.tests if one.reused_cases}
    lacks_files = len(this_round.tests) < len(this_round.plan.tests)
    return structs.replace(
        job_in(workspace, config),
        workers=workers,
        partial=options.is_sample or lacks_files or bool(reused),
        reused_cases=reused,
        assumed_files=options.assumed_files,
        own_order=options.own_order,
        records=options.records,
    )


def _without_quarantined_imports(gate: ResolvedGate) -> Gate:
    """A shared process imports all of the gate's files. A quarantined one may fail to load."""
    config = gate.config
    if not isinstance(config, TestGate) or not config.shares_process or not gate.quarantine:
        return config
    excluded = [f"!{literal(path)}" for path in gate.quarantine]
    return structs.replace(config, tests=(*config.file_globs, *excluded))


def _run_traced_command(job: GateJob, result: GateResult) -> Ran:
    # A tree that has passed does not wait for the modules that read scripts.
    from truegreen.execute.incremental.command import run_with_state

    findings, trace = run_with_state(job, partial(_run_command, job))
    if trace:
        result = structs.replace(result, trace=RoundTrace(whole=trace))
    return Ran(result, findings)


def _run_command(job: GateJob, env: Mapping[str, str]) -> list[Finding]:
    assert isinstance(job.gate, CommandGate)
    if job.collector:
        env = job.collector.env()
    command = job.gate.run
    if isinstance(command, str):
        finding = judge_exit(job.run(["/bin/sh", "-c", command], env), job.gate.timeout, shell=True)
    else:
        finding = judge_exit(job.run(command, env), job.gate.timeout)
    if finding is None:
        return []
    return [finding]


def _run_files(
    executor: Executor, job: GateJob, this_round: Round, result: GateResult, options: RoundOptions
) -> Ran:
    # A command gate does not wait for the runners' modules.
    from truegreen.execute.attribution import divide_trace
    from truegreen.execute.files import run_files
    from truegreen.execute.leftovers import who_affects_others, with_true_writes

    gate = job.workspace.gate
    quarantined = {decision.test for decision in this_round.tests if decision.quarantined}
    goes_on = gate.context.request.keep_going or gate.must_finish or job.is_trial
    tracing = job.workspace.tracing
    ended: dict[TestFile, int] = {}
    began = 0
    if tracing:
        began = tracing.now()

    def report(file: FileResult) -> bool:
        if tracing:
            ended[file.test] = tracing.now()
        test = file.test
        failures = () if test in quarantined else file.failures
        executor.listener(FileFinished(gate.name, test.file, test.project, file.status, failures))
        return not goes_on and file.status is Verdict.FAIL and file.test not in quarantined

    chosen: Sequence[TestDecision] = this_round.tests
    if not options.own_order:
        chosen = options.arrange(chosen, job.workers)
    ran = run_files(job, chosen, report)
    trace = None
    if not job.gate.is_linter:
        trace = divide_trace(job, ran.results, began, ended)
    seen = GateResult(files=ran.results).usages
    usages = with_true_writes(job.workspace, seen, options.earlier_usages)
    result = structs.replace(
        result,
        files={**result.files, **ran.results},
        trace=trace,
        lint_trace=ran.lint_trace,
        affects_others={**result.affects_others, **who_affects_others(job.workspace, usages)},
    )
    if tracing and job.assumed_files is not None:
        result = structs.replace(result, listing_trace=tracing.so_far())
    result = result.with_usages(usages).with_notes(ran.notes)
    if ran.findings or options.is_sample or _has_tested_something(this_round.plan, result):
        return Ran(result, ran.findings)
    return Ran(result, [lack_of_evidence(NOTHING_TESTED)])


def _has_tested_something(plan: GatePlan, result: GateResult) -> bool:
    """A gate must have a case that passed: in this run, in a reused one, or at the base.

    A file that has not passed is news enough.
    """
    for decision in plan.tests:
        if decision.action is Action.SKIP and decision.basis is not Basis.FILTER:
            return True
        if decision.passed:
            return True
        file = result.files.get(decision.test)
        if file and file.passed:
            return True
        is_blocking = decision.runs and not decision.quarantined
        if is_blocking and result.status_of(decision.test) is not Verdict.PASS:
            return True
    return False


def _judge(
    workspace: Workspace,
    plan: GatePlan,
    result: GateResult,
    findings: list[Finding],
    *,
    is_cancelled: bool,
) -> GateResult:
    """The result with the gate's verdict: the worst of its files' and of all that was found."""
    blocking = [decision.test for decision in plan.running if not decision.quarantined]
    of_files = [result.files[test].status for test in blocking if test in result.files]
    has_failure = Verdict.FAIL in (*of_files, *(finding.status for finding in findings))
    if is_cancelled and not has_failure:
        # It has no verdict. But its files may keep their passes, unless the run was void.
        if not of_files:
            return result
        return structs.replace(result, has_own_fault=bool(misconduct(workspace)))

    findings = [*findings, *misconduct(workspace)]
    outputs = None
    if workspace.gate.config.outputs and not findings:
        built = built_files(workspace)
        findings = missing_outputs(workspace.gate.config.outputs, built)
        built.extend(built_empty_folders(workspace))
        outputs = workspace.gate.context.machine.outputs.keep(workspace.files, built)
    return structs.replace(
        result,
        status=worst([Verdict.PASS, *of_files, *(finding.status for finding in findings)]),
        diagnostics=(*result.diagnostics, *(finding.diagnostic for finding in findings)),
        has_own_fault=bool(findings),
        outputs=outputs,
    )
