from pathlib import Path
from typing import Any

import click

from truegreen.cli.options import request_from, run_format_option, tree_options
from truegreen.cli.verdict import EXIT_STATUS, run_check


@click.command()
@click.argument("guards", metavar="[NAME]...", nargs=-1)
@tree_options
@click.option("--serial", is_flag=True, help="One process at a time.")
@click.option(
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep this run's evidence.",
)
@run_format_option
def guards(output_format: str, **options: Any) -> int:
    """Run the guard contracts alone, or only those that are named."""
    return EXIT_STATUS[
        run_check(request_from(options | {"all": True, "keep_going": True}), output_format)
    ]
