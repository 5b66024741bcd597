"""Makes the record of a run, whose verdict is the worst of its parts' verdicts."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import structs

from truegreen.execute.rundir import RunDirectory
from truegreen.git.capture import Snapshot
from truegreen.model.plan import Action, GateEntry, Plan, RunRecord, Why
from truegreen.model.verdict import Diagnostic, Verdict, worst

INTERRUPTED = Diagnostic("interrupted", "the run was interrupted")
ONLY_UNMATCHED = Diagnostic(
    "glob-unmatched",
    "--only matches no test file",
    "A glob starts at the repository's root. `truegreen plan --format json` lists the files.",
)


class Interrupted(KeyboardInterrupt):
    """An interrupt that came during a run, with the record of what was done until then."""

    def __init__(self, record: RunRecord) -> None:
        self.record = record


def empty_plan(tree: str, plan_id: str, *, partial: bool = False) -> Plan:
    """The plan of a run that has no base and no gate."""
    return Plan(
        tree=tree, base=None, plan_id=plan_id, changes={}, partial=partial, left_out=[], gates=[]
    )


def verdict_of(done: Plan, problems: Sequence[Diagnostic], more: Iterable[Verdict] = ()) -> Verdict:
    """The verdict of a run. Any problem makes it incomplete, as does a part with no verdict."""
    verdicts = [Verdict.PASS, *more]
    if problems:
        verdicts.append(Verdict.INCOMPLETE)
    for status in _statuses(done):
        verdicts.append(status or Verdict.INCOMPLETE)
    return worst(verdicts)


def record_of(
    done: Plan,
    snapshot: Snapshot,
    run: RunDirectory,
    problems: Sequence[Diagnostic],
    more: Iterable[Verdict] = (),
) -> RunRecord:
    """The record of a run that ends now. `done` holds each part as it ended."""
    seconds = time.monotonic() - snapshot.started
    fields: dict[str, Any] = structs.asdict(done)
    fields["diagnostics"] = list(problems)
    return RunRecord(
        **fields,
        verdict=verdict_of(done, problems, more),
        run_dir=str(run.path),
        started=time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(time.time() - seconds)),
        seconds=round(seconds, 3),
    )


def with_diagnostics(record: RunRecord, more: Iterable[Diagnostic]) -> RunRecord:
    """The record with these diagnostics after its own. Its verdict stays."""
    return structs.replace(record, diagnostics=[*record.diagnostics, *more])


def finish(plan: Plan, record: RunRecord, run: RunDirectory) -> RunRecord:
    """Write the run down, and return its record. Raises `Interrupted` if the run was."""
    run.finish(plan, record)
    if INTERRUPTED in record.diagnostics:
        raise Interrupted(record)
    return record


def all_filtered(gates: Iterable[GateEntry]) -> list[Diagnostic]:
    """The problem of stored runs whose `--only` has left out every file of these gates."""
    for gate in gates:
        if any(test.reasons[0].kind is not Why.FILTERED for test in gate.tests):
            return []
    return [ONLY_UNMATCHED]


def _statuses(done: Plan) -> Iterator[Verdict | None]:
    """The status of each part that counts. One that was skipped has none, and does not count."""
    for parts in (done.gates, done.guards, done.controls):
        for part in parts:
            if part.status or part.action is not Action.SKIP:
                yield part.status
    for rule in done.rules:
        yield rule.status
    if any(loss.blocks for loss in done.weakened):
        yield Verdict.FAIL
