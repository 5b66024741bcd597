"""The `hook` command."""

import sys

import click

from truegreen.cli.verdict import run_hook
from truegreen.git.repository import Repository
from truegreen.report.text import write
from truegreen.setup.hooks import NAMES, Hooks


@click.group()
def hook() -> None:
    """Install, remove or run the git hooks."""


@hook.command()
def install() -> None:
    """Install the hooks. One that is already there is kept, and runs first."""
    write(sys.stdout, Hooks(Repository.discover()).install())


@hook.command()
def uninstall() -> None:
    """Remove the hooks, and put back what was there before."""
    write(sys.stdout, Hooks(Repository.discover()).uninstall())


@hook.command(context_settings={"ignore_unknown_options": True})
@click.argument("name", type=click.Choice(NAMES))
@click.argument("from_git", metavar="[ARGUMENT]...", nargs=-1)
def run(name: str, from_git: tuple[str, ...]) -> int:
    """Do a hook's work: check the index, or a push. For that, the first ARGUMENT is the remote."""
    return run_hook(name, from_git)
