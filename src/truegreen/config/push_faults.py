"""What can be wrong with `push.closed`."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from truegreen.config.faults import Fault
from truegreen.config.push import Closed


def closed_faults(closed: Closed) -> Iterator[Fault]:
    """Check that the zone exists here, and that the hours are not empty."""
    key = ("push", "closed")
    try:
        ZoneInfo(closed.zone)
    except (KeyError, ValueError, OSError):
        hint = 'Give its IANA name, such as "America/Los_Angeles" or "UTC".'
        yield Fault((*key, "zone"), f"{closed.zone!r} is not a time zone", hint)
    if closed.start == closed.end:
        hint = 'For whole days, write from = "00:00", to = "24:00".'
        yield Fault(key, "`from` and `to` are the same time", hint)
