"""The `why` command."""

from typing import Any

import click

from truegreen.check.explain import explain
from truegreen.cli.options import (
    format_option,
    request_from,
    tree_options,
)
from truegreen.cli.output import emit
from truegreen.features.registry import open_check
from truegreen.report.plan import explanation_lines


@click.command()
@click.argument("path", type=click.Path(readable=False))
@tree_options
@format_option
def why(path: str, output_format: str, **options: Any) -> None:
    """Show what a test depends on, or which tests depend on a file."""
    emit(explain(open_check(request_from(options)), path), output_format, explanation_lines)
