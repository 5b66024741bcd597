"""The types of `[push]`."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, field

from truegreen.config.table import Table

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)


class Closed(Table, frozen=True):
    """Hours in which nobody may push.

    They begin on each of `days`. If `end` is the earlier time, they end on the next day.
    """

    zone: str
    start: Annotated[str, Meta(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")] = field(name="from")
    end: Annotated[str, Meta(pattern=r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$")] = field(name="to")
    days: Annotated[tuple[Day, ...], Meta(min_length=1)] = DAYS


class Push(Table, frozen=True):
    """What the pre-push hook requires."""

    fast_forward: bool = False
    ordered_dates: bool = False
    closed: Closed | None = None
    check: bool = True
