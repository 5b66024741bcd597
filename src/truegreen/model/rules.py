"""What came of a rule."""

from msgspec import Struct

from truegreen.model.verdict import Diagnostic, Verdict


class Finding(Struct, frozen=True, kw_only=True):
    """One violation of a rule."""

    path: str
    line: int | None = None
    message: str
    # The imports that lead from an entry to `path`.
    chain: tuple[str, ...] = ()
    # The text of `line`.
    excerpt: str | None = None


class RuleEntry(Struct, kw_only=True):
    """The result of one rule. `status` is null until it has run."""

    name: str
    status: Verdict | None = None
    # How many files, values or items.
    examined: int = 0
    why: str | None = None
    findings: list[Finding] = []
    # What evidence is missing.
    diagnostics: list[Diagnostic] = []


def baseline_lines_in(text: str) -> list[tuple[int, str]]:
    """The lines of a baseline that accept something, with their numbers."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]
