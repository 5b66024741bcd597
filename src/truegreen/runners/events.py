"""The facts that probes send during a run, one JSON object to a line.

`test` is a position in the list of files that the probe was asked to run.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from truegreen.model.outcome import Attachment
from truegreen.model.usage import Leaves


class _Event(Struct, frozen=True, kw_only=True, tag_field="event", tag=str.lower):
    # None where the fact is about the whole run, or the runner cannot tell which file it is about.
    test: int | None = None


class Found(_Event, frozen=True):
    """The runner has looked for the suite's files. These are all, and not only the chosen ones."""

    files: tuple[str, ...]


class Start(_Event, frozen=True):
    """The file began to run."""


class Case(_Event, frozen=True):
    """A test case is over. `unknown` stands for any state that is none of the other three."""

    outcome: Literal["passed", "failed", "skipped", "unknown"]
    title: str = ""
    message: str = ""
    retried: bool = False
    # It did not run, and the outcome is the one that the request gave.
    reused: bool = False
    count: Annotated[int, Meta(ge=0, le=1 << 32)] = 1


class Error(_Event, frozen=True):
    """Something failed outside a test case: loading, a hook, or an error that nothing handled."""

    message: str
    title: str = ""


class Thrown(_Event, frozen=True):
    """An exception reached the top of the process. It is a fault only if the process then fails."""

    message: str


class Only(_Event, frozen=True):
    """A test or group is marked to run alone. `message` holds its place, as a stack does."""

    message: str = ""


class Snapshot(_Event, frozen=True):
    """The file wrote a snapshot."""


class Attached(_Event, frozen=True):
    """A case has left a file among the gate's artifacts."""

    attachment: Attachment


class Used(_Event, frozen=True):
    """The file used what the first `size` bytes of a journal say, or all of it.

    Without `journal`, one that should be there is lacking.
    """

    journal: str | None = None
    size: int | None = None
    # Why the file could not be watched.
    opaque: str | None = None
    # What could not be watched learns of a file only by opening it, as a type checker does.
    only_opens: bool = False
    # Set if the file left state behind in a process that other files share.
    leaves: Leaves | None = None


class Turn(_Event, frozen=True):
    """What one case did. Several about the same case add up."""

    name: str
    # Where it stands among the cases of the run, with none left out.
    place: int
    # The run takes its cases in the order in which they were collected.
    in_order: bool
    passed: bool
    # It left something that a later case could meet.
    leaves: bool = False
    # The lines of this journal that tell of its calls. Without one, the case was left out.
    journal: str | None = None
    calls: tuple[int, ...] = ()
    # A digest of all that it left, if that could be read.
    imprint: str | None = None


class End(_Event, frozen=True):
    """The file ran to its end. A `helper` was picked up by the runner without being a test file."""

    seconds: Annotated[float, Meta(ge=-1e9, le=1e9)] = 0.0
    helper: bool = False


class Exited(_Event, frozen=True):
    """The process that the runner gave to this file alone has ended."""

    # A negative one is a signal.
    code: int


class Finish(_Event, frozen=True):
    """The whole run reached its end."""


Event = (
    Found
    | Start
    | Case
    | Error
    | Thrown
    | Only
    | Snapshot
    | Attached
    | Used
    | Turn
    | End
    | Exited
    | Finish
)
