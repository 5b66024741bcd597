"""The `hook` command."""

import sys

import click

from truegreen.cli.verdict import run_hook, run_stop_hook
from truegreen.git.repository import Repository
from truegreen.model.agents import AGENTS, CHECK_SECONDS
from truegreen.report.text import write
from truegreen.setup.agent_hooks import AgentSettings
from truegreen.setup.hooks import NAMES, Hooks

_AGENT_NAMES = click.Choice(list(AGENTS))
_SECONDS = click.FloatRange(min=0.001, max=24 * 3600)
_agent_option = click.option(
    "--agent", type=_AGENT_NAMES, help="This coding agent's stop hook, in place of git's hooks."
)


@click.group()
def hook() -> None:
    """Install, remove or run the git hooks, or a coding agent's."""


@hook.command()
@_agent_option
def install(agent: str | None) -> None:
    """Install the hooks. One that is already there is kept, and runs first."""
    write(sys.stdout, _hooks_of(agent).install())


@hook.command()
@_agent_option
def uninstall(agent: str | None) -> None:
    """Remove the hooks, and put back what was there before."""
    write(sys.stdout, _hooks_of(agent).uninstall())


@hook.command(context_settings={"ignore_unknown_options": True})
@click.argument("name", type=click.Choice([*NAMES, "stop"]))
@click.argument("given", metavar="[ARGUMENT]...", nargs=-1)
def run(name: str, given: tuple[str, ...]) -> int:
    """Do a hook's work: check the index, a push, or for `stop` the working tree.

    For a push, the first ARGUMENT is the remote. `stop` takes the agent, and a limit in seconds.
    """
    if name != "stop":
        return run_hook(name, given)
    agent = "claude-code"
    seconds: float = CHECK_SECONDS
    if given:
        agent = _AGENT_NAMES(given[0])
    if given[1:]:
        seconds = _SECONDS(given[1])
    return run_stop_hook(agent, seconds)


def _hooks_of(agent: str | None) -> Hooks | AgentSettings:
    repository = Repository.discover()
    if agent:
        return AgentSettings(repository.root, agent)
    return Hooks(repository)
