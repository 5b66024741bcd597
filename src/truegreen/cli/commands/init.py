import sys

import click

from truegreen.report.text import write
from truegreen.setup.hooks import Hooks
from truegreen.setup.init import write_config
from truegreen.snapshot.repository import Repository


@click.command()
def init() -> None:
    """Write a config for the runners and linters found here, and install the hooks."""
    repository = Repository.discover()
    write(sys.stdout, write_config(repository))
    write(sys.stdout, Hooks(repository).install())
