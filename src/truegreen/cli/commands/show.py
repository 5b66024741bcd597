import sys
from contextlib import suppress

import click

from truegreen.cli.options import run_format_option
from truegreen.cli.output import emit
from truegreen.execute.rundir import load_run
from truegreen.features.coverage.last_report import report_for
from truegreen.git.repository import Repository
from truegreen.model.verdict import Refusal
from truegreen.report.run import run_lines
from truegreen.report.text import write


@click.command()
@click.argument("run", required=False, type=click.Path(readable=False))
@click.option(
    "--html", is_flag=True, help="Write the run's page into its directory, and print where."
)
@run_format_option
def show(run: str | None, html: bool, output_format: str) -> None:
    """Show a past run, by default the last. RUN is its directory, or that directory's name."""
    worktree = None
    with suppress(Refusal):
        worktree = Repository.discover().root
    record = load_run(worktree, run)
    record.last_report = report_for(record, worktree) if worktree else None
    if html:
        from truegreen.report.page import write_page

        write(
            sys.stdout if output_format == "human" else sys.stderr,
            [str(write_page(record, worktree))],
        )
    if not html or output_format != "human":
        emit(record, output_format, run_lines, live=False)
