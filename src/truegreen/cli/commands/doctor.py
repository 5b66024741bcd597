import sys

import click

from truegreen.cli.output import REFUSED
from truegreen.report.text import write
from truegreen.setup.doctor import examine


@click.command()
def doctor() -> int:
    """Say what works on this machine, and how to fix what does not."""
    status = 0
    for finding in examine():
        found = finding.diagnostic
        place = f"{found.path}: " if found.path else ""
        lines = [f"{finding.level:<8}{finding.topic}: {place}{found.message}"]
        write(sys.stdout, [*lines, *([f"{'':<8}{found.hint}"] if found.hint else [])])
        status = REFUSED if finding.level == "error" else status
    return status
