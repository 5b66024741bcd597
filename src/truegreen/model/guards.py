"""How a guard broke its contract."""

from msgspec import Struct

from truegreen.model.outcome import Failure
from truegreen.model.verdict import Diagnostic

UNUSED_WAIVER = "an unused waiver"


class GuardFailure(Struct, frozen=True):
    """One case. The other fields are text for people, since JSON has no NaN and no `undefined`."""

    case: str
    input: str
    expected: str
    returned: str

    @property
    def is_case(self) -> bool:
        return self.case != UNUSED_WAIVER

    @property
    def lines(self) -> list[str]:
        return [
            f"input:    {self.input}",
            f"expected: {self.expected}",
            f"returned: {self.returned}",
        ]


class Fault(Failure, frozen=True, kw_only=True):
    """A contract's failure on its way through the machinery for tests, with its parts intact."""

    found: GuardFailure | Diagnostic
