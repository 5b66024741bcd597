"""Runs what one gate's plan says must run, and judges it."""

import math
import time
from collections.abc import Callable

from msgspec import Struct

from truegreen.check.subject import Subject
from truegreen.execute.browsing import browser_findings, browser_notes
from truegreen.execute.cores import Cores
from truegreen.execute.endings import Finding, judge_exit
from truegreen.execute.workspace import LOG_LIMIT, Workspace
from truegreen.execute.writes import built_files, forbidden_writes
from truegreen.features.coverage.collecting import collecting
from truegreen.model.events import FileFinished, GateStarted, Listener
from truegreen.model.plan import Action, GateEntry, TestEntry
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.model.verdict import Diagnostic, Verdict, worst


class Outcome(Struct):
    """What a run gave beside its verdicts."""

    # The name of the gate's outputs.
    outputs: str | None = None
    # What each file that passed was seen to use.
    usages: dict[TestFile, Usage] = {}
    # Something is wrong that is no one file's doing.
    has_own_fault: bool = False
    seconds: float = 0.0
    rounds: int = 0


def run_gate(subject: Subject, entry: GateEntry, cores: Cores, listener: Listener) -> Outcome:
    """Set the gate's status, which stays empty if it was cancelled."""
    chosen = [test for test in entry.tests if test.action is Action.RUN]
    outcome = Outcome()
    _run_round(subject, entry, chosen, cores, listener, outcome)
    while entry.status is Verdict.PASS and subject.recall:
        from truegreen.check.rounds import plan_next_round

        chosen = plan_next_round(subject, subject.recall, entry, outcome.usages, outcome.rounds)
        if not chosen:
            break
        entry.status = None
        subject.drop_workspace()
        _run_round(subject, entry, chosen, cores, listener, outcome)
    return outcome


def _run_round(
    subject: Subject,
    entry: GateEntry,
    chosen: list[TestEntry],
    cores: Cores,
    listener: Listener,
    outcome: Outcome,
) -> None:
    """Run the `chosen` files, or with none the gate's command, and judge the gate so far."""
    session, gate = subject.session, subject.gate
    outcome.rounds += 1

    def report(test: TestEntry) -> bool:
        listener(FileFinished(entry, test))
        goes_on = session.request.keep_going or subject.must_finish
        return test.status is Verdict.FAIL and not test.quarantined and not goes_on

    with cores.turn(gate, len(chosen)) as workers:
        listener(GateStarted(entry))
        workspace = subject.workspace
        workspace.workers = min(workers, math.ceil(subject.engine.caps.cpus or workers))
        workspace.records = subject.records
        workspace.start_browser()
        workspace.start_clock()
        clock = time.monotonic()
        with collecting(subject, chosen):
            findings = (
                _run_chosen(subject, entry, chosen, report, outcome)
                if chosen
                else _run_command(workspace)
            )
        outcome.seconds = round(outcome.seconds + time.monotonic() - clock, 3)
    findings += browser_findings(workspace)
    notes = (*browser_notes(workspace), *workspace.notes)
    entry.diagnostics += [note for note in notes if note not in entry.diagnostics]
    ran = (test for test in entry.tests if test.action is Action.RUN and not test.quarantined)
    statuses = [test.status for test in ran if test.status]
    is_cancelled = session.cancel.is_set() and Verdict.FAIL not in (
        *statuses,
        *(status for status, _ in findings),
    )
    if is_cancelled and not statuses:
        return
    workspace.take_back_loans()
    left_behind = [*_flood(workspace), *forbidden_writes(workspace)]
    if is_cancelled:
        outcome.has_own_fault = bool(left_behind)
        return
    findings += left_behind
    if gate.outputs and not findings:
        built, findings = built_files(workspace)
        outcome.outputs = session.outputs.keep(workspace.files, built)
    entry.diagnostics += (diagnostic for _, diagnostic in findings)
    entry.status = worst([Verdict.PASS, *statuses, *(status for status, _ in findings)])
    outcome.has_own_fault = bool(findings)


def _run_chosen(
    subject: Subject,
    entry: GateEntry,
    chosen: list[TestEntry],
    report: Callable[[TestEntry], bool],
    outcome: Outcome,
) -> list[Finding]:
    from truegreen.check.rounds import run_in_order
    from truegreen.execute.files import nothing_tested

    findings = run_in_order(
        subject, entry, chosen, report, outcome.usages, is_first=outcome.rounds == 1
    )
    return findings or nothing_tested(entry.tests)


def _run_command(workspace: Workspace) -> list[Finding]:
    run = workspace.gate.stated_command
    env = workspace.collector.env() if workspace.collector else None
    ended = workspace.run(["/bin/sh", "-c", run] if isinstance(run, str) else run, env)
    finding = judge_exit(ended, workspace.gate.timeout, shell=isinstance(run, str))
    return [finding] if finding else []


def _flood(workspace: Workspace) -> list[Finding]:
    if workspace.log.stat().st_size <= LOG_LIMIT:
        return []
    message = f"it printed more than {LOG_LIMIT >> 20} MiB"
    return [(Verdict.INCOMPLETE, Diagnostic("log-too-large", message, "Make the command quieter."))]
