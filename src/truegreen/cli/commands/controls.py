"""The `controls` command."""

import sys
from typing import Any

import click

from truegreen.check.records import Interrupted
from truegreen.cli.options import (
    request_from,
    run_dir_option,
    run_format_option,
    serial_option,
    tree_options,
)
from truegreen.cli.output import emit_run
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.context.tree import open_context
from truegreen.features.controls.declared.command import check_controls
from truegreen.features.controls.report import toml_lines
from truegreen.features.registry import check_of_gates, features_for_controls
from truegreen.features.sections import sections_of
from truegreen.model.plan import RunRecord
from truegreen.report.progress import progress
from truegreen.report.run import run_lines
from truegreen.report.text import write
from truegreen.state.secrets import SECRETS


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
    "--browser/--no-browser",
    default=None,
    help="With --change, whether to use the gates that drive a browser. They are left out.",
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
@serial_option
@run_dir_option
@run_format_option
def controls(
    names: tuple[str, ...], change: bool, toml: bool, output_format: str, **options: Any
) -> int:
    """Break the code on purpose, and see that the tests notice."""
    drawing = _given(options, "faults", "seed")
    browser = options.pop("browser")
    has_option_of_change = drawing or toml or options["base"] or options["stage"]
    if not change and (has_option_of_change or browser is not None):
        raise click.UsageError(
            "--base, --stage, --browser, --faults, --seed and --toml go with --change."
        )
    options["no_browser"] = change and not browser
    if change and names:
        raise click.UsageError("--change judges no declared control, so it takes no NAME.")
    if toml and output_format != "human":
        raise click.UsageError(
            "--toml is a format of its own. In JSON, each caught fault has its `control`."
        )
    options["stage"] = options["stage"] or "commit"
    options["keep_going"] = not change
    request = request_from(options)
    context = open_context(request)
    try:
        with progress(sys.stderr) as listener:
            if change:
                from truegreen.features.controls.change.command import check_change

                record = check_change(context, check_of_gates, listener, drawing)
            else:
                record = check_controls(context, features_for_controls(context), listener, names)
    except Interrupted as interrupted:
        _print(interrupted.record, output_format, toml)
        raise
    _print(record, output_format, toml)
    return EXIT_STATUS[record.verdict]


def _given(options: dict[str, Any], *names: str) -> dict[str, int]:
    """Take these out of `options`, and return those that the user gave."""
    given = {}
    for name in names:
        value = options.pop(name)
        if value is not None:
            given[name] = value
    return given


def _print(record: RunRecord, output_format: str, toml: bool) -> None:
    """With `toml`, standard output may be going into the config, so nothing else may reach it."""
    if not toml:
        emit_run(record, output_format)
        return
    shown = SECRETS.hidden_in(record)
    write(sys.stderr, run_lines(shown, sections_of(shown)))
    if record.change:
        write(sys.stdout, toml_lines(record.change))
