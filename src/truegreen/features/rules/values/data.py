"""The values that selectors yield: Python's own, with a place where one is known, and what is not known."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

_LONGEST_SHOWN = 120
_MOST_RELAYS = 100


class Place(NamedTuple):
    path: str
    line: int = 0


class Unknown(Exception):
    """Stands in for a value that cannot be worked out, and is raised when that value is needed."""

    def __init__(self, why: str, place: Place) -> None:
        super().__init__(why)
        self.why, self.place = why, place


class Text(str):
    place: Place


class Items(list[object]):
    """With a `doubt`, these may not be all of the items. With a `reordering`, their order is not known."""

    doubt: Unknown | None = None
    reordering: Unknown | None = None


class Record(dict[str, object]):
    """With a `doubt`, it may have other keys. `extras` can be selected but are no fields, like a class's methods."""

    # It is a class or a module, and no plain data.
    is_namespace = False

    def __init__(self, place: Place, fields: Mapping[str, object] | None = None) -> None:
        super().__init__(fields or {})
        self.place = place
        self.doubt: Unknown | None = None
        self.extras: dict[str, object] = {}

    def cloud(self, doubt: Unknown) -> None:
        """Something unknown may have replaced any of the fields so far, and added others."""
        self.update(dict.fromkeys(self, doubt))
        self.doubt = doubt


class Call(Unknown):
    """Its result is unknown, and its arguments can be selected. `receiver` is what it is a method of."""

    def __init__(
        self, why: str, place: Place, arguments: dict[str, object], receiver: object
    ) -> None:
        super().__init__(why, place)
        self.arguments, self.receiver = arguments, receiver


class Lazy:
    """What lies in another file, which is read only if the value is needed."""

    def __init__(self, find: Callable[[], object]) -> None:
        self.find = find


def text_at(text: str, place: Place) -> Text:
    placed = Text(text)
    placed.place = place
    return placed


def forced(value: object) -> object:
    for _ in range(_MOST_RELAYS):
        if not isinstance(value, Lazy):
            return value
        value = value.find()
    return Unknown("it is imported in a circle", Place(""))


def known(value: object) -> object:
    """The value itself, whatever lies within it. Raises `Unknown`."""
    if isinstance(value := forced(value), Unknown):
        raise value
    return value


def whole(value: object) -> object:
    """The same, for a value whose items or keys must all be known."""
    value = known(value)
    if isinstance(value, Items | Record) and value.doubt:
        raise value.doubt
    return value


def in_order(items: list[object]) -> list[object]:
    """The same, for a list whose order must be known too."""
    whole(items)
    if isinstance(items, Items) and items.reordering:
        raise items.reordering
    return items


def settled(value: object) -> object:
    """A copy in which everything is known. Raises `Unknown`."""
    value = whole(value)
    if isinstance(value, dict):
        fields = {key: settled(item) for key, item in value.items()}
        return Record(value.place, fields) if isinstance(value, Record) else fields
    return [settled(item) for item in value] if isinstance(value, list) else value


def field_of(value: object, key: str, default: object = None) -> object:
    """An object's field, or `default` if it certainly has none. Raises `Unknown`."""
    value = known(value)
    if isinstance(value, dict) and key in value:
        return value[key]
    if isinstance(value, Record) and key in value.extras:
        return value.extras[key]
    whole(value)
    return default


def from_data(value: object, place: Place) -> object:
    """A parsed document as values. Keys are text, and so are dates."""
    if isinstance(value, dict):
        return Record(
            place,
            {spelled(from_data(key, place)): from_data(item, place) for key, item in value.items()},
        )
    if isinstance(value, list | tuple | set):
        return Items(from_data(item, place) for item in value)
    return value if value is None or isinstance(value, int | float) else text_at(str(value), place)


def spelled(value: object) -> str:
    """A scalar as a shell or a filter would spell it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def identity(value: object, *, is_untyped: bool = False) -> tuple[object, object]:
    """Equal for settled values that agree: lists as sets, objects by key. With `is_untyped`, 1 is also "1"."""
    if isinstance(value, dict):
        return "object", frozenset(
            (key, identity(item, is_untyped=is_untyped)) for key, item in value.items()
        )
    if isinstance(value, list):
        return "list", frozenset(identity(item, is_untyped=is_untyped) for item in value)
    return is_untyped or isinstance(value, str), spelled(value)


def names_of(value: object) -> Iterable[str]:
    """What an exemption may call an item."""
    if not isinstance(value, dict):
        return () if isinstance(value, list | Unknown) else (spelled(value),)
    names = (forced(value.get(key)) for key in ("name", "id", "key"))
    return [spelled(name) for name in names if isinstance(name, str | int)]
