"""The `run` command."""

import sys
from typing import Any

import click

from truegreen.cli.options import (
    request_from,
    tree_options,
)
from truegreen.execute.adhoc import run_command
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write


@click.command(context_settings={"allow_interspersed_args": False})
@tree_options
@click.option("--browser", is_flag=True, help="Start Chromium beside it, at TRUEGREEN_CDP.")
@click.argument("command", metavar="-- CMD...", nargs=-1, required=True)
def run(command: tuple[str, ...], browser: bool, **options: Any) -> int:
    """Run a command in the sandbox, on the snapshot. It exits with that command's status."""
    ended = run_command(request_from(options), command, browser=browser, say=_say)
    if ended.code is not None:
        return ended.code
    if ended.signal:
        return 128 + ended.signal
    raise Refusal(Diagnostic("never-started", f"the command never started ({ended.start_error})"))


def _say(diagnostic: Diagnostic) -> None:
    write(sys.stderr, diagnostic_lines([diagnostic], "warning: "))
