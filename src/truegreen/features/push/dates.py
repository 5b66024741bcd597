"""The rules on commits' dates: `push.ordered_dates` and `push.closed`."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from truegreen.config.push import DAYS, Closed
from truegreen.features.push.updates import Update, outside_parents
from truegreen.git.history import Commit, History
from truegreen.model.verdict import Diagnostic

_LAST_SECOND = 253_402_000_000  # Git takes dates past the year 9999, and Python does not.


def out_of_order(update: Update, history: History) -> Iterator[Diagnostic]:
    """Each author or committer date that is older than the same date of a parent.

    What replaces the remote's tip must also be no older than that.
    """
    replaced = []
    if update.remote_tip and update.rewrites:
        replaced.append(update.remote_tip)
    pushed = {commit.id: commit for commit in update.commits}
    older = history.exactly([*outside_parents(update.commits), *replaced])
    commits = pushed | {commit.id: commit for commit in older}

    for commit in update.commits:
        predecessors = list(commit.parents)
        if pushed.keys().isdisjoint(commit.parents):
            predecessors.extend(replaced)
        if predecessors:
            yield from _older_dates(update, commit, [commits[other] for other in predecessors])


def in_closed_hours(update: Update, closed: Closed) -> Iterator[Diagnostic]:
    """Each author or committer date that falls in the closed hours."""
    zone = ZoneInfo(closed.zone)
    days = ", ".join(closed.days)
    hint = f"push.closed refuses {closed.start} to {closed.end} in {closed.zone} on {days}."
    for commit in update.commits:
        for role, date in commit.dates.items():
            moment = _in_zone(date, zone)
            if is_closed(moment, closed):
                message = (
                    f"{_describe(update, commit)} has the {role} date {moment:%a %F %T %Z},"
                    " inside the closed hours"
                )
                yield Diagnostic("push-closed", message, hint)


def is_closed(moment: datetime, closed: Closed) -> bool:
    """It goes by the clock on the wall, so that daylight saving needs no thought."""
    clock = f"{moment:%H:%M}"
    today = DAYS[moment.weekday()]
    if closed.start < closed.end:
        return today in closed.days and closed.start <= clock < closed.end

    # The hours run past midnight, and belong to the day on which they begin.
    if clock >= closed.start:
        return today in closed.days
    yesterday = DAYS[moment.weekday() - 1]
    return yesterday in closed.days and clock < closed.end


def _older_dates(
    update: Update, commit: Commit, predecessors: list[Commit]
) -> Iterator[Diagnostic]:
    for role, date in commit.dates.items():
        latest_date, latest_id = max((other.dates[role], other.id) for other in predecessors)
        if date < latest_date:
            message = (
                f"{_describe(update, commit)} has the {role} date {_in_zone(date, UTC):%F %T %Z},"
                f" which is older than that of {latest_id[:12]} before it,"
                f" {_in_zone(latest_date, UTC):%F %T %Z}"
            )
            hint = "push.ordered_dates refuses that. Correct the date."
            yield Diagnostic("push-date-order", message, hint)


def _in_zone(date: int, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(min(date, _LAST_SECOND), zone)


def _describe(update: Update, commit: Commit) -> str:
    return f'{update.name}: {commit.id[:12]} "{commit.subject[:60]}"'
