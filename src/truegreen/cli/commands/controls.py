import sys
from pathlib import Path
from typing import Any

import click

from truegreen.check.records import Interrupted
from truegreen.check.session import Session
from truegreen.cli.options import request_from, run_format_option, tree_options
from truegreen.cli.output import emit
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.features.controls.alone import check_controls
from truegreen.features.controls.report import toml_lines
from truegreen.model.plan import RunRecord
from truegreen.report.progress import progress
from truegreen.report.run import run_lines
from truegreen.report.text import write


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@tree_options
@click.option(
    "--change",
    is_flag=True,
    help="Try small faults in the changed lines, and the new tests on the base.",
)
@click.option(
    "--base", metavar="REV", help="With --change, what to compare with. Also TRUEGREEN_BASE."
)
@click.option(
    "--stage",
    type=click.Choice(["commit", "full"]),
    help="With --change, `full` also uses the full gates.",
)
@click.option(
    "--faults",
    type=click.IntRange(0, 10_000),
    metavar="N",
    help="With --change, the most faults to try.",
)
@click.option("--seed", type=int, help="With --change, draws other faults.")
@click.option(
    "--toml", is_flag=True, help="With --change, print only the caught faults, as controls to keep."
)
@click.option("--all", is_flag=True, help="Reuse nothing.")
@click.option("--serial", is_flag=True, help="One process at a time.")
@click.option(
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep this run's evidence.",
)
@run_format_option
def controls(
    names: tuple[str, ...], change: bool, toml: bool, output_format: str, **options: Any
) -> int:
    """Break the code on purpose, and see that the tests notice."""
    given = {name: value for name in ("faults", "seed") if (value := options.pop(name)) is not None}
    if not change and (given or toml or options["base"] or options["stage"]):
        raise click.UsageError("--base, --stage, --faults, --seed and --toml go with --change.")
    if change and names:
        raise click.UsageError("--change judges no declared control, so it takes no NAME.")
    if toml and output_format != "human":
        raise click.UsageError(
            "--toml is a format of its own. In JSON, each caught fault has its `control`."
        )
    request = request_from(
        options | {"keep_going": not change, "stage": options["stage"] or "commit"}
    )
    session = Session(request)
    try:
        with progress(sys.stderr) as listener:
            if change:
                from truegreen.features.controls.change import check_change

                record = check_change(session, listener, given)
            else:
                record = check_controls(session, listener, names)
    except Interrupted as interrupted:
        _print(interrupted.record, output_format, toml)
        raise
    _print(record, output_format, toml)
    return EXIT_STATUS[record.verdict]


def _print(record: RunRecord, output_format: str, toml: bool) -> None:
    """With `toml`, standard output may be going into the config, so nothing else may reach it."""
    if toml:
        write(sys.stderr, run_lines(record))
        write(sys.stdout, toml_lines(record.change) if record.change else [])
    else:
        emit(record, output_format, run_lines)
