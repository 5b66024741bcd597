"""What the kinds of contract have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from truegreen.config.guards import Guard
from truegreen.features.guards.wire import Answer, Stub, same, show
from truegreen.model.values import Place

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


class Breach(Struct, frozen=True):
    """How a guard broke its promise in one case, in words."""

    expected: str
    returned: str
    # It did not let through what it should have. In the example, that makes the contract vacuous.
    is_too_strict: bool = False


class Case(Struct, frozen=True):
    """Some calls of the adapter, and what must come of them."""

    name: str
    # The arguments of each call.
    steps: Sequence[Sequence[Any]]
    # Judges a case whose last call came to an end, or threw an error that the case allows.
    judge: Callable[[Sequence[Seen]], Breach | None]
    # The guard must let it through, so no error can stand for a refusal.
    acceptable: bool = False
    # The stub fails, and the adapter may pass that on as any error.
    may_throw: bool = False


def is_ignored(guard: Guard, place: Place) -> bool:
    """Whether a value lies in an ignored field: a key at any depth, or keys joined by dots."""
    path = f".{'.'.join(map(str, place))}."
    return any(f".{field}." in path for field in guard.ignore)


def stub_returning(value: Any) -> Stub:
    """A function for the adapter to call, which always works."""
    return Stub((Answer("returns", value, trouble=False),))


def decision(name: str, arguments: Sequence[Any], *, ships: bool, must_ask: bool = False) -> Case:
    """A case for an adapter that answers true or false. With `must_ask`, it must call its stub."""

    def judge(steps: Sequence[Seen]) -> Breach | None:
        [seen] = steps
        if not seen.threw and not same(seen.returned, ships):
            return Breach(show(ships), show(seen.returned), is_too_strict=ships)
        if must_ask and not seen.calls:
            return Breach("a call of the judge", "no call of it")
        return None

    return Case(name, [arguments], judge, acceptable=ships)
