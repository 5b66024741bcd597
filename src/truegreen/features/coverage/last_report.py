"""Whether a coverage report still describes the working tree."""

from pathlib import Path

from truegreen.execute.stored_runs import last_covered, load_run
from truegreen.features.coverage.source_files import code_among
from truegreen.git.capture import Snapshot
from truegreen.git.tree import Tree
from truegreen.model.covered import CoverageRecord
from truegreen.model.plan import LastReport, RunRecord
from truegreen.model.verdict import Refusal


def report_for(record: RunRecord, worktree: Path) -> LastReport | None:
    """The run's own report, or else the worktree's last complete one."""
    return _report_of(record) or _last_complete_report(worktree)


def _last_complete_report(worktree: Path) -> LastReport | None:
    folder = last_covered(worktree)
    if folder is None:
        return None
    try:
        record = load_run(None, str(folder))
    except Refusal:
        return None
    return _report_of(record)


def _report_of(record: RunRecord) -> LastReport | None:
    if not isinstance(record, CoverageRecord) or not record.report_dir:
        return None
    changed = _changed_sources(record, Snapshot().tree)
    return LastReport(record.report_dir, stale=bool(changed), changed=changed)


def _changed_sources(record: CoverageRecord, tree: Tree) -> list[str]:
    """The sources that have come, gone or changed since the report."""
    measured = {file.path: file.blob for file in record.files}
    current = set(code_among(record.sources, tree.blobs)).difference(record.not_counted, tree.links)
    paths = current.union(measured)
    return sorted(path for path in paths if measured.get(path) != tree.blobs.get(path))
