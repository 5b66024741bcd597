"""What a browser adds to the running and judging of a gate."""

from collections.abc import Callable, Sequence

from truegreen.execute.endings import Finding
from truegreen.execute.workspace import Workspace
from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.runners.exits import describe
from truegreen.runners.protocol import Adapter, as_runner_job


def browser_findings(workspace: Workspace) -> list[Finding]:
    """A script that ignores its errors would pass without a browser."""
    if (crash := workspace.browser_crash()) is None:
        return []
    ended, said = crash
    message = f"Chromium {describe(ended)} while the gate ran:\n{said}"
    hint = "If it hit a cap, raise that under [sandbox.browser]."
    return [(Verdict.INCOMPLETE, Diagnostic("browser-ended", message, hint))]


def browser_notes(workspace: Workspace) -> list[Diagnostic]:
    if not workspace.loopback_name:
        return []
    message = (
        f"here {workspace.loopback_name} leads to 127.0.0.1, since the gate has no network of its own. "
        "Its pages are still no secure context"
    )
    return [
        Diagnostic(
            "hostname-loopback",
            message,
            'For an address of its own, use a sandbox with network = "none".',
        )
    ]


def run_virtual_apart(
    workspace: Workspace,
    runner: Adapter,
    tests: Sequence[TestFile],
    report: Callable[[FileResult], bool],
) -> Exit:
    """Has the contract of `Adapter.run`. A web server's counts do not say which test asked for them."""
    collector = workspace.collector
    virtual = [test for test in tests if collector and collector.is_virtual(test.file)]
    counted = [test for test in tests if test not in virtual]
    ended = runner.run(as_runner_job(workspace), counted, report) if counted else Exit(code=0)
    if not virtual or ended.stopped:
        return ended
    workspace.collector, workspace.partial = None, True
    try:
        later = runner.run(as_runner_job(workspace), virtual, report)
    finally:
        workspace.collector = collector
    return later if ended.clean else ended
