"""The types of `[push]`."""

from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from msgspec import Meta, field

from truegreen.config.faults import Fault
from truegreen.config.table import Table

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)


class Closed(Table, frozen=True):
    """Hours that begin on each of `days`. If `to` is the earlier time, they end on the next day."""

    zone: str
    start: Annotated[str, Meta(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")] = field(name="from")
    end: Annotated[str, Meta(pattern=r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$")] = field(name="to")
    days: Annotated[tuple[Day, ...], Meta(min_length=1)] = DAYS


class Push(Table, frozen=True):
    fast_forward: bool = False
    ordered_dates: bool = False
    closed: Closed | None = None
    check: bool = True


def closed_faults(closed: Closed) -> Iterator[Fault]:
    from zoneinfo import ZoneInfo

    try:
        ZoneInfo(closed.zone)
    except (KeyError, ValueError, OSError):
        hint = 'Give its IANA name, such as "America/Los_Angeles" or "UTC".'
        yield Fault(("push", "closed", "zone"), f"{closed.zone!r} is not a time zone", hint)
    if closed.start == closed.end:
        hint = 'For whole days, write from = "00:00", to = "24:00".'
        yield Fault(("push", "closed"), "`from` and `to` are the same time", hint)
