"""The `coverage` command."""

from pathlib import Path
from typing import Any

import click

from truegreen.cli.options import (
    gate_names,
    keep_going_option,
    request_from,
    run_dir_option,
    run_format_option,
    serial_option,
    shard_options,
    tree_options,
)
from truegreen.cli.output import emit_run
from truegreen.cli.verdict import EXIT_STATUS, run_check
from truegreen.features.coverage.command import report_on_captures


@click.command()
@click.argument("gates", metavar="[GATE]...", nargs=-1, shell_complete=gate_names)
@tree_options
@click.option(
    "--base", metavar="REV", help="Also show the lines that changed since REV and are not proven."
)
@click.option("--report-only", is_flag=True, help="Apply no target.")
@click.option(
    "--captures",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Run nothing, and report on this NODE_V8_COVERAGE folder. It needs --report-only.",
)
@click.option(
    "--only", metavar="GLOB", multiple=True, help="Only these test files. The result is partial."
)
@click.option("--no-browser", is_flag=True, help="No browser gate. The result is partial.")
@shard_options
@serial_option
@keep_going_option
@run_dir_option
@run_format_option
def coverage(output_format: str, captures: Path | None, **options: Any) -> int:
    """Measure what the tests are proven to have run. It fails if that misses the target."""
    request = request_from(options | {"all": True, "coverage": True})
    if captures is None:
        return run_check(request, output_format)
    if not request.report_only:
        raise click.UsageError(
            "--captures needs --report-only: such a folder does not show which bytes ran."
        )
    if request.partial or request.plan:
        raise click.UsageError(
            "--captures runs no test, so it takes no GATE, --only, --no-browser or shard."
        )
    record = report_on_captures(request, captures)
    emit_run(record, output_format)
    return EXIT_STATUS[record.verdict]
