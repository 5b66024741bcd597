from contextlib import suppress

import click

from truegreen.cli.options import run_format_option
from truegreen.cli.output import emit
from truegreen.execute.rundir import load_run
from truegreen.model.verdict import Refusal
from truegreen.report.run import run_lines
from truegreen.snapshot.repository import Repository


@click.command()
@click.argument("run", required=False, type=click.Path(readable=False))
@run_format_option
def show(run: str | None, output_format: str) -> None:
    """Show a past run, by default the last. RUN is its directory, or that directory's name."""
    worktree = None
    with suppress(Refusal):
        worktree = Repository.discover().root
    emit(load_run(worktree, run), output_format, run_lines, live=False)
