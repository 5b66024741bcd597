"""Keeps what a set of objects hold, and tells whether that has changed. It runs none of their code.

The garbage collector says what an object refers to. So a check is a comparison of identities, made in C.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from gc import get_referents
from itertools import chain
from typing import Any

_GROUP_SIZE = 256
_DEEPEST = 6
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
MISSING = object()

# A dict's items, or what any other object refers to.
Contents = list[Any]
# Whether a difference is of no account, given the object, the key, and the older and the newer value.
Excuse = Callable[[object, object, object, object], bool]


class _Group:
    """Objects that are compared at one go."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.dicts: list[dict[Any, Any]] = []
        self.contents: list[Contents] = []
        # None until it is known to agree with `contents`.
        self.flat: list[object] | None = None

    def flatten(self) -> list[object]:
        return [*get_referents(*self.objects), *chain.from_iterable(map(dict.keys, self.dicts))]


class Objects:
    def __init__(self, is_excused: Excuse) -> None:
        self._is_excused = is_excused
        self._groups = [_Group()]

    def add(self, watched: object) -> None:
        if len(self._groups[-1].objects) >= _GROUP_SIZE:
            self._groups.append(_Group())
        group = self._groups[-1]
        group.objects.append(watched)
        group.contents.append(_contents(watched))
        group.flat = None
        if issubclass(type(watched), dict):
            group.dicts.append(watched)  # type: ignore[arg-type]

    def changes(self) -> Iterator[tuple[object, list[object]]]:
        """Each object that holds something else than at the last call, with the keys of the differences that matter."""
        for group in self._groups[:]:
            flat = group.flatten()
            if group.flat is not None and _are_identical(group.flat, flat):
                continue
            group.flat = flat
            for index, watched in enumerate(group.objects[:]):
                before, now = group.contents[index], _contents(watched)
                if not _are_identical(before, now):
                    group.contents[index] = now
                    differences = _differences(watched, before, now)
                    yield (
                        watched,
                        [one[0] for one in differences if not self._is_excused(watched, *one)],
                    )


def _contents(watched: Any) -> Contents:
    if issubclass(type(watched), dict):
        return list(chain.from_iterable(dict.items(watched)))
    return get_referents(watched)


def _are_identical(before: list[object], now: list[object]) -> bool:
    return len(before) == len(now) and all(map(operator.is_, before, now))


def _differences(
    watched: object, before: Contents, now: Contents
) -> Iterator[tuple[object, object, object]]:
    """Each as a key, an older and a newer value. Only a dict has keys."""
    if issubclass(type(watched), dict):
        old, new = _by_key(before), _by_key(now)
        for token in old.keys() | new.keys():
            key = (old.get(token) or new[token])[0]
            was, is_now = old.get(token, (key, MISSING))[1], new.get(token, (key, MISSING))[1]
            if not is_same(was, is_now):
                yield key, was, is_now
    elif not issubclass(type(watched), set) and len(before) == len(now):
        yield from (
            (MISSING, was, is_now)
            for was, is_now in _pairs(before, now)
            if not is_same(was, is_now)
        )
    else:
        old_members, new_members = _by_token(before), _by_token(now)
        yield from (
            (MISSING, old_members[token], MISSING)
            for token in old_members.keys() - new_members.keys()
        )
        yield from (
            (MISSING, MISSING, new_members[token])
            for token in new_members.keys() - old_members.keys()
        )
        if len(before) != len(now) and old_members.keys() == new_members.keys():
            yield (
                (MISSING, MISSING, now[0])
                if len(now) > len(before)
                else (MISSING, before[0], MISSING)
            )


def is_same(was: Any, is_now: Any, depth: int = 0) -> bool:
    """An equal value, or a plain container with the same contents, is as good as the one that it replaced."""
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
        was, is_now = _contents(was), _contents(is_now)
    elif kind is not list and kind is not tuple:
        return False
    return len(was) == len(is_now) and all(
        is_same(one, other, depth + 1) for one, other in _pairs(was, is_now)
    )


def _pairs(first: Iterable[Any], second: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(first, second)  # noqa: B905 -- Python 3.9 has no `strict`.


def _token(value: object) -> object:
    """Stands for a key or a member, whose own hash and equality may be anyone's code."""
    return (value,) if type(value) in ATOMS else id(value)


def _by_token(values: Iterable[object]) -> dict[object, object]:
    return {_token(value): value for value in values}


def _by_key(items: Contents) -> dict[object, tuple[object, object]]:
    return {_token(key): (key, value) for key, value in _pairs(items[::2], items[1::2])}
