"""The rules on commits' dates."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from truegreen.config.push import DAYS, Closed
from truegreen.features.push.updates import Update
from truegreen.git.history import Commit, History
from truegreen.model.verdict import Diagnostic

_LAST_SECOND = 253_402_000_000  # Git takes dates past the year 9999, and Python does not.


def out_of_order(update: Update, history: History) -> Iterator[Diagnostic]:
    """Each date is compared with the same date of each parent. What replaces the remote's tip must follow that too."""
    new = {commit.id: commit for commit in update.commits}
    replaced = [update.before] if update.before and update.rewrites else []
    older = {parent for commit in new.values() for parent in commit.parents if parent not in new}
    commits = new | {commit.id: commit for commit in history.exactly([*older, *replaced])}
    for commit in new.values():
        is_first = not any(parent in new for parent in commit.parents)
        earlier = [commits[other] for other in (*commit.parents, *(replaced if is_first else ()))]
        for role, date in commit.dates.items():
            _, latest = max(
                ((other.dates[role], other.id) for other in earlier), default=(0, commit.id)
            )
            if date < (limit := commits[latest].dates[role]):
                message = (
                    f"{_named(update, commit)} has the {role} date {_local(date, UTC):%F %T %Z},"
                    f" which is older than that of {latest[:12]} before it, {_local(limit, UTC):%F %T %Z}"
                )
                yield Diagnostic(
                    "push-date-order", message, "push.ordered_dates refuses that. Correct the date."
                )


def in_closed_hours(update: Update, closed: Closed) -> Iterator[Diagnostic]:
    zone = ZoneInfo(closed.zone)
    hint = f"push.closed refuses {closed.start} to {closed.end} in {closed.zone} on {', '.join(closed.days)}."
    for commit in update.commits:
        for role, date in commit.dates.items():
            if is_closed(moment := _local(date, zone), closed):
                message = f"{_named(update, commit)} has the {role} date {moment:%a %F %T %Z}, inside the closed hours"
                yield Diagnostic("push-closed", message, hint)


def is_closed(moment: datetime, closed: Closed) -> bool:
    """By the clock on the wall, so that daylight saving needs no thought."""
    clock, today, yesterday = f"{moment:%H:%M}", DAYS[moment.weekday()], DAYS[moment.weekday() - 1]
    if closed.start < closed.end:
        return today in closed.days and closed.start <= clock < closed.end
    return (today in closed.days and clock >= closed.start) or (
        yesterday in closed.days and clock < closed.end
    )


def _local(date: int, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(min(date, _LAST_SECOND), zone)


def _named(update: Update, commit: Commit) -> str:
    return f'{update.name}: {commit.id[:12]} "{commit.subject[:60]}"'
