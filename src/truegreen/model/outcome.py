"""What became of a child process, and of a test file."""

from typing import Literal

from msgspec import Struct

from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.model.trace import Unwatched
from truegreen.model.usage import Usage
from truegreen.model.verdict import Verdict


class Exit(Struct, frozen=True):
    """How a child ended. It has a `code` or a `signal` unless it never started."""

    code: int | None = None
    signal: int | None = None
    timed_out: bool = False
    # We ended it early: the run was cancelled, or its result was already known.
    stopped: bool = False
    start_error: str | None = None
    # It, or a process under the same cap, was killed for its memory while it ran.
    out_of_memory: bool = False

    @property
    def clean(self) -> bool:
        """Whether it ran to its own end, and exited with 0."""
        return self.code == 0 and not self.timed_out and not self.stopped and not self.out_of_memory


class Cancelled(Exception):
    """The run ended while a gate was waiting: for its turn, its image or its set-up."""


class Failure(Struct, frozen=True):
    """A failed test case. An empty title means the file itself, as when it cannot be loaded."""

    title: str
    message: str
    line: int | None = None
    # A case ran and failed. False for what went wrong around the cases: loading, a hook, a stray
    # error.
    in_case: bool = False


class Attachment(Struct, frozen=True):
    """A file that shows what happened in a case that failed, or that needed a retry."""

    title: str
    kind: Literal["trace", "screenshot"]
    # From the gate's folder of artifacts.
    path: str


class FileResult(Struct, frozen=True):
    """The result of one test file. If it is incomplete, `problem` says what is missing."""

    test: TestFile
    status: Verdict
    passed: int = 0
    skipped: int = 0
    flaky: bool = False
    seconds: float = 0.0
    failures: tuple[Failure, ...] = ()
    problem: str | None = None
    # None if nothing was recorded.
    usage: Usage | None = None
    # The title of each skipped case, once. One is empty where the file as a whole was skipped.
    skipped_titles: tuple[str, ...] = ()
    passed_titles: tuple[str, ...] = ()
    # How many of those cases were left out, since they had passed or been skipped before.
    reused: int = 0
    # Nothing shows yet that they may be left out. Until then this is no pass of the whole file.
    is_part: bool = False
    # Where `usage` was recorded: in the runner's own processes, and in those that the test started.
    runtimes: frozenset[Runtime] = frozenset()
    child_runtimes: frozenset[Runtime] = frozenset()
    # For an opaque file, or one with no usage: what is known of the part that no probe saw.
    unwatched: Unwatched = Unwatched()
    attachments: tuple[Attachment, ...] = ()
