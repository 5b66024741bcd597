"""Prints a result in the format that was asked for, with its secrets hidden.

Each format but the terminal's is a module of `report`, which is loaded only when it is wanted.
"""

import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import TextIO, TypeVar

from truegreen.cli import REPORTS
from truegreen.features.sections import sections_of
from truegreen.model.plan import Document, Plan, RunRecord, no_run
from truegreen.model.verdict import Diagnostic
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.run import run_lines
from truegreen.report.text import inert_json, write
from truegreen.state.codec import dumps
from truegreen.state.secrets import SECRETS

D = TypeVar("D", bound=Document)


def emit(document: D, output_format: str, in_words: Callable[[D], list[str]]) -> None:
    """Print a document as JSON, or as the lines that `in_words` makes of it."""
    document = SECRETS.hidden_in(document)
    if output_format == "json":
        _print_json(document)
    else:
        write(sys.stdout, in_words(document))


def emit_plan(plan: Plan, output_format: str) -> None:
    """Print a plan."""
    from truegreen.report.plan import plan_lines

    emit(plan, output_format, lambda shown: plan_lines(shown, sections_of(shown)))


def emit_run(record: RunRecord, output_format: str, *, live: bool = True) -> None:
    """Print a run. One that is `live` has just ended, so a CI system is told of it too."""
    record = SECRETS.hidden_in(record)
    if live:
        _announce(record, stream_beside(output_format))
    if output_format == "json":
        _print_json(record)
    elif output_format in REPORTS:
        render = getattr(import_module(f"truegreen.report.{output_format}"), output_format)
        print(render(record, sections_of(record)))
    else:
        write(sys.stdout, run_lines(record, sections_of(record)))


def emit_page(record: RunRecord, worktree: Path | None, output_format: str) -> None:
    """Write a run's page into its directory, and print where that is."""
    from truegreen.report.page import write_page

    page = write_page(record, sections_of(record), worktree)
    write(stream_beside(output_format), [str(page)])


def emit_refusal(diagnostics: Sequence[Diagnostic], argv: list[str]) -> None:
    """Say why nothing was judged. A script that asked for a document gets one here too."""
    shown = SECRETS.hidden_in(list(diagnostics))
    write(sys.stderr, diagnostic_lines(shown, "error: "))
    if _command_name(argv) == "run":  # The rest of its arguments are another program's.
        return
    record = no_run(shown)
    _announce(record, sys.stderr)
    if _asks_for("json", argv):
        _print_json(Document(tree=None, diagnostics=shown))
    for report in REPORTS:
        if _asks_for(report, argv):
            emit_run(record, report, live=False)


def stream_beside(output_format: str) -> TextIO:
    """Where words for people go. Any format but `human` has standard output to itself."""
    if output_format == "human":
        return sys.stdout
    return sys.stderr


def _print_json(document: Document) -> None:
    print(inert_json(dumps(document)))


def _announce(record: RunRecord, stream: TextIO) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from truegreen.report.github import announce

        announce(record, sections_of(record), stream)


def _command_name(argv: list[str]) -> str | None:
    for word in argv:
        if not word.startswith("-"):
            return word
    return None


def _asks_for(output_format: str, argv: list[str]) -> bool:
    return f"--format={output_format}" in argv or ("--format", output_format) in pairwise(argv)
