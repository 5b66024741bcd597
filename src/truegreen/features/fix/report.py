"""Tells the user what was fixed, and what was not."""

import sys
from collections.abc import Iterable, Mapping

from truegreen.features.fix.fixes import FileFix
from truegreen.model.verdict import Diagnostic
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write
from truegreen.state.secrets import SECRETS


def print_start(gate: str) -> None:
    """A fixer may take seconds."""
    write(sys.stderr, [f"{gate}: fixing"])


def print_fixed(files: Mapping[str, FileFix], *, are_staged: bool) -> None:
    """A line for each file, with the gates that fixed it."""
    verb = "fixed and staged" if are_staged else "fixed"
    lines = [f"{verb} {path} ({', '.join(files[path].gates)})" for path in sorted(files)]
    write(sys.stdout, lines)


def print_diagnostics(lead: str, diagnostics: Iterable[Diagnostic]) -> None:
    """Each after `lead`, which is `warning` or `error`."""
    write(sys.stdout, diagnostic_lines(SECRETS.hidden_in(list(diagnostics)), f"{lead}: "))
