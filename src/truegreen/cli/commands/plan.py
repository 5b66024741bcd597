from typing import Any

import click

from truegreen.check.whole import plan as make_plan
from truegreen.cli.options import format_option, request_from, selection_options
from truegreen.cli.output import emit
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.model.verdict import Verdict
from truegreen.report.plan import plan_lines


@click.command()
@selection_options
@format_option
def plan(output_format: str, **options: Any) -> int:
    """Show what `check` would run, and why. Runs no test."""
    planned = make_plan(request_from(options))
    emit(planned, output_format, plan_lines)
    parts = (planned.gates, planned.controls, planned.guards)
    blocked = any(entry.status is Verdict.INCOMPLETE for found in parts for entry in found)
    return EXIT_STATUS[Verdict.INCOMPLETE] if blocked else 0
