from contextlib import suppress
from pathlib import Path

import click

from truegreen.check.merge import Merger
from truegreen.check.saved import load_plan
from truegreen.cli.options import run_format_option
from truegreen.cli.output import emit
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.model.verdict import Refusal
from truegreen.report.run import run_lines
from truegreen.snapshot.repository import Repository


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@click.option("--plan", metavar="FILE", type=click.Path(path_type=Path), help="Accept only the shards of this plan.")
@click.option("--run-dir", type=click.Path(file_okay=False, path_type=Path), help="Where to keep the joined run.")
@run_format_option
def merge(folders: tuple[Path, ...], plan: Path | None, run_dir: Path | None, output_format: str) -> int:
    """Join the runs of shards into one verdict. Each DIR is a run directory, or a folder of them."""
    worktree = Path.cwd()
    with suppress(Refusal):
        worktree = Repository.discover().root
    merger = Merger(folders, worktree, run_dir, load_plan(plan) if plan else None)
    record = merger.joined()
    merger.finish(record)
    emit(record, output_format, run_lines)
    return EXIT_STATUS[record.verdict]
