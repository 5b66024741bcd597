"""The `doctor` command."""

import sys
from collections.abc import Iterable

import click

from truegreen.cli import REFUSED
from truegreen.cli.verdict import EXIT_STATUS
from truegreen.features.guards.gates import contract_gates
from truegreen.features.publish.fetching import ledger_problems
from truegreen.model.verdict import Verdict
from truegreen.report.text import indented, write
from truegreen.setup.doctor import examine
from truegreen.setup.findings import Finding
from truegreen.setup.self_test import self_test

_LEVEL_WIDTH = 8


@click.command()
@click.option(
    "--self-test",
    "is_self_test",
    is_flag=True,
    help="Show that the hook refuses children that lie, in a scratch repository.",
)
def doctor(is_self_test: bool) -> int:
    """Say what works on this machine, and how to fix what does not."""
    if is_self_test:
        return _print_findings(self_test(), status_on_error=EXIT_STATUS[Verdict.FAIL])
    findings = examine(contract_gates, ledger_problems)
    return _print_findings(findings, status_on_error=REFUSED)


def _print_findings(findings: Iterable[Finding], status_on_error: int) -> int:
    """Each is printed as soon as it is known, since some take seconds."""
    status = 0
    for finding in findings:
        write(sys.stdout, _finding_lines(finding))
        if finding.level == "error":
            status = status_on_error
    return status


def _finding_lines(finding: Finding) -> list[str]:
    diagnostic = finding.diagnostic
    message = diagnostic.message
    if diagnostic.path:
        message = f"{diagnostic.path}: {message}"
    lines = [f"{finding.level:<{_LEVEL_WIDTH}}{finding.topic}: {message}"]
    if diagnostic.hint:
        lines.extend(indented([diagnostic.hint], _LEVEL_WIDTH))
    return lines
