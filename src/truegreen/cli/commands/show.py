"""The `show` command."""

import click
from msgspec import structs

from truegreen.cli.options import current_worktree, run_format_option
from truegreen.cli.output import emit_page, emit_run
from truegreen.execute.stored_runs import load_run
from truegreen.features.coverage.last_report import report_for


@click.command()
@click.argument("run", required=False, type=click.Path(readable=False))
@click.option(
    "--html", is_flag=True, help="Write the run's page into its directory, and print where."
)
@run_format_option
def show(run: str | None, html: bool, output_format: str) -> None:
    """Show a past run, by default the last. RUN is its directory, or that directory's name."""
    worktree = current_worktree()
    record = load_run(worktree, run)
    last_report = None
    if worktree:
        last_report = report_for(record, worktree)
    record = structs.replace(record, last_report=last_report)
    if html:
        emit_page(record, worktree, output_format)
    if not html or output_format != "human":
        emit_run(record, output_format, live=False)
