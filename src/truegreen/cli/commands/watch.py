"""The `watch` command."""

import gc

import click

from truegreen.cli.options import gate_names


@click.command()
@click.argument("gates", metavar="[GATE]...", nargs=-1, shell_complete=gate_names)
@click.option(
    "--idle-after",
    type=click.FloatRange(min=0, max=1e6),
    default=60,
    metavar="SECONDS",
    help="When to rerun the oldest passes. The default is 60.",
)
@click.option("--no-idle", is_flag=True, help="Never rerun passes that still hold.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["human", "json"]),
    default="human",
    help="With `json`, each check is one line of JSON.",
)
@click.option("--worker", is_flag=True, hidden=True)
def watch(
    gates: tuple[str, ...], idle_after: float, no_idle: bool, output_format: str, worker: bool
) -> None:
    """Check the working tree after each save."""
    if worker:
        _serve()
        return
    from truegreen.features.watch import command

    gc.enable()  # Unlike any other command, this one lasts.
    command.watch(gates, None if no_idle else idle_after, as_json=output_format == "json")


def _serve() -> None:
    from truegreen.features.registry import open_check
    from truegreen.features.sections import sections_of
    from truegreen.features.watch.worker import OtherFeatures, serve
    from truegreen.setup.gc import collect_if_due

    serve(OtherFeatures(open_check, sections_of))
    collect_if_due()
