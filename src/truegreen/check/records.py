"""Makes the record of a run, whose verdict is the worst of its parts' verdicts."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import structs

from truegreen.execute.rundir import RunDirectory
from truegreen.git.capture import Snapshot
from truegreen.model.plan import Action, GateEntry, Plan, RunRecord, Why
from truegreen.model.verdict import Diagnostic, Verdict, worst

INTERRUPTED = Diagnostic("interrupted", "the run was interrupted")


class Interrupted(KeyboardInterrupt):
    def __init__(self, record: RunRecord) -> None:
        self.record = record


def empty_plan(tree: str, plan_id: str, *, partial: bool = False) -> Plan:
    """For a run that has no base and no gate."""
    return Plan(
        tree=tree, base=None, plan_id=plan_id, changes={}, partial=partial, left_out=[], gates=[]
    )


def verdict_of(done: Plan, problems: list[Diagnostic], more: Iterable[Verdict] = ()) -> Verdict:
    """A part that is neither skipped nor judged is incomplete, as is any problem."""
    parts = (part for kind in (done.gates, done.guards, done.controls) for part in kind)
    statuses = [
        *(part.status for part in parts if part.status or part.action is not Action.SKIP),
        *(rule.status for rule in done.rules),
        *more,
        Verdict.INCOMPLETE if problems else Verdict.PASS,
    ]
    return worst(status or Verdict.INCOMPLETE for status in statuses)


def all_filtered(gates: Iterable[GateEntry]) -> Iterator[Diagnostic]:
    """For a run with `--only`."""
    if all(test.reasons[0].kind is Why.FILTERED for gate in gates for test in gate.tests):
        hint = "A glob starts at the repository's root. `truegreen plan --format json` lists the files."
        yield Diagnostic("glob-unmatched", "--only matches no test file", hint)


def recorded(
    done: Plan,
    snapshot: Snapshot,
    run: RunDirectory,
    problems: list[Diagnostic],
    more: Iterable[Verdict] = (),
) -> RunRecord:
    """`done` holds each part as it ended."""
    seconds = time.monotonic() - snapshot.started
    fields: dict[str, Any] = structs.asdict(done) | {"diagnostics": problems}
    return RunRecord(
        **fields,
        verdict=verdict_of(done, problems, more),
        run_dir=str(run.path),
        started=time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(time.time() - seconds)),
        seconds=round(seconds, 3),
    )


def finished(plan: Plan, record: RunRecord, run: RunDirectory) -> RunRecord:
    run.finish(plan, record)
    if INTERRUPTED in record.diagnostics:
        raise Interrupted(record)
    return record
