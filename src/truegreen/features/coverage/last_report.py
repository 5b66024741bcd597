"""Whether a coverage report still describes the working tree."""

from contextlib import suppress
from pathlib import Path

from truegreen.execute.stored_runs import last_covered, load_run
from truegreen.features.coverage.layers import code_among
from truegreen.git.capture import Snapshot
from truegreen.model.covered import CoverageRecord
from truegreen.model.plan import LastReport, RunRecord
from truegreen.model.verdict import Refusal


def report_for(record: RunRecord, worktree: Path) -> LastReport | None:
    """The run's own report, or else the worktree's last complete one."""
    if not (isinstance(record, CoverageRecord) and record.report_dir) and (
        folder := last_covered(worktree)
    ):
        with suppress(Refusal):
            record = load_run(None, str(folder))
    if not (isinstance(record, CoverageRecord) and record.report_dir):
        return None
    tree = Snapshot().tree
    then = {file.path: file.blob for file in record.files}
    code = set(code_among(record.sources, tree.blobs)).difference(record.not_counted, tree.links)
    changed = sorted(path for path in {*then, *code} if then.get(path) != tree.blobs.get(path))
    return LastReport(record.report_dir, bool(changed), changed)
