"""What came of editing a tree on purpose."""

from enum import StrEnum

from msgspec import Struct

from truegreen.model.verdict import Verdict


class ControlOutcome(StrEnum):
    """What became of an edit that was meant to be caught, or to be accepted."""

    CAUGHT = "caught"
    SURVIVED = "survived"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"
    STALE = "stale"

    @property
    def verdict(self) -> Verdict:
        """A pass if the edit fared as meant, a fail if it did not, and else incomplete."""
        if self in (ControlOutcome.CAUGHT, ControlOutcome.ACCEPTED):
            return Verdict.PASS
        if self in (ControlOutcome.SURVIVED, ControlOutcome.REJECTED):
            return Verdict.FAIL
        return Verdict.INCOMPLETE


class Reaction(Struct, frozen=True):
    """What a test, a gate or a rule made of an edit. It has `fail` only if it ran and objected."""

    name: str
    status: Verdict
    detail: str = ""


class FaultEntry(Struct, frozen=True, kw_only=True):
    """One small fault in a changed line."""

    path: str
    line: int
    kind: str
    diff: str
    outcome: ControlOutcome | None = None
    # How many test files may execute it.
    tests: int = 0
    detail: str = ""
    seconds: float = 0.0
    caught_by: str | None = None
    # For a caught one, the TOML that declares it as a control.
    control: str | None = None


class BaseTrial(Struct, frozen=True):
    """What a new or changed test did on the base's source. With no `title` it is a whole file."""

    file: str
    title: str | None
    status: Verdict
    detail: str = ""


class ChangeEntry(Struct, frozen=True, kw_only=True):
    """How well the tests hold the lines that a change touched."""

    seed: int
    # How many faults the changed lines allow, of which `faults` were drawn.
    possible: int = 0
    faults: list[FaultEntry] = []
    on_base: list[BaseTrial] = []
    # Whether the config lets these findings decide the verdict.
    gating: bool = False
