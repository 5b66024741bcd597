"""The `completion` command."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    For bash: eval "$(truegreen completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer
    root = context.find_root().command
    click.echo(completer(root, {}, "truegreen", "_TRUEGREEN_COMPLETE").source())
