"""The list of commands. Each is a module of `commands`, loaded when it is called."""

from importlib import import_module

import click

from truegreen import __version__

_COMMANDS = (
    "init",
    "check",
    "plan",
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
        command: click.Command = getattr(
            import_module(f"truegreen.cli.commands.{cmd_name}"), cmd_name
        )
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for near in get_close_matches(args[0], _COMMANDS, 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {near!r}?")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="truegreen %(version)s")
def truegreen() -> None:
    """Is this exact git tree green?

    Exit status: 0 pass, 1 fail, 2 usage or config, 3 incomplete, 70 our own bug, 130 interrupted.
    """


def run_command(argv: list[str]) -> int:
    try:
        return int(truegreen.main(argv, prog_name="truegreen", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort as error:
        raise KeyboardInterrupt from error
