"""A run of the controls alone. It is no check of the tree, so the tree becomes no base by it."""

import time
from typing import Any

from msgspec import structs

from truegreen.check.controls.declared import Controls
from truegreen.check.request import Request
from truegreen.check.session import Session
from truegreen.check.whole import Interrupted
from truegreen.config.faults import nearest
from truegreen.execute.rundir import RunDirectory
from truegreen.model.events import Listener
from truegreen.model.plan import Action, Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal, Verdict, worst
from truegreen.snapshot.capture import Snapshot
from truegreen.state.codec import digest

INTERRUPTED = Diagnostic("interrupted", "the run was interrupted")


def check_controls(request: Request, snapshot: Snapshot, listener: Listener, names: tuple[str, ...]) -> RunRecord:
    session = Session(request, snapshot)
    declared = session.policy.controls
    if unknown := {name: nearest(name, declared) for name in names if name not in declared}:
        raise Refusal(*(Diagnostic("control-unknown", f"there is no control {n!r}", unknown[n]) for n in unknown))
    run = RunDirectory(session.repository.root, request.run_dir)
    controls, problems = Controls(session, run, listener, names), []
    try:
        controls.go()
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    statuses = [entry.status or Verdict.INCOMPLETE for entry in controls.entries if entry.action is not Action.SKIP]
    if not statuses:
        hint = "Add a [controls.NAME] table, name one whose tests are `manual`, or try `truegreen controls --change`."
        problems.append(Diagnostic("nothing-to-check", "there is no control to check", hint))
    plan = Plan(
        tree=session.tree.id,
        base=None,
        plan_id=digest(session.tree.id, [entry.name for entry in controls.entries]),
        changes={},
        partial=len(controls.entries) < len(declared),
        left_out=[],
        gates=[],
        controls=controls.planned,
    )
    record = recorded(plan, snapshot, run, statuses, problems)
    record.controls = controls.entries
    return finished(plan, record, run)


def recorded(
    plan: Plan, snapshot: Snapshot, run: RunDirectory, statuses: list[Verdict], problems: list[Diagnostic]
) -> RunRecord:
    seconds = time.monotonic() - snapshot.started
    fields: dict[str, Any] = structs.asdict(plan) | {"diagnostics": problems}
    return RunRecord(
        **fields,
        verdict=worst([Verdict.INCOMPLETE if problems else Verdict.PASS, *statuses]),
        run_dir=str(run.path),
        started=time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(time.time() - seconds)),
        seconds=round(seconds, 3),
    )


def finished(plan: Plan, record: RunRecord, run: RunDirectory) -> RunRecord:
    run.finish(plan, record)
    if INTERRUPTED in record.diagnostics:
        raise Interrupted(record)
    return record
