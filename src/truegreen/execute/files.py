"""Runs chosen files of a test gate or an `each` gate, and holds the runner to account for each."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct, structs

from truegreen.config.gates import TestGate
from truegreen.execute.each import run_each
from truegreen.execute.endings import Finding, judge_exit, lack_of_evidence
from truegreen.execute.job import GateJob
from truegreen.execute.linting import LintRun
from truegreen.execute.self_tests import blind_probe, blindness
from truegreen.model.gate import TestDecision
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import LintTrace, Unwatched
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.words import some
from truegreen.runners.protocol import as_runner_job
from truegreen.runners.registry import adapter_for

# Is told of each result, and returns true to stop the gate.
Reporter = Callable[[FileResult], bool]


class FilesRun(Struct, frozen=True):
    """What came of running some files."""

    results: Mapping[TestFile, FileResult]
    # What is wrong beyond those results.
    findings: Sequence[Finding]
    # Warnings, which change no verdict.
    notes: Sequence[Diagnostic]
    lint_trace: LintTrace | None = None


class _Batch(Struct, frozen=True):
    """One call of an adapter."""

    results: dict[TestFile, FileResult]
    ended: Exit
    # The reporter asked for an early end.
    was_stopped: bool
    lint_trace: LintTrace | None


def run_files(job: GateJob, chosen: Sequence[TestDecision], report: Reporter) -> FilesRun:
    """Run these files. `job.partial` says whether the gate has others.

    Quarantined files run last and apart, so that they cannot hide a fault that is nobody's.
    """
    blocking = [decision.test for decision in chosen if not decision.quarantined]
    quarantined = [decision.test for decision in chosen if decision.quarantined]
    if blocking and quarantined:
        job = structs.replace(job, partial=True)
    results: dict[TestFile, FileResult] = {}
    findings: list[Finding] = []
    goes_on = True
    lint_trace = None
    if blocking:
        batch = _run_batch(job, blocking, report)
        results.update(batch.results)
        lint_trace = batch.lint_trace
        findings = _faults_of_run(job, blocking, batch)
        goes_on = not batch.was_stopped and not findings
    if quarantined and goes_on:
        results.update(_run_quarantined(job.with_new_deadline(), quarantined, report))
    if job.gate.is_linter:
        return FilesRun(results, findings, (), lint_trace)
    return _with_unproved_usages_opaque(job, results, findings)


def _faults_of_run(job: GateJob, tests: Sequence[TestFile], batch: _Batch) -> list[Finding]:
    findings = []
    silent = [test.file for test in tests if test not in batch.results]
    # A linter that fails as a whole gives no file a result.
    is_explained = job.gate.is_linter and not batch.ended.clean
    if silent and not batch.was_stopped and not is_explained:
        problem = Diagnostic("no-report", f"no result came for {some(silent, 1)}", "See the log.")
        findings.append(lack_of_evidence(problem))
    ending = judge_exit(batch.ended, job.gate.timeout)
    if ending and not _files_explain_ending(job, batch):
        findings.append(ending)
    return findings


def _files_explain_ending(job: GateJob, batch: _Batch) -> bool:
    """Whether the runner ended badly only because some file did not pass."""
    if batch.ended.out_of_memory:
        return False
    # An `each` gate's timeout is one file's. A runner's is the whole gate's.
    if batch.ended.timed_out and isinstance(job.gate, TestGate):
        return False
    return any(result.status is not Verdict.PASS for result in batch.results.values())


def _run_quarantined(
    job: GateJob, tests: Sequence[TestFile], report: Reporter
) -> dict[TestFile, FileResult]:
    results = _run_batch(job, tests, report).results
    for test in tests:
        if test not in results:
            results[test] = FileResult(test, Verdict.INCOMPLETE, problem="it reported no result")
    return results


def _run_batch(job: GateJob, tests: Sequence[TestFile], report: Reporter) -> _Batch:
    wanted = set(tests)
    results = {}
    was_stopped = False

    def take(result: FileResult) -> bool:
        nonlocal was_stopped
        if result.test in wanted:
            results[result.test] = result
            if report(result):
                was_stopped = True
        return was_stopped

    lint_trace = None
    if job.gate.is_linter:
        linter = LintRun(job, take)
        ended = linter.run(tests)
        lint_trace = linter.trace()
    elif not isinstance(job.gate, TestGate):
        ended = run_each(job, tests, take)
    elif job.gate.browses and job.collector:
        ended = _run_uncounted_apart(job, tests, take)
    else:
        ended = _run_adapter(job, tests, take)
    return _Batch(results, ended, was_stopped, lint_trace)


def _run_adapter(job: GateJob, tests: Sequence[TestFile], report: Reporter) -> Exit:
    runner_job = as_runner_job(job)
    return adapter_for(runner_job.gate.runner).run(runner_job, tests, report)


def _run_uncounted_apart(job: GateJob, tests: Sequence[TestFile], report: Reporter) -> Exit:
    """A web server's counts do not say which test asked for them.

    So the tests whose coverage must not count run afterwards, with nothing collecting.
    """
    assert job.collector
    uncounted = [test for test in tests if job.collector.is_virtual(test.file)]
    counted = [test for test in tests if test not in uncounted]
    ended = Exit(code=0)
    if counted:
        ended = _run_adapter(job, counted, report)
    if not uncounted or ended.stopped:
        return ended
    plain_job = structs.replace(job, collector=None, wrapper=None, partial=True)
    later = _run_adapter(plain_job, uncounted, report)
    if ended.clean:
        return later
    return ended


def _with_unproved_usages_opaque(
    job: GateJob, results: Mapping[TestFile, FileResult], findings: Sequence[Finding]
) -> FilesRun:
    """A usage counts only if its probe has proved that it can see."""
    checked = dict(results)
    reasons: dict[object, str | None] = {}
    for test, result in results.items():
        if result.usage is None:
            continue
        # An opaque usage is believed only for the time that the trace does not cover.
        if result.usage.opaque and not (job.workspace.tracing and result.unwatched.after):
            continue
        runtimes = (result.runtimes, result.child_runtimes)
        if runtimes not in reasons:
            reasons[runtimes] = blindness(job, result.runtimes, result.child_runtimes)
        if reason := reasons[runtimes]:
            usage = structs.replace(result.usage, opaque=result.usage.opaque or reason)
            unwatched = Unwatched(escapes=result.unwatched.escapes)
            checked[test] = structs.replace(result, usage=usage, unwatched=unwatched)
    notes = [blind_probe(reason) for reason in dict.fromkeys(reasons.values()) if reason]
    return FilesRun(checked, findings, notes)
