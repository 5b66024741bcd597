"""Keeps what a set of objects hold, and tells whether that has changed. It runs none of their code.

The garbage collector says what an object refers to. So a check is a comparison of identities, made
in C.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from gc import get_referents
from itertools import chain
from typing import Any

from truegreen_identity import are_identical

_GROUP_SIZE = 256
_DEEPEST = 6
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
MISSING = object()

# A dict's items, or what any other object refers to.
Contents = list[Any]
# A key, an older and a newer value. Only a dict has keys, and any of the three may be `MISSING`.
Difference = tuple[object, object, object]
# Whether a difference is of no account, given the object and the difference's three parts.
Excuse = Callable[[object, object, object, object], bool]


class _Group:
    """Objects that are compared at one go."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        # The live view of each dict's keys.
        self.keys: list[Iterable[object]] = []
        self.contents: list[Contents] = []
        # None until it is known to agree with `contents`.
        self.flat: tuple[object, ...] | None = None

    def flatten(self) -> tuple[object, ...]:
        """All that they refer to. The collector leaves out the keys that are strings."""
        flat = get_referents(*self.objects)
        for keys in self.keys:
            flat += keys
        return tuple(flat)


class Objects:
    """The watched objects, each with what it held at the last look."""

    def __init__(self, is_excused: Excuse) -> None:
        self._is_excused = is_excused
        self._groups = [_Group()]
        # By id, each object that has changed since `lasting_changes`, with what it held then.
        self._stirred: dict[int, tuple[object, Contents]] = {}

    def add(self, watched: object) -> None:
        """Watch one more object, from what it holds now."""
        if len(self._groups[-1].objects) >= _GROUP_SIZE:
            self._groups.append(_Group())
        group = self._groups[-1]
        group.objects.append(watched)
        group.contents.append(_contents(watched))
        group.flat = None
        if issubclass(type(watched), dict):
            group.keys.append(dict.keys(watched))  # type: ignore[arg-type]

    def changes(self) -> Iterator[tuple[object, list[object]]]:
        """Each object that has changed since the last call, with the keys that matter."""
        for group in self._groups[:]:
            flat = group.flatten()
            if group.flat is not None and are_identical(group.flat, flat):
                continue
            group.flat = flat
            for index, watched in enumerate(group.objects[:]):
                before = group.contents[index]
                now = _contents(watched)
                if not are_identical(before, now):
                    group.contents[index] = now
                    self._stirred.setdefault(id(watched), (watched, before))
                    yield watched, self._unexcused_keys(watched, before, now)

    def lasting_changes(self) -> Iterator[tuple[object, list[object]]]:
        """What `changes` has found since the last call, less all that has been undone."""
        stirred = self._stirred
        self._stirred = {}
        for watched, before in stirred.values():
            yield watched, self._unexcused_keys(watched, before, _contents(watched))

    def _unexcused_keys(self, watched: object, before: Contents, now: Contents) -> list[object]:
        keys = []
        for key, was, is_now in _differences(watched, before, now):
            if not self._is_excused(watched, key, was, is_now):
                keys.append(key)
        return keys


def _contents(watched: Any) -> Contents:
    if issubclass(type(watched), dict):
        return list(chain.from_iterable(dict.items(watched)))
    return get_referents(watched)


def _differences(watched: object, before: Contents, now: Contents) -> Iterator[Difference]:
    if issubclass(type(watched), dict):
        return _differences_by_key(before, now)
    if not issubclass(type(watched), set) and len(before) == len(now):
        return _differences_by_position(before, now)
    return _differences_in_members(before, now)


def _differences_by_key(before: Contents, now: Contents) -> Iterator[Difference]:
    old = _by_key(before)
    new = _by_key(now)
    for token in {**old, **new}:
        key, _ = old.get(token) or new[token]
        _, was = old.get(token, (key, MISSING))
        _, is_now = new.get(token, (key, MISSING))
        if not is_same(was, is_now):
            yield key, was, is_now


def _differences_by_position(before: Contents, now: Contents) -> Iterator[Difference]:
    for was, is_now in _pairs(before, now):
        if not is_same(was, is_now):
            yield MISSING, was, is_now


def _differences_in_members(before: Contents, now: Contents) -> Iterator[Difference]:
    old = _by_token(before)
    new = _by_token(now)
    for token in old.keys() - new.keys():
        yield MISSING, old[token], MISSING
    for token in new.keys() - old.keys():
        yield MISSING, MISSING, new[token]
    if old.keys() != new.keys():
        return
    # The members are the same, but one may be there more often or less.
    if len(now) > len(before):
        yield MISSING, MISSING, now[0]
    elif len(now) < len(before):
        yield MISSING, before[0], MISSING


def is_same(was: Any, is_now: Any, depth: int = 0) -> bool:
    """Whether a value is as good as the one that it replaced.

    An equal one is, and so is a plain container with the same contents.
    """
    if was is is_now:
        return True
    kind = type(was)
    if kind is not type(is_now) or depth > _DEEPEST:
        return False
    if kind in ATOMS:
        return bool(was == is_now)
    if kind is set or kind is frozenset:
        return _by_token(was).keys() == _by_token(is_now).keys()
    if kind is dict:
        was = _contents(was)
        is_now = _contents(is_now)
    elif kind is not list and kind is not tuple:
        return False
    return len(was) == len(is_now) and all(
        is_same(one, other, depth + 1) for one, other in _pairs(was, is_now)
    )


def _pairs(first: Iterable[Any], second: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(first, second)  # noqa: B905 -- Python 3.9 has no `strict`.


def token_of(value: object) -> object:
    """Stands for a key or a member, whose own hash and equality may be anyone's code."""
    return (value,) if type(value) in ATOMS else id(value)


def _by_token(values: Iterable[object]) -> dict[object, object]:
    return {token_of(value): value for value in values}


def _by_key(items: Contents) -> dict[object, tuple[object, object]]:
    return {token_of(key): (key, value) for key, value in _pairs(items[::2], items[1::2])}
