"""Prints a result in the format that was asked for."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import pairwise
from typing import TextIO, TypeVar

from truegreen.model.plan import Document, RunRecord, no_run
from truegreen.model.verdict import Diagnostic
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import inert_json, write
from truegreen.state.codec import dumps
from truegreen.state.secrets import SECRETS

REFUSED = 2
# The formats that only a run has. Each is a module of `report`, with a function of the same name.
REPORTS = ("junit", "sarif")
D = TypeVar("D", bound=Document)


def emit(
    document: D, output_format: str, in_words: Callable[[D], list[str]], *, live: bool = True
) -> None:
    """A run that is not `live` has been announced before."""
    document = SECRETS.hidden_in(document)
    if isinstance(document, RunRecord) and live:
        _announce(document, sys.stdout if output_format == "human" else sys.stderr)
    if output_format == "json":
        print(inert_json(dumps(document)))
    elif isinstance(document, RunRecord) and output_format in REPORTS:
        print(getattr(import_module(f"truegreen.report.{output_format}"), output_format)(document))
    else:
        write(sys.stdout, in_words(document))


def refuse(diagnostics: Sequence[Diagnostic], argv: list[str]) -> int:
    """A script that asked for a document gets one here too."""
    diagnostics = SECRETS.hidden_in(list(diagnostics))
    write(sys.stderr, diagnostic_lines(diagnostics, "error: "))
    if argv[:1] == ["run"]:
        return REFUSED
    document = Document(tree=None, diagnostics=list(diagnostics))
    record = no_run(document.diagnostics)
    _announce(record, sys.stderr)
    for name in ("json", *REPORTS):
        if f"--format={name}" in argv or ("--format", name) in pairwise(argv):
            emit(document if name == "json" else record, name, lambda _: [], live=False)
    return REFUSED


def _announce(record: RunRecord, stream: TextIO) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from truegreen.report.github import announce

        announce(record, stream)
