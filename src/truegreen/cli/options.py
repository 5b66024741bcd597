"""The options that several commands share."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import structs

from truegreen.cli import REPORTS
from truegreen.context.request import Request
from truegreen.git.repository import Repository
from truegreen.model.shards import MOST_SHARDS, Shard
from truegreen.model.verdict import Refusal

F = TypeVar("F", bound=Callable[..., Any])

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["human", "json"]),
    default="human",
    help="JSON goes alone to standard output.",
)

run_format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["human", "json", *REPORTS]),
    metavar="FORMAT",
    default="human",
    help="`human`, or alone on standard output: `json`, `junit` or `sarif`.",
)


publish_option = click.option(
    "--publish", is_flag=True, help="On a pass, write what it proved to the shared ledger."
)

serial_option = click.option("--serial", is_flag=True, help="One process at a time.")

keep_going_option = click.option(
    "--keep-going", is_flag=True, help="Go on after the first failure."
)

run_dir_option = click.option(
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep this run's evidence.",
)


def tree_options(command: F) -> F:
    """The options that say which tree is meant."""
    return _with_options(
        command,
        click.option("--staged", is_flag=True, help="Take the index, not the working tree."),
        click.option("--rev", metavar="REV", help="Take this revision, not the working tree."),
    )


def selection_options(command: F) -> F:
    """The arguments and options that say what a check covers."""
    return _with_options(
        command,
        click.argument("gates", metavar="[GATE]...", nargs=-1, shell_complete=gate_names),
        tree_options,
        click.option(
            "--base", metavar="REV", help="Take this revision as green. Also TRUEGREEN_BASE."
        ),
        click.option(
            "--all",
            is_flag=True,
            help="Run all of every `commit` and `full` gate, and reuse nothing.",
        ),
        click.option(
            "--stage",
            type=click.Choice(["commit", "full"]),
            default="commit",
            help="With `full`, also the full gates.",
        ),
        click.option(
            "--only",
            metavar="GLOB",
            multiple=True,
            help="Only these test files. The verdict is partial.",
        ),
        click.option(
            "--no-browser",
            is_flag=True,
            help="No gate that drives a browser. The verdict is partial.",
        ),
    )


def shard_options(command: F) -> F:
    """The options that give a machine one part of a check."""
    return _with_options(
        command,
        click.option(
            "--plan",
            metavar="FILE",
            type=click.Path(path_type=Path),
            help="Follow this saved plan.",
        ),
        click.option(
            "--shard",
            metavar="I/N",
            callback=_shard,
            help="Take part I, from 1, of N. `merge` joins them.",
        ),
        click.option(
            "--exclusive",
            type=click.Choice(["only", "skip"]),
            help="Take only the exclusive gates, or all but those.",
        ),
    )


def request_from(options: dict[str, Any]) -> Request:
    """The request that these options stand for. Raises `UsageError` for two that conflict."""
    if exclusive := options.pop("exclusive", None):
        options["shard"] = structs.replace(options["shard"] or Shard(), exclusive=exclusive)
    request = Request(**options)
    if request.staged and request.rev is not None:
        raise click.UsageError("--staged and --rev each name a tree. Give one of them.")
    if request.publish and request.shard:
        raise click.UsageError("A shard proves only a part. Give --publish to `truegreen merge`.")
    return request


def current_worktree() -> Path | None:
    """The root of the checkout, for a command that also works outside one."""
    try:
        return Repository.discover().root
    except Refusal:
        return None


def _with_options(command: F, *options: Callable[[F], F]) -> F:
    """The help lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def _shard(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    if match := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text):
        shard = Shard(index=int(match[1]), count=int(match[2]))
        if 1 <= shard.index <= shard.count <= MOST_SHARDS:
            return shard
    raise click.BadParameter(f"write it as in 2/4, where 1 <= I <= N <= {MOST_SHARDS}.")


def gate_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """For shell completion: the gates of the config on disk that start with what was typed."""
    from truegreen.config.load import CONFIG, PYPROJECT
    from truegreen.context.policy import load_for
    from truegreen.git.capture import Index

    with suppress(Refusal, OSError):
        repository = Repository.discover()
        root = repository.root
        tree = Index(repository).staged_tree()
        for name in (CONFIG, PYPROJECT):
            if not (root / name).exists():
                continue
            if policy := load_for(tree, name, (root / name).read_bytes()):
                names = {**policy.gates, **policy.packages.groups}
                return [gate for gate in names if gate.startswith(typed)]
    return []
