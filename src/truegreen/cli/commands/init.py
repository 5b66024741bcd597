import sys

import click

from truegreen.report.text import write
from truegreen.setup.hooks import Hooks
from truegreen.setup.init import write_config
from truegreen.snapshot.capture import Snapshot


@click.command()
def init() -> None:
    """Write a config for the runners and linters found here, and install the hooks."""
    snapshot = Snapshot()
    write(sys.stdout, write_config(snapshot))
    write(sys.stdout, Hooks(snapshot.repository).install())
