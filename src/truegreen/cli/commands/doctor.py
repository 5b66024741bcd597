import sys

import click

from truegreen.cli.output import REFUSED
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.model.verdict import Verdict
from truegreen.report.text import write
from truegreen.setup.doctor import examine
from truegreen.setup.self_test import self_test


@click.command()
@click.option(
    "--self-test",
    "is_self_test",
    is_flag=True,
    help="Show that the hook refuses children that lie, in a scratch repository.",
)
def doctor(is_self_test: bool) -> int:
    """Say what works on this machine, and how to fix what does not."""
    status, failed = 0, EXIT_STATUS[Verdict.FAIL] if is_self_test else REFUSED
    for finding in self_test() if is_self_test else examine():
        found = finding.diagnostic
        place = f"{found.path}: " if found.path else ""
        lines = [f"{finding.level:<8}{finding.topic}: {place}{found.message}"]
        write(sys.stdout, [*lines, *([f"{'':<8}{found.hint}"] if found.hint else [])])
        status = failed if finding.level == "error" else status
    return status
