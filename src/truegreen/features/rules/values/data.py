"""The values that selectors yield.

They are Python's own types, extended to say where they are written and what of them is not known.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from truegreen.syntax.terms.term import Term

_LONGEST_SHOWN = 120
_MOST_INDIRECTIONS = 100
# Tells the values that a call has made from those that were there before it.
CLOCK = count(1)
# A call's arguments, by position ("0", "1", …) or by keyword.
Arguments = dict[str, object]


class Lookup(Enum):
    """What looking for a key gives if it is certainly not there. None would be a value."""

    ABSENT = auto()


class Place(NamedTuple):
    """Where a value is written. The line is 0 if it is not known."""

    path: str
    line: int = 0


class Unknown(Exception):
    """Stands in for a value that cannot be worked out, and is raised when that value is needed."""

    def __init__(self, why: str, place: Place) -> None:
        super().__init__(why)
        self.why = why
        self.place = place


class Deleted(Unknown):
    """A field that may have been deleted, so that not even its key is known to be there."""


class Call(Unknown):
    """A call whose result is unknown, but whose arguments can be selected."""

    def __init__(self, why: str, place: Place, arguments: Arguments, receiver: object) -> None:
        super().__init__(why, place)
        self.arguments = arguments
        # What it is a method of, or None.
        self.receiver = receiver


class Made:
    """A value that a function of the tree may have returned."""

    # When it was made, by `CLOCK`.
    made_at = 0
    # The call, as it is written, that made it.
    made_by: Call | None = None


class Function(Unknown, Made):
    """A function of the tree. It is no data, but a call of it may be."""

    def __init__(self, term: Term, place: Place, call: Callable[[Arguments], object]) -> None:
        super().__init__("it is a function", place)
        self.made_at = next(CLOCK)
        self.term = term
        self.call = call


class Text(str, Made):
    """A string that knows where it is written."""

    place: Place


class Items(list[object], Made):
    """A list, a tuple or a set."""

    # Why these may not be all of the items.
    doubt: Unknown | None = None
    # Why their order is not known.
    reordering: Unknown | None = None

    def __init__(self, items: Iterable[object] = ()) -> None:
        super().__init__(items)
        self.made_at = next(CLOCK)

    def add_all(self, group: list[object] | dict[str, object]) -> None:
        """Append a list's items or an object's keys, and take on what is unknown about them."""
        self.extend(group)
        if isinstance(group, Items | Record) and not self.doubt:
            self.doubt = group.doubt
        if isinstance(group, Items) and not self.reordering:
            self.reordering = group.reordering


class Record(dict[str, object], Made):
    """An object or a dictionary. With `is_namespace`, a class or a module."""

    def __init__(
        self,
        place: Place,
        fields: Mapping[str, object] | None = None,
        *,
        is_namespace: bool = False,
    ) -> None:
        super().__init__(fields or {})
        self.made_at = next(CLOCK)
        self.place = place
        self.is_namespace = is_namespace
        # Why it may have other keys.
        self.doubt: Unknown | None = None
        # What can be selected but is no field, such as a class's methods.
        self.extras: dict[str, object] = {}

    def invalidate(self, doubt: Unknown) -> None:
        """Something unknown may have replaced any of the fields so far, and added others."""
        self.update(dict.fromkeys(self, doubt))
        self.doubt = doubt


class Lazy:
    """A value from another file, which is read only if the value is needed."""

    def __init__(self, compute: Callable[[], object]) -> None:
        self.compute = compute


def text_at(text: str, place: Place) -> Text:
    """A string that is written at this place."""
    placed = Text(text)
    placed.place = place
    placed.made_at = next(CLOCK)
    return placed


def place_or(value: object, path: str) -> Place:
    """Where a value is written, or else the file that it was selected from."""
    if isinstance(value, Text | Record | Unknown):
        return value.place
    return Place(path)


def forced(value: object) -> object:
    """What a lazy value stands for. Any other is returned as it is."""
    for _ in range(_MOST_INDIRECTIONS):
        if not isinstance(value, Lazy):
            return value
        value = value.compute()
    return Unknown("it is imported in a circle", Place(""))


def known(value: object) -> object:
    """The value, forced. Raises `Unknown` if it is not known, whatever lies within it."""
    value = forced(value)
    if isinstance(value, Unknown):
        raise value
    return value


def complete(value: object) -> object:
    """As `known`, but also raises if the value may have other items or keys."""
    value = known(value)
    if isinstance(value, Items | Record) and value.doubt:
        raise value.doubt
    return value


def in_order(items: list[object]) -> list[object]:
    """As `complete`, but also raises if the order of the items is not known."""
    complete(items)
    if isinstance(items, Items) and items.reordering:
        raise items.reordering
    return items


def fully_known(value: object) -> object:
    """A copy of the value in which everything is known. Raises `Unknown` if there is none."""
    value = complete(value)
    if isinstance(value, list):
        return [fully_known(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: fully_known(item) for key, item in value.items()}
    if isinstance(value, Record):
        return Record(value.place, fields)
    return fields


def field_of(value: object, key: str, default: object = Lookup.ABSENT) -> object:
    """An object's field, or `default` if it certainly has none. Raises `Unknown`."""
    value = known(value)
    if isinstance(value, dict) and key in value:
        return value[key]
    if isinstance(value, Record) and key in value.extras:
        return value.extras[key]
    complete(value)
    return default


