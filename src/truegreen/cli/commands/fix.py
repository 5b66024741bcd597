"""The `fix` command."""

from typing import Any

import click

from truegreen.cli.options import gate_names
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.context.request import Request
from truegreen.context.tree import open_context
from truegreen.features.fix.command import fix_files


@click.command()
@click.argument("gates", metavar="[GATE]...", nargs=-1, shell_complete=gate_names)
@click.option("--staged", is_flag=True, help="Fix what is staged, and stage the fixes.")
@click.option("--all", is_flag=True, help="Fix every file, changed or not.")
def fix(**options: Any) -> int:
    """Run the gates' `fix` commands in the sandbox, and apply the result."""
    return EXIT_STATUS[fix_files(open_context(Request(**options)))]
