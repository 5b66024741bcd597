"""What `doctor` reports."""

from typing import Literal

from msgspec import Struct

from truegreen.model.verdict import Diagnostic


class Finding(Struct, frozen=True):
    """One line of the report. Only an error makes `doctor` fail."""

    level: Literal["ok", "warning", "error"]
    topic: str
    diagnostic: Diagnostic


def ok(topic: str, message: str) -> Finding:
    """A finding that something works."""
    return Finding("ok", topic, Diagnostic("ok", message))


def problem(topic: str, diagnostic: Diagnostic, *, is_error: bool) -> Finding:
    """An error, or else a warning."""
    if is_error:
        return Finding("error", topic, diagnostic)
    return Finding("warning", topic, diagnostic)
