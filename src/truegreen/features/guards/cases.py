"""What the kinds of contract have in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from truegreen.features.guards.wire import Answer, Stub, same, show

EXAMPLE = "the accepted example"


class Seen(Struct, frozen=True):
    """What came of one call of the adapter."""

    returned: Any = None
    # The name and message of the error, if one was thrown.
    threw: str | None = None
    # It was left waiting for something that would never come.
    stuck: bool = False
    # The arguments as they were afterwards.
    arguments: list[Any] = []
    # For each call of the stub, how many answers the stub had given by then.
    calls: list[int] = []


class Unaccepted(NamedTuple):
    """A breach in which the guard did not let through what it should have. Of the example, that is vacuity."""

    expected: str
    returned: str


# What was expected and what happened instead, or None if the promise was kept.
Breach = tuple[str, str] | None


class Case(Struct, frozen=True):
    name: str
    # The arguments of each call of the adapter.
    steps: Sequence[Sequence[Any]]
    # Judges a case whose last call came to an end, or threw an error that the case allows.
    judge: Callable[[Sequence[Seen]], Breach]
    # The guard must let it through, so no error can stand for a refusal.
    acceptable: bool = False
    # The stub fails, and the adapter may pass that on as any error.
    may_throw: bool = False


def answering(value: Any) -> Stub:
    return Stub((Answer("returns", value, trouble=False),))


def decision(name: str, arguments: Sequence[Any], *, ships: bool, must_ask: bool = False) -> Case:
    """A case for an adapter that answers true or false."""

    def judge(steps: Sequence[Seen]) -> Breach:
        [seen] = steps
        if not (seen.threw or same(seen.returned, ships)):
            return (
                Unaccepted("true", show(seen.returned)) if ships else ("false", show(seen.returned))
            )
        return ("a call of the judge", "no call of it") if must_ask and not seen.calls else None

    return Case(name, [arguments], judge, acceptable=ships)


def prefixed(prefix: str, values: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    return ((f"{prefix}: {name}", value) for name, value in values)
