"""Runs what one gate's plan says must run, and judges it."""

from collections.abc import Sequence

from truegreen.check.subject import Subject
from truegreen.execute.cores import Cores
from truegreen.execute.endings import Finding, judge_exit
from truegreen.execute.workspace import LOG_LIMIT, Workspace
from truegreen.execute.writes import built_files, forbidden_writes
from truegreen.model.events import FileFinished, GateStarted, Listener
from truegreen.model.plan import Action, GateEntry, TestEntry
from truegreen.model.verdict import Diagnostic, Verdict, worst


def run_gate(subject: Subject, entry: GateEntry, cores: Cores, listener: Listener) -> str | None:
    """Set the gate's status, which stays empty if it was cancelled. Returns the name of its outputs."""
    session, gate = subject.session, subject.gate
    chosen = _in_order(subject, [test for test in entry.tests if test.action is Action.RUN])

    def report(test: TestEntry) -> bool:
        listener(FileFinished(entry, test))
        return test.status is Verdict.FAIL and not test.quarantined and not session.request.keep_going

    with cores.turn(gate, len(chosen)) as workers:
        listener(GateStarted(entry))
        workspace = subject.workspace
        workspace.workers = workers
        workspace.start_clock()
        if chosen:
            from truegreen.execute.files import nothing_tested, run_files

            findings = run_files(workspace, chosen, len(entry.tests), report) or nothing_tested(entry.tests)
        else:
            findings = _run_command(workspace)
    statuses = [test.status for test in chosen if test.status and not test.quarantined]
    if session.cancel.is_set() and Verdict.FAIL not in (*statuses, *(status for status, _ in findings)):
        return None
    workspace.take_back_loans()
    findings += [*_flood(workspace), *forbidden_writes(workspace)]
    outputs = None
    if gate.outputs and not findings:
        built, findings = built_files(workspace)
        outputs = session.outputs.keep(workspace.files, built)
    entry.diagnostics += (diagnostic for _, diagnostic in findings)
    entry.status = worst([Verdict.PASS, *statuses, *(status for status, _ in findings)])
    return outputs


def _run_command(workspace: Workspace) -> list[Finding]:
    run = workspace.gate.run or ()
    ended = workspace.run(["/bin/sh", "-c", run] if isinstance(run, str) else run)
    finding = judge_exit(ended, workspace.gate.timeout, shell=isinstance(run, str))
    return [finding] if finding else []


def _flood(workspace: Workspace) -> list[Finding]:
    if workspace.log.stat().st_size <= LOG_LIMIT:
        return []
    message = f"it printed more than {LOG_LIMIT >> 20} MiB"
    return [(Verdict.INCOMPLETE, Diagnostic("log-too-large", message, "Make the command quieter."))]


def _in_order(subject: Subject, tests: Sequence[TestEntry]) -> list[TestEntry]:
    """A failure should come early: first what failed last, then what is nearest to the change, then the quickest."""
    history = subject.session.ledger.history(subject.name) if tests else {}

    def rank(test: TestEntry) -> tuple[bool, int, float]:
        last, reason = history.get(test.test), test.reasons[0]
        distance = len(reason.chain) if reason.chain[:1] == (reason.path,) else 1000
        return not (last and last.failed), distance, last.seconds if last else 0.0

    return sorted(tests, key=rank)