def as_list(value: object) -> list[object]:
    """A list as it is, and anything else as a list of one."""
    if isinstance(value, list):
        return value
    return [value]


def from_document(value: object, place: Place) -> object:
    """Parsed JSON, YAML or TOML as a value. Keys are text, and so are dates."""
    if isinstance(value, dict):
        record = Record(place)
        for key, item in value.items():
            record[as_text(from_document(key, place))] = from_document(item, place)
        return record
    if isinstance(value, list | tuple | set):
        return Items(from_document(item, place) for item in value)
    if value is None or isinstance(value, int | float):
        return value
    return text_at(str(value), place)


def as_text(value: object) -> str:
    """A scalar as a shell or a filter would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def as_key(value: object) -> str:
    """The key that a subscript selects. Raises `Unknown`, also for a tuple with an unknown item."""
    return as_text(fully_known(value))


def shown(value: object) -> str:
    """A value as JSON, cut short for a message."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > _LONGEST_SHOWN:
        return f"{text[:_LONGEST_SHOWN]}..."
    return text


class Comparable(NamedTuple):
    """A hashable form of a fully known value, which is equal for values that agree."""

    type: str
    contents: object


def comparable(value: object, *, is_untyped: bool) -> Comparable:
    """Lists are compared in any order, and objects by key. With `is_untyped`, 1 is also "1"."""
    if isinstance(value, dict):
        fields = {key: comparable(item, is_untyped=is_untyped) for key, item in value.items()}
        return Comparable("object", frozenset(fields.items()))
    if isinstance(value, list):
        items = [comparable(item, is_untyped=is_untyped) for item in value]
        return Comparable("list", frozenset(Counter(items).items()))
    if is_untyped or isinstance(value, str):
        return Comparable("text", as_text(value))
    return Comparable("scalar", as_text(value))


def without_repeats(values: list[object]) -> list[object]:
    """The first of each of these fully known values."""
    firsts: dict[Comparable, object] = {}
    for value in values:
        firsts.setdefault(comparable(value, is_untyped=False), value)
    return list(firsts.values())


def names_of(value: object) -> list[str]:
    """What an exemption may call an item."""
    if isinstance(value, list | Unknown):
        return []
    if not isinstance(value, dict):
        return [as_text(value)]
    names = [forced(value.get(key)) for key in ("name", "id", "key")]
    return [as_text(name) for name in names if isinstance(name, str | int)]
