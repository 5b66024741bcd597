from typing import Any

import click

from truegreen.check.opening import open_session
from truegreen.cli.options import format_option, request_from, selection_options
from truegreen.cli.output import emit
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.model.verdict import Verdict


@click.command()
@selection_options
@format_option
def plan(output_format: str, **options: Any) -> int:
    """Show what `check` would run, and why. Runs no test."""
    session = open_session(request_from(options))
    from truegreen.check import whole
    from truegreen.report.plan import plan_lines

    planned = whole.plan(session())
    emit(planned, output_format, plan_lines)
    parts = (planned.gates, planned.controls, planned.guards)
    blocked = any(entry.status is Verdict.INCOMPLETE for found in parts for entry in found)
    return EXIT_STATUS[Verdict.INCOMPLETE] if blocked else 0
