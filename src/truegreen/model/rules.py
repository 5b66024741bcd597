"""What came of a rule."""

from msgspec import Struct

from truegreen.model.verdict import Diagnostic, Verdict


class Finding(Struct, frozen=True, kw_only=True):
    """One violation. `chain` leads from an entry to `path` by imports, and `excerpt` is the text of `line`."""

    path: str
    line: int | None = None
    message: str
    chain: tuple[str, ...] = ()
    excerpt: str | None = None


class RuleEntry(Struct, kw_only=True):
    """`status` is null until it has run. `diagnostics` say what evidence is missing."""

    name: str
    status: Verdict | None = None
    # How many files, values or items.
    examined: int = 0
    why: str | None = None
    findings: list[Finding] = []
    diagnostics: list[Diagnostic] = []
