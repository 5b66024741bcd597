from typing import Any

import click

from truegreen.check.adhoc import run_command
from truegreen.cli.options import request_from, tree_options
from truegreen.model.verdict import Diagnostic, Refusal


@click.command(context_settings={"allow_interspersed_args": False})
@tree_options
@click.argument("command", metavar="-- CMD...", nargs=-1, required=True)
def run(command: tuple[str, ...], **options: Any) -> int:
    """Run a command in the sandbox, on the snapshot, and exit with its status."""
    ended = run_command(request_from(options), command)
    if ended.code is not None:
        return ended.code
    if ended.signal:
        return 128 + ended.signal
    raise Refusal(Diagnostic("never-started", f"the command never started ({ended.start_error})"))
