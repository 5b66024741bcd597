"""What happens during a run, in the order that it happens. Progress is drawn from these."""

from collections.abc import Callable

from msgspec import Struct

from truegreen.model.outcome import Failure
from truegreen.model.verdict import Verdict


class GateStarted(Struct, frozen=True, tag=True):
    """A gate begins a round. A command has no files."""

    gate: str
    # How many of its files run, in this round or an earlier one.
    running: int = 0
    # How many of those have their result already.
    finished: int = 0
    # How many files it has in all.
    total: int = 0


class FileFinished(Struct, frozen=True, tag=True):
    """A test file has a result. A later event may take back a pass."""

    gate: str
    file: str
    project: str
    status: Verdict
    failures: tuple[Failure, ...] = ()


class GateFinished(Struct, frozen=True, tag=True):
    """A gate that was to run has ended. It has no status if it was cancelled."""

    gate: str
    status: Verdict | None
    seconds: float
    # The word for how it ended, if its status would mislead: a fault is caught, and does not pass.
    outcome: str | None = None

    @property
    def word(self) -> str:
        """How it ended, for people."""
        return self.outcome or self.status or "cancelled"


class Waiting(Struct, frozen=True, tag=True):
    """Another check is at work on the same tree, and this one waits for what that proves."""


Event = Waiting | GateStarted | FileFinished | GateFinished
Listener = Callable[[Event], None]


def ignore_event(_event: Event) -> None:
    """The listener for work whose progress nobody is shown."""
