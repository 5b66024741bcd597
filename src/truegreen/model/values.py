"""Places within nested tables and lists."""

from collections.abc import Iterator
from typing import Any

Place = tuple[str | int, ...]
# Stands for what is not there, where None is a value like any other.
ABSENT: Any = object()


def leaves(
    value: Any, place: Place = (), *, into_lists: bool = True
) -> Iterator[tuple[Place, Any]]:
    """An empty table or list is a leaf."""
    if value and isinstance(value, (dict, list) if into_lists else dict):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*place, step), into_lists=into_lists)
    else:
        yield place, value


def at(value: Any, place: Place) -> Any:
    for step in place:
        if isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def changed_at(table: Any, place: Place, new: Any) -> Any:
    """A copy of nested tables with one value replaced, or left out if `new` is `ABSENT`."""
    if not place:
        return new
    copy = {**table, place[0]: changed_at(table[place[0]], place[1:], new)}
    return {key: item for key, item in copy.items() if item is not ABSENT}
