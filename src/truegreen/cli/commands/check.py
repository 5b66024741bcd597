"""The `check` command."""

from typing import Any

import click

from truegreen.cli.options import (
    keep_going_option,
    publish_option,
    request_from,
    run_dir_option,
    run_format_option,
    selection_options,
    serial_option,
    shard_options,
)
from truegreen.cli.verdict import run_check


@click.command()
@selection_options
@shard_options
@serial_option
@keep_going_option
@run_dir_option
@publish_option
@click.option(
    "--allow-weakening", is_flag=True, help='Let this check pass despite weakening = "block".'
)
@run_format_option
def check(output_format: str, **options: Any) -> int:
    """Run what a change can affect, and give a verdict."""
    return run_check(request_from(options), output_format)
