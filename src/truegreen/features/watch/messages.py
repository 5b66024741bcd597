"""What a watch and its workers tell each other, as one line of JSON each."""

from msgspec import Struct

from truegreen.model.events import Event
from truegreen.model.verdict import Verdict


class Prepare(Struct, frozen=True, tag=True):
    """Import these modules now, so that the check which is to come need not."""

    modules: tuple[str, ...]


class Order(Struct, frozen=True, kw_only=True, tag=True):
    """Check the working tree. A worker takes one order, and then ends."""

    gates: tuple[str, ...] = ()
    all: bool = False
    # There is nothing to do if the working tree is still this one.
    unless_tree: str | None = None
    # For an idle check: what has not run since this time runs again.
    idle_since: float | None = None
    # The folder with a lock for each gate, which all the workers of one watch share.
    locks: str = ""


class Superseded(Struct, frozen=True, tag=True):
    """A newer check has begun on this tree. With None, the working tree could not be read."""

    tree: str | None


class Unchanged(Struct, frozen=True, tag=True):
    """The working tree is the one that the order names."""


class Began(Struct, frozen=True, tag=True):
    """The check is of this tree. With None, the working tree could not be read."""

    tree: str | None


class Failed(Struct, frozen=True, tag=True):
    """A failure in words, ahead of the verdict."""

    lines: list[str]


class Ended(Struct, frozen=True, kw_only=True, tag=True):
    """The check's verdict, in each form in which it may be shown."""

    verdict: Verdict
    line: str
    # The failures and the warnings.
    details: list[str]
    # What ran, and why.
    explanation: list[str] = []
    json: str
    has_run: bool = False
    # The ignored paths that the gates were lent.
    lent: tuple[str, ...] = ()
    # The modules of ours that the worker came to import.
    modules: tuple[str, ...] = ()


ToWorker = Prepare | Order | Superseded
FromWorker = Unchanged | Began | Event | Failed | Ended
