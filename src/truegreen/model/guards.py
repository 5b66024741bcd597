"""How a guard broke its contract."""

from msgspec import Struct

from truegreen.model.outcome import Failure
from truegreen.model.verdict import Diagnostic

UNUSED_WAIVER = "an unused waiver"


class GuardFailure(Struct, frozen=True):
    """One case that failed. Its values are text for people: JSON has no NaN or `undefined`."""

    case: str
    input: str
    expected: str
    returned: str

    @property
    def is_case(self) -> bool:
        """False for a waiver that was not needed, which is listed among the failures."""
        return self.case != UNUSED_WAIVER

    @property
    def lines(self) -> list[str]:
        """The three values, aligned."""
        return [
            f"input:    {self.input}",
            f"expected: {self.expected}",
            f"returned: {self.returned}",
        ]


class Fault(Failure, frozen=True, kw_only=True):
    """A contract's failure on its way through the machinery for tests, with its parts intact."""

    found: GuardFailure | Diagnostic
