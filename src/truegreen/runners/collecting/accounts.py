"""What a gate's processes have captured, and what they should have captured and did not."""

from pathlib import Path

from msgspec import Struct

from truegreen.model.captures import Capture
from truegreen.model.runtimes import Runtime
from truegreen.model.verdict import Diagnostic

LIST_AS_VIRTUAL = "List a test that cannot be measured in `coverage.virtual`."


class Accounts(Struct):
    """The sum of all the journals in one folder of captures."""

    captures: list[Capture] = []
    missing: list[Diagnostic] = []
    runtimes: dict[str, str] = {}
    # A test file for each run of one that is wholly captured.
    whole: list[str] = []
    # Where the probes ran: in the runner and the tests, and in children that ran a source.
    own_runtimes: set[Runtime] = set()
    child_runtimes: set[Runtime] = set()
    # Each test file, with each path that it took as text.
    seen: set[tuple[str, str]] = set()
    # The test files that may have seen the marks in a source.
    readers: set[str] = set()


def require_size(capture: Path, size: int) -> None:
    """Raise `ValueError` or `OSError` unless a capture is as long as its journal says."""
    if capture.stat().st_size != size:
        raise ValueError(capture)
