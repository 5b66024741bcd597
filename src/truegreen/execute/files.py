"""Runs the chosen files of a test gate or an `each` gate, and holds the runner to account for every one."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from truegreen.config.gates import TestGate
from truegreen.execute.browsing import run_virtual_apart
from truegreen.execute.endings import Finding, judge_exit
from truegreen.execute.self_tests import blind_probe, blindness
from truegreen.execute.workspace import Workspace
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.plan import Action, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.words import some
from truegreen.runners.protocol import as_runner_job
from truegreen.runners.registry import adapter_for

# Told of each result. It returns true to stop the gate.
Reporter = Callable[[TestEntry], bool]
Usages = dict[TestFile, Usage]


def run_files(
    workspace: Workspace, chosen: Sequence[TestEntry], total: int, report: Reporter, usages: Usages
) -> list[Finding]:
    """Fill in the results of `chosen` and the `usages` of those that pass, and return what is wrong beyond them.

    Quarantined files run apart, so that their failures cannot hide a fault that is nobody's.
    """
    findings: list[Finding] = []
    blocking = [test for test in chosen if not test.quarantined]
    if blocking:
        ended, stopped = _run(workspace, blocking, total, report, usages)
        explained = any(test.status in (Verdict.FAIL, Verdict.INCOMPLETE) for test in blocking)
        if not stopped:
            findings += _unreported(blocking)
        if (finding := judge_exit(ended, workspace.gate.timeout)) and (
            not explained
            or ended.out_of_memory
            or (ended.timed_out and isinstance(workspace.gate, TestGate))
        ):
            findings.append(finding)
        if stopped or findings:
            return findings
    if quarantined := [test for test in chosen if test.quarantined]:
        workspace.start_clock()
        ended, _ = _run(workspace, quarantined, total, report, usages)
        for test in quarantined:
            if test.status is None:
                test.status, test.problem = Verdict.INCOMPLETE, "it reported no result"
    return findings


def nothing_tested(tests: Sequence[TestEntry]) -> list[Finding]:
    """A gate must have some test that passed: in this run, in a reused one, or at the base."""
    vouched = (
        test.action is Action.SKIP and test.reasons[0].kind is not Why.FILTERED for test in tests
    )
    if any(vouched) or any(
        test.passed
        or (test.status is not Verdict.PASS and test.action is Action.RUN and not test.quarantined)
        for test in tests
    ):
        return []
    hint = "Its tests are all skipped, filtered out or quarantined. Let at least one run."
    return [(Verdict.INCOMPLETE, Diagnostic("no-tests", "no test ran and passed", hint))]


def _run(
    workspace: Workspace, chosen: Sequence[TestEntry], total: int, report: Reporter, usages: Usages
) -> tuple[Exit, bool]:
    entries = {entry.test: entry for entry in chosen}
    results: dict[TestFile, FileResult] = {}
    stopped = False

    def keep(result: FileResult) -> None:
        results[result.test] = result
        entries[result.test].take(result)
        usages.pop(result.test, None)
        if result.usage and result.status is Verdict.PASS:
            usages[result.test] = result.usage

    def take(result: FileResult) -> bool:
        nonlocal stopped
        if entry := entries.get(result.test):
            keep(result)
            stopped = report(entry) or stopped
        return stopped

    workspace.partial = len(chosen) < total
    if isinstance(workspace.gate, TestGate) and workspace.gate.browses and workspace.collector:
        ended = run_virtual_apart(
            workspace, adapter_for(workspace.gate.runner), list(entries), take
        )
    elif isinstance(workspace.gate, TestGate):
        ended = adapter_for(workspace.gate.runner).run(
            as_runner_job(workspace), list(entries), take
        )
    else:
        from truegreen.execute.each import run_each

        ended = run_each(workspace, list(entries), take)
    for result in _made_opaque(workspace, list(results.values())):
        keep(result)
    return ended, stopped


def _made_opaque(workspace: Workspace, results: Sequence[FileResult]) -> Iterator[FileResult]:
    """The results whose records come from a probe that has not proved that it can see, each with that reason."""
    reasons: dict[object, str | None] = {}
    for result in results:
        if not result.usage or result.usage.opaque:
            continue
        runtimes = (result.runtimes, result.child_runtimes)
        if runtimes not in reasons:
            reasons[runtimes] = blindness(workspace, *runtimes)
        if reason := reasons[runtimes]:
            if (note := blind_probe(reason)) not in workspace.notes:
                workspace.notes.append(note)
            yield replace(result, usage=replace(result.usage, opaque=reason))


def _unreported(tests: Sequence[TestEntry]) -> list[Finding]:
    silent = [test.file for test in tests if test.status is None]
    if not silent:
        return []
    return [
        (
            Verdict.INCOMPLETE,
            Diagnostic("no-report", f"no result came for {some(silent, 1)}", "See the log."),
        )
    ]
