"""What a check says only once on each machine."""

from collections.abc import Iterator
from contextlib import suppress

from truegreen.model.verdict import Diagnostic
from truegreen.state.codec import digest
from truegreen.state.files import write_atomically
from truegreen.state.folders import state_home


def unless_said(notice: Diagnostic | None) -> Iterator[Diagnostic]:
    """The notice, if no earlier check has given it. From now on, one has."""
    if notice is None:
        return
    said = state_home() / "said" / digest(notice.message)
    if not said.exists():
        with suppress(OSError):  # It is then said again.
            write_atomically(said, notice.message)
        yield notice
