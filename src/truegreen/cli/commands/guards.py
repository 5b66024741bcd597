"""The `guards` command."""

from typing import Any

import click

from truegreen.cli.options import (
    request_from,
    run_dir_option,
    run_format_option,
    serial_option,
    tree_options,
)
from truegreen.cli.verdict import run_check


@click.command()
@click.argument("guards", metavar="[NAME]...", nargs=-1)
@tree_options
@serial_option
@run_dir_option
@run_format_option
def guards(output_format: str, **options: Any) -> int:
    """Run the guard contracts alone, or only those that are named."""
    request = request_from(options | {"all": True, "keep_going": True})
    return run_check(request, output_format)
