"""Makes the record of a run on this machine, whose verdict is the worst of its parts' verdicts."""

import time
from collections.abc import Iterable
from typing import Any

from msgspec import structs

from truegreen.execute.rundir import RunDirectory
from truegreen.model.plan import Action, Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Verdict, worst
from truegreen.snapshot.capture import Snapshot

INTERRUPTED = Diagnostic("interrupted", "the run was interrupted")


class Interrupted(KeyboardInterrupt):
    def __init__(self, record: RunRecord) -> None:
        self.record = record


def empty_plan(tree: str, plan_id: str, *, partial: bool = False) -> Plan:
    """For a run that has no base and no gate."""
    return Plan(tree=tree, base=None, plan_id=plan_id, changes={}, partial=partial, left_out=[], gates=[])


def recorded(
    done: Plan, snapshot: Snapshot, run: RunDirectory, problems: list[Diagnostic], more: Iterable[Verdict] = ()
) -> RunRecord:
    """`done` holds each part as it ended. One that is neither skipped nor judged is incomplete, as is any problem."""
    statuses = [
        *(gate.status for gate in done.gates if gate.action is not Action.SKIP),
        *(guard.status for guard in done.guards if guard.action is not Action.SKIP),
        *(control.status for control in done.controls if control.action is not Action.SKIP),
        *(rule.status for rule in done.rules),
        *more,
        Verdict.INCOMPLETE if problems else Verdict.PASS,
    ]
    seconds = time.monotonic() - snapshot.started
    fields: dict[str, Any] = structs.asdict(done) | {"diagnostics": problems}
    return RunRecord(
        **fields,
        verdict=worst(status or Verdict.INCOMPLETE for status in statuses),
        run_dir=str(run.path),
        started=time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(time.time() - seconds)),
        seconds=round(seconds, 3),
    )


def finished(plan: Plan, record: RunRecord, run: RunDirectory) -> RunRecord:
    run.finish(plan, record)
    if INTERRUPTED in record.diagnostics:
        raise Interrupted(record)
    return record
