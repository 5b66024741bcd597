from pathlib import Path
from typing import Any

import click

from truegreen.cli.options import (
    publish_option,
    request_from,
    run_format_option,
    selection_options,
    shard_options,
)
from truegreen.cli.verdict import EXIT_STATUS, run_check


@click.command()
@selection_options
@shard_options
@click.option("--serial", is_flag=True, help="One process at a time.")
@click.option("--keep-going", is_flag=True, help="Go on after the first failure.")
@click.option(
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep this run's evidence.",
)
@publish_option
@run_format_option
def check(output_format: str, **options: Any) -> int:
    """Run what a change can affect, and give a verdict."""
    return EXIT_STATUS[run_check(request_from(options), output_format)]
