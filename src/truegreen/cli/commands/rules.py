"""The `rules` command."""

import json
import sys
from typing import Any

import click

from truegreen.cli import REPORTS
from truegreen.cli.options import (
    request_from,
    run_dir_option,
    run_format_option,
    tree_options,
)
from truegreen.cli.output import emit
from truegreen.cli.verdict import EXIT_STATUS, run_rules
from truegreen.features.rules.command import baseline_lines
from truegreen.features.rules.judge import selected_value
from truegreen.model.plan import SelectedValue
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@tree_options
@click.option(
    "--select",
    "selector",
    metavar="FILE#PATH",
    help="Print what this selector yields, and judge no rule.",
)
@click.option(
    "--baseline", is_flag=True, help="Print all that one rule finds, as the lines of its baseline."
)
@run_dir_option
@run_format_option
def rules(
    names: tuple[str, ...], selector: str | None, baseline: bool, output_format: str, **options: Any
) -> int:
    """Judge the rules alone, or only those that are named."""
    request = request_from(options)
    if baseline:
        if len(names) != 1 or selector or output_format != "human":
            raise click.UsageError("--baseline takes one NAME, and no --select or --format.")
        write(sys.stdout, baseline_lines(request.snapshot(), names[0]))
        return 0
    if selector is None:
        return run_rules(request, names, output_format)
    if names or output_format in REPORTS:
        raise click.UsageError(
            "--select judges no rule, so it takes no NAME and gives no SARIF or JUnit XML."
        )
    selected = selected_value(request.snapshot().tree, selector)
    emit(selected, output_format, _value_lines)
    if selected.diagnostics:
        return EXIT_STATUS[Verdict.INCOMPLETE]
    return EXIT_STATUS[Verdict.PASS]


def _value_lines(selected: SelectedValue) -> list[str]:
    if selected.diagnostics:
        return diagnostic_lines(selected.diagnostics, "error: ")
    return json.dumps(selected.value, indent=2, ensure_ascii=False).split("\n")
