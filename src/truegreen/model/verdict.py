"""Verdicts, and the diagnostics that explain them."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct


class Verdict(StrEnum):
    """`pass` needs evidence, `fail` found a fault, and `incomplete` lacks evidence."""

    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """A fail outranks an incomplete, and no verdict at all is incomplete."""
    found = set(verdicts)
    if Verdict.FAIL in found:
        return Verdict.FAIL
    if found == {Verdict.PASS}:
        return Verdict.PASS
    return Verdict.INCOMPLETE


class Diagnostic(Struct, frozen=True):
    """One problem: `message` names the cause and `hint` the fix."""

    id: str
    message: str
    hint: str | None = None
    path: str | None = None
    line: int | None = None


class Refusal(Exception):
    """Bad usage, bad config or a missing prerequisite: nothing was judged."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("; ".join(diagnostic.message for diagnostic in diagnostics))
        self.diagnostics = diagnostics
