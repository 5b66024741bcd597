import json
from pathlib import Path
from typing import Any

import click

from truegreen.cli.options import request_from, run_format_option, tree_options
from truegreen.cli.output import REPORTS, emit
from truegreen.cli.verdict import EXIT_STATUS, run_rules
from truegreen.features.rules.stage import selected_value
from truegreen.model.plan import SelectedValue
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines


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
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to keep this run's evidence.",
)
@run_format_option
def rules(names: tuple[str, ...], selector: str | None, output_format: str, **options: Any) -> int:
    """Judge the rules alone, or only those that are named."""
    request = request_from(options)
    if selector is None:
        return run_rules(request, names, output_format)
    if names or output_format in REPORTS:
        raise click.UsageError(
            "--select judges no rule, so it takes no NAME and gives no SARIF or JUnit XML."
        )
    selected = selected_value(request.snapshot().tree, selector)
    emit(selected, output_format, _value_lines)
    return EXIT_STATUS[Verdict.INCOMPLETE if selected.diagnostics else Verdict.PASS]


def _value_lines(selected: SelectedValue) -> list[str]:
    problems = diagnostic_lines(selected.diagnostics, "error: ")
    return problems or json.dumps(selected.value, indent=2, ensure_ascii=False).split("\n")
