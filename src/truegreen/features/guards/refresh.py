"""What is stored survives a producer that fails, no null is written, and a repeat changes nothing."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Breach, Case, Seen, Unaccepted, answering
from truegreen.features.guards.wire import (
    UNDEFINED,
    Answer,
    Store,
    Stub,
    decode,
    encode,
    same,
    show,
)
from truegreen.model.values import ABSENT, Place, at, changed_at, leaves


def cases(guard: Guard) -> Iterator[Case]:
    good = decode(encode(guard.good))
    sound = [Store(), answering(good)]
    yield Case(EXAMPLE, [sound], partial(_stores, guard, good), acceptable=True)
    yield Case(
        "the same run twice", [sound, sound], partial(_changes_nothing, guard), acceptable=True
    )
    for name, answer in _failures(good):
        step, throws = [Store(), Stub((answer,))], answer.how != "returns"
        yield Case(f"empty store: {name}", [step], partial(_survives, guard), may_throw=throws)
        yield Case(
            f"after a good run: {name}", [sound, step], partial(_survives, guard), may_throw=throws
        )


def _failures(good: Any) -> Iterator[tuple[str, Answer]]:
    yield "a throw", Answer("throws")
    yield from ((name, Answer("returns", value)) for name, value in _voids(good).items())
    for place in _fields(good, ()):
        for name, value in {"missing": ABSENT, **_voids(at(good, place))}.items():
            yield (
                f"{'.'.join(map(str, place))} {name}",
                Answer("returns", changed_at(good, place, value)),
            )


def _voids(value: Any) -> dict[str, Any]:
    """What a failing producer gives in the place of `value`."""
    empty = type(value)() if isinstance(value, dict | list) else ""
    number = {"NaN": float("nan")} if type(value) in (int, float) else {}
    return {"null": None, "undefined": UNDEFINED, "empty": empty, "blank": " \n", **number}


def _fields(value: Any, place: Place) -> Iterator[Place]:
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from ((*place, key), *_fields(item, (*place, key)))


def _held(guard: Guard, seen: Seen) -> dict[Place, Any]:
    found = leaves(seen.arguments[0])
    return {
        place: value
        for place, value in found
        if value not in ({}, []) and set(place).isdisjoint(guard.ignore)
    }


def _breach(expected: str, seen: Seen) -> tuple[str, str]:
    return expected, f"a store of {show(seen.arguments[0])}"


def _stores(guard: Guard, good: Any, steps: Sequence[Seen]) -> Breach:
    """The store may have any shape, so long as each value of the result is somewhere in it."""
    held = _held(guard, steps[0]).values()
    for place, value in leaves(good):
        if set(place).isdisjoint(guard.ignore) and not any(same(value, other) for other in held):
            return Unaccepted(*_breach(f"a store that holds {show(value)}", steps[0]))
    if not held:
        return Unaccepted(*_breach("a store that holds something that is not ignored", steps[0]))
    return _survives(guard, steps)


def _changes_nothing(guard: Guard, steps: Sequence[Seen]) -> Breach:
    first, second = (_held(guard, seen) for seen in steps)
    return (
        None
        if same(first, second)
        else _breach(f"still a store of {show(steps[0].arguments[0])}", steps[1])
    )


def _survives(guard: Guard, steps: Sequence[Seen]) -> Breach:
    *earlier, seen = steps
    held = _held(guard, seen)
    if not seen.calls:
        return "a call of the producer", "no call of it"
    for before in earlier:
        if not all(
            same(held.get(place, ABSENT), value) for place, value in _held(guard, before).items()
        ):
            return _breach(f"a store that keeps {show(before.arguments[0])}", seen)
    if any(
        value in (None, UNDEFINED) or value != value or not str(value).strip()
        for value in held.values()
    ):
        return _breach("a store with no null, NaN or blank value", seen)
    return None
