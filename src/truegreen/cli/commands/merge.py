"""The `merge` command."""

from collections.abc import Sequence
from pathlib import Path

import click

from truegreen.cli.options import current_worktree, publish_option, run_format_option
from truegreen.cli.output import emit_run
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.config.ledger import SharedLedger
from truegreen.context.policy import policy_of, require_shared_ledger
from truegreen.features.publish.publishing import publish_merged
from truegreen.features.shards.merge import Merger
from truegreen.features.shards.saved import load_plan
from truegreen.git.capture import Snapshot
from truegreen.git.repository import Repository
from truegreen.model.plan import RunRecord


@click.command()
@click.argument(
    "folders",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(readable=False, path_type=Path),
)
@click.option(
    "--plan",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Accept only the shards of this plan.",
)
@click.option(
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep the joined run.",
)
@publish_option
@run_format_option
def merge(
    folders: tuple[Path, ...],
    plan: Path | None,
    run_dir: Path | None,
    publish: bool,
    output_format: str,
) -> int:
    """Join the runs of shards into one verdict.

    Each DIR is a run directory, or a folder of them.
    """
    worktree = current_worktree() or Path.cwd()
    shared = _shared_ledger() if publish else None
    saved_plan = load_plan(plan) if plan else None
    merger = Merger(folders, worktree, run_dir, saved_plan)
    record = _with_coverage(merger.joined(), merger.shards)
    if shared:
        record = publish_merged(*shared, merger.shards, record)
    merger.finish(record)
    emit_run(record, output_format)
    return EXIT_STATUS[record.verdict]


def _with_coverage(record: RunRecord, shards: Sequence[RunRecord]) -> RunRecord:
    """The shards of a coverage run only collect, and their captures are measured here."""
    terms = record.terms
    if not (record.tree and terms and terms.coverage and shards[0].shard):
        return record
    from truegreen.features.coverage.command import merged_coverage

    return merged_coverage(record, shards, record.tree, terms)


def _shared_ledger() -> tuple[SharedLedger, Repository]:
    """The checkout says where to publish, and never the runs."""
    snapshot = Snapshot()
    found = policy_of(snapshot.repository, snapshot.tree)
    return require_shared_ledger(found.policy, found.path), snapshot.repository
