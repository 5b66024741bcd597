"""Runs `coverage`, and writes its report before the run is put on record."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from truegreen.check.records import empty_plan, recorded
from truegreen.check.session import Session
from truegreen.check.whole import Conclusion
from truegreen.context.request import Request
from truegreen.execute.rundir import RunDirectory
from truegreen.features.coverage.measurement import Measurement
from truegreen.features.coverage.sharded import leave_for_merge, session_for, take_over
from truegreen.model.covered import CoverageRecord
from truegreen.model.plan import RunRecord
from truegreen.model.shards import Terms
from truegreen.state.parallel import in_background
from truegreen.state.secrets import SECRETS


def conclusion_for(request: Request) -> Conclusion:
    """A shard only collects. `merge` makes the report."""

    def conclude(session: Session, record: RunRecord) -> RunRecord:
        from truegreen.features.coverage.verdict import all_tests

        return _reported(session, record, [record], all_tests(session, record), request.report_only)

    return leave_for_merge if request.shard else conclude


def merged_coverage(
    record: RunRecord, shards: Sequence[RunRecord], tree: str, terms: Terms
) -> CoverageRecord:
    session = session_for(tree, terms)
    return _reported(session, record, shards, take_over(session, shards, record), terms.report_only)


def _reported(
    session: Session,
    record: RunRecord,
    parts: Sequence[RunRecord],
    tests: set[str],
    report_only: bool,
) -> CoverageRecord:
    from truegreen.features.coverage.verdict import judge_coverage

    return _written(
        session, *judge_coverage(session, record, parts, tests, report_only=report_only)
    )


def report_on_captures(request: Request, folder: Path) -> CoverageRecord:
    snapshot = in_background(request.snapshot)
    from truegreen.features.coverage.verdict import judge_plain_captures

    session = Session(request, snapshot())
    run, plan = (
        RunDirectory(session.repository.root, request.run_dir),
        empty_plan(session.tree.id, ""),
    )
    record = _written(
        session, *judge_plain_captures(session, recorded(plan, session.snapshot, run, []), folder)
    )
    run.finish(plan, record)
    return record


def _written(
    session: Session, record: CoverageRecord, measured: Measurement | None
) -> CoverageRecord:
    if measured:
        from truegreen.features.coverage.report.files import write_report

        measured = structs.replace(measured, witnesses=SECRETS.hidden_in(measured.witnesses))
        write_report(SECRETS.hidden_in(record), measured, session.tree, session.repository.root)
    return record
