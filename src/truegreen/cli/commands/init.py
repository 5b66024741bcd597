"""The `init` command."""

import sys
from pathlib import Path

import click

from truegreen.git.capture import Snapshot
from truegreen.model.verdict import Diagnostic
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write
from truegreen.sandbox.engines import try_preferred_engine
from truegreen.setup.hooks import Hooks
from truegreen.setup.init import copy_browser_module, write_config


@click.command()
@click.option(
    "--browser-module",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Only copy the typed module for driver scripts into this folder.",
)
def init(browser_module: Path | None) -> None:
    """Write a config and install the hooks. The config has the runners and linters found here."""
    if browser_module:
        write(sys.stdout, copy_browser_module(browser_module))
        return
    snapshot = Snapshot()
    account = write_config(snapshot)
    write(sys.stdout, account.found)
    write(sys.stdout, Hooks(snapshot.repository).install())
    engine = try_preferred_engine()
    if isinstance(engine, Diagnostic):
        write(sys.stdout, diagnostic_lines([engine], "warning: "))
    write(sys.stdout, account.next_steps)
