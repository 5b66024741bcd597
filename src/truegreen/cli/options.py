"""The options that several commands share."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import structs

from truegreen.check.request import Request
from truegreen.cli.output import REPORTS
from truegreen.git.repository import Repository
from truegreen.model.shards import MOST_SHARDS, Shard
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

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


def tree_options(command: F) -> F:
    command = click.option(
        "--rev", metavar="REV", help="Take this revision, not the working tree."
    )(command)
    return click.option("--staged", is_flag=True, help="Take the index, not the working tree.")(
        command
    )


def selection_options(command: F) -> F:
    for option in (
        click.option(
            "--no-browser",
            is_flag=True,
            help="No gate that drives a browser. The verdict is partial.",
        ),
        click.option(
            "--only",
            metavar="GLOB",
            multiple=True,
            help="Only these test files. The verdict is partial.",
        ),
        click.option(
            "--stage",
            type=click.Choice(["commit", "full"]),
            default="commit",
            help="With `full`, also the full gates.",
        ),
        click.option(
            "--all",
            is_flag=True,
            help="Run all of every `commit` and `full` gate, and reuse nothing.",
        ),
        click.option(
            "--base", metavar="REV", help="Take this revision as green. Also TRUEGREEN_BASE."
        ),
        tree_options,
        click.argument("gates", metavar="[GATE]...", nargs=-1, shell_complete=gate_names),
    ):
        command = option(command)
    return command


def shard_options(command: F) -> F:
    for option in (
        click.option(
            "--exclusive",
            type=click.Choice(["only", "skip"]),
            help="Take only the exclusive gates, or all but those.",
        ),
        click.option(
            "--shard",
            metavar="I/N",
            callback=_shard,
            help="Take part I, from 1, of N. `merge` joins them.",
        ),
        click.option(
            "--plan",
            metavar="FILE",
            type=click.Path(path_type=Path),
            help="Follow this saved plan.",
        ),
    ):
        command = option(command)
    return command


def _shard(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Shard | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= MOST_SHARDS:
        raise click.BadParameter(f"write it as in 2/4, where 1 <= I <= N <= {MOST_SHARDS}.")
    return Shard(int(match[1]), int(match[2]))


def request_from(options: dict[str, Any]) -> Request:
    if exclusive := options.pop("exclusive", None):
        options["shard"] = structs.replace(options["shard"] or Shard(), exclusive=exclusive)
    request = Request(**options)
    if request.staged and request.rev is not None:
        raise click.UsageError("--staged and --rev each name a tree. Give one of them.")
    if request.publish and request.shard:
        raise click.UsageError("A shard proves only a part. Give --publish to `truegreen merge`.")
    return request


def gate_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from truegreen.config.load import CONFIG, PYPROJECT, load_policy

    with suppress(Refusal, OSError):
        root = Repository.discover().root
        for name in (CONFIG, PYPROJECT):
            if (root / name).exists() and (
                policy := load_policy(name, (root / name).read_bytes(), RUNNERS)
            ):
                return [gate for gate in policy.gates if gate.startswith(typed)]
    return []
