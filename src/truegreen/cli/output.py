"""Prints a result in the format that was asked for."""

import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from truegreen.model.plan import Document
from truegreen.model.verdict import Diagnostic
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write
from truegreen.state.codec import dumps

REFUSED = 2
D = TypeVar("D", bound=Document)


def emit(document: D, output_format: str, in_words: Callable[[D], list[str]]) -> None:
    if output_format == "json":
        print(dumps(document))
    else:
        write(sys.stdout, in_words(document))


def refuse(diagnostics: Sequence[Diagnostic], argv: list[str]) -> int:
    """A script that asked for JSON gets it here too."""
    write(sys.stderr, diagnostic_lines(diagnostics, "error: "))
    if argv[:1] != ["run"] and ("--format=json" in argv or ("--format", "json") in pairwise(argv)):
        print(dumps(Document(tree=None, diagnostics=list(diagnostics))))
    return REFUSED
