"""The table of commands. Each is a module of `commands`, loaded when it is called."""

from functools import cache
from importlib import import_module

import click

from truegreen import __version__
from truegreen.state import log

_COMMANDS = (
    "init",
    "check",
    "watch",
    "plan",
    "fix",
    "coverage",
    "rules",
    "controls",
    "guards",
    "why",
    "run",
    "show",
    "merge",
    "hook",
    "ci",
    "doctor",
    "gc",
    "schema",
    "completion",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return _load(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _COMMANDS and not ctx.resilient_parsing:
            _fail_if_misspelled(ctx, name)
        return super().resolve_command(ctx, args)


def _fail_if_misspelled(context: click.Context, name: str) -> None:
    from difflib import get_close_matches

    if near := get_close_matches(name, _COMMANDS, 1):
        context.fail(f"No such command {name!r}. Did you mean {near[0]!r}?")


@cache
def _load(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"truegreen.cli.commands.{name}"), name)
    _verbose_option(command)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _verbose_option(subcommand)
    return command


def _enable_log(context: click.Context, _parameter: click.Parameter, is_given: bool) -> None:
    if is_given and not context.resilient_parsing:
        log.enable()


_verbose_option = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=_enable_log,
    help="Log what truegreen does to standard error. Also TRUEGREEN_VERBOSE=1.",
)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="truegreen %(version)s")
@_verbose_option
def truegreen() -> None:
    """Is this exact git tree green?

    Exit status: 0 pass, 1 fail, 2 usage or config, 3 incomplete, 70 our own bug, 130 interrupted.
    """


def parse_and_run(argv: list[str]) -> int:
    """Run any command line, and return its exit status."""
    try:
        status = truegreen.main(argv, prog_name="truegreen", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort as error:
        raise KeyboardInterrupt from error
    return int(status or 0)
