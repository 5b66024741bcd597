"""Places within nested tables and lists."""

from collections.abc import Iterator
from typing import Any

Place = tuple[str | int, ...]
# Stands for what is not there, where None is a value like any other.
ABSENT: Any = object()


def leaves(
    value: Any, place: Place = (), *, into_lists: bool = True
) -> Iterator[tuple[Place, Any]]:
    """Each value that holds no other, with its place. An empty table or list is one of them."""
    if value and isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*place, key), into_lists=into_lists)
    elif value and isinstance(value, list) and into_lists:
        for index, item in enumerate(value):
            yield from leaves(item, (*place, index), into_lists=into_lists)
    else:
        yield place, value


def at(value: Any, place: Place) -> Any:
    """What is at a place, or `ABSENT`."""
    for step in place:
        if isinstance(value, dict):
            value = value.get(step, ABSENT)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def changed_at(table: Any, place: Place, new: Any) -> Any:
    """A copy of nested tables with one value replaced, or left out if `new` is `ABSENT`."""
    if not place:
        return new
    first = place[0]
    copy = dict(table)
    copy[first] = changed_at(table[first], place[1:], new)
    return {key: item for key, item in copy.items() if item is not ABSENT}
