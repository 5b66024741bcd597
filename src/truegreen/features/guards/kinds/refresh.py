"""What is stored survives a failing producer, no null is written, and a repeat changes nothing."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Breach, Case, Seen, is_ignored, stub_returning
from truegreen.features.guards.wire import (
    UNDEFINED,
    Answer,
    Store,
    Stub,
    as_received,
    is_nan,
    same,
    show,
)
from truegreen.model.values import ABSENT, Place, at, changed_at, leaves


def cases(guard: Guard) -> Iterator[Case]:
    """The example and its repeat, then each failure, on an empty store and on a filled one."""
    good = as_received(guard.good)
    good_run = [Store(), stub_returning(good)]
    yield Case(EXAMPLE, [good_run], partial(_stores, guard, good), acceptable=True)
    changes_nothing = partial(_changes_nothing, guard)
    yield Case("the same run twice", [good_run, good_run], changes_nothing, acceptable=True)

    survives = partial(_survives, guard)
    for name, answer in _failures(good):
        bad_run = [Store(), Stub((answer,))]
        throws = answer.how != "returns"
        yield Case(f"empty store: {name}", [bad_run], survives, may_throw=throws)
        yield Case(f"after a good run: {name}", [good_run, bad_run], survives, may_throw=throws)


def _failures(good: Any) -> Iterator[tuple[str, Answer]]:
    yield "a throw", Answer("throws")
    for name, value in _voids(good).items():
        yield name, Answer("returns", value)
    for place in _fields(good, ()):
        field = ".".join(map(str, place))
        voids = {"missing": ABSENT, **_voids(at(good, place))}
        for name, value in voids.items():
            yield f"{field} {name}", Answer("returns", changed_at(good, place, value))


def _voids(value: Any) -> dict[str, Any]:
    """By name, what a failing producer gives in the place of `value`."""
    voids: dict[str, Any] = {"null": None, "undefined": UNDEFINED, "empty": "", "blank": " \n"}
    if isinstance(value, dict):
        voids["empty"] = {}
    elif isinstance(value, list):
        voids["empty"] = []
    elif type(value) in (int, float):
        voids["NaN"] = math.nan
    return voids


def _fields(value: Any, place: Place) -> Iterator[Place]:
    if not isinstance(value, dict):
        return
    for key, item in value.items():
        yield (*place, key)
        yield from _fields(item, (*place, key))


def _stored(guard: Guard, seen: Seen) -> dict[Place, Any]:
    """Each value that counts in the store after a call."""
    stored = {}
    for place, value in leaves(seen.arguments[0]):
        if value not in ({}, []) and not is_ignored(guard, place):
            stored[place] = value
    return stored


def _shown_store(seen: Seen) -> str:
    return f"a store of {show(seen.arguments[0])}"


def _stores(guard: Guard, good: Any, steps: Sequence[Seen]) -> Breach | None:
    """The store may have any shape, so long as each value of the result is somewhere in it."""
    seen = steps[0]
    stored = _stored(guard, seen).values()
    for place, value in leaves(good):
        if is_ignored(guard, place):
            continue
        if not any(same(value, other) for other in stored):
            expected = f"a store that holds {show(value)}"
            return Breach(expected, _shown_store(seen), is_too_strict=True)
    if not stored:
        expected = "a store that holds something that is not ignored"
        return Breach(expected, _shown_store(seen), is_too_strict=True)
    return _survives(guard, steps)


def _changes_nothing(guard: Guard, steps: Sequence[Seen]) -> Breach | None:
    first, second = steps
    if same(_stored(guard, first), _stored(guard, second)):
        return None
    return Breach(f"still {_shown_store(first)}", _shown_store(second))


def _survives(guard: Guard, steps: Sequence[Seen]) -> Breach | None:
    *earlier, seen = steps
    stored = _stored(guard, seen)
    if not seen.calls:
        return Breach("a call of the producer", "no call of it")
    for before in earlier:
        if not _keeps(stored, _stored(guard, before)):
            return Breach(f"a store that keeps {show(before.arguments[0])}", _shown_store(seen))
    if any(map(_is_void, stored.values())):
        return Breach("a store with no null, NaN or blank value", _shown_store(seen))
    return None


def _keeps(now: dict[Place, Any], before: dict[Place, Any]) -> bool:
    return all(same(now.get(place, ABSENT), value) for place, value in before.items())


def _is_void(value: Any) -> bool:
    return value in (None, UNDEFINED) or is_nan(value) or not str(value).strip()
