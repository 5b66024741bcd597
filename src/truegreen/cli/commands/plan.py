"""The `plan` command."""

from typing import Any

import click

from truegreen.cli.options import (
    format_option,
    request_from,
    selection_options,
)
from truegreen.cli.verdict import run_plan


@click.command()
@selection_options
@format_option
def plan(output_format: str, **options: Any) -> int:
    """Show what `check` would run, and why. Runs no test."""
    return run_plan(request_from(options), output_format)
