"""The functions of JavaScript and Python that lists and objects of constants are built with."""

from collections.abc import Callable

from truegreen.features.rules.values.data import (
    Call,
    Items,
    Place,
    Record,
    Unknown,
    forced,
    in_order,
    known,
    spelled,
    text_at,
    whole,
)

_KEEP = ("Object.freeze", "Object.seal", "MappingProxyType", "types.MappingProxyType")
_COPY = ("Set", "Array.from", "list", "tuple")
_REORDER = ("sort", "toSorted", "reverse", "toReversed")
_MOST_ITEMS = 1_000_000


def joined(*groups: object, place: Place | None = None) -> Items:
    """The items of all the groups. Spreading an object gives its keys."""
    items = Items()
    for group in map(forced, groups):
        if isinstance(group, list | dict) and len(items) < _MOST_ITEMS:
            items += group
            items.doubt = items.doubt or getattr(group, "doubt", None)
            items.reordering = items.reordering or getattr(group, "reordering", None)
        else:
            items.doubt = _doubt(group, place or Place(""))
    return items


def merged(record: Record, *others: object) -> Record:
    for other in map(forced, others):
        if (
            doubt := getattr(other, "doubt", None)
            if isinstance(other, dict)
            else _doubt(other, record.place)
        ):
            record.cloud(doubt)
        record.update(other if isinstance(other, dict) else {})
    return record


def result(name: str, function: object, call: Call) -> object:
    """The value of a call where it can be worked out, and else the call itself."""
    apply: Callable[[dict[str, object]], object] | None = getattr(function, "call", None)
    try:
        if apply:
            value = apply(call.arguments)
            return call if type(value) is Unknown else value
        value = _function(name, call)
        return (
            _method(name.rpartition(".")[2], call)
            if value is call and call.receiver is not None
            else value
        )
    except Unknown:
        return call


def _function(name: str, call: Call) -> object:
    given = [value for key, value in call.arguments.items() if key.isdigit()]
    if name in _KEEP and given:
        return given[0]
    if name in _COPY and len(given) <= 1:
        return joined(*given, place=call.place)
    if name in ("set", "frozenset", "sorted") and len(given) <= 1:
        return _reordered(joined(*given, place=call.place), call)
    if name == "dict":
        keywords = {key: value for key, value in call.arguments.items() if not key.isdigit()}
        return merged(Record(call.place), *given, keywords)
    if name == "Object.assign" and given and isinstance(target := known(given[0]), Record):
        return merged(target, *given[1:])
    if (
        name in ("Object.keys", "Object.values")
        and given
        and isinstance(record := whole(given[0]), dict)
    ):
        return Items(record if name == "Object.keys" else record.values())
    return call


def _method(name: str, call: Call) -> object:
    owner, given = whole(call.receiver), list(map(forced, call.arguments.values()))
    if isinstance(owner, str):
        return _text_method(owner, name, given, call)
    if isinstance(owner, dict) and not given:
        views = {
            "keys": Items(owner),
            "values": Items(owner.values()),
            "copy": Record(call.place, owner),
        }
        return views.get(name, call)
    if not isinstance(owner, list):
        return call
    if name in ("copy", "slice") and not given:
        return joined(owner)
    if name in _REORDER and not given:
        return _reordered(joined(owner), call)
    if name == "concat":
        return joined(
            owner, *(group if isinstance(group, list | Unknown) else [group] for group in given)
        )
    if name == "map" and given and (apply := getattr(given[0], "call", None)):
        return _mapped(joined(owner), apply)
    if name == "join" and given and isinstance(given[0], str):
        return _text_method(given[0], name, [owner], call)
    return call


def _reordered(items: Items, call: Call) -> Items:
    items.reordering = Unknown("its items are put in another order here", call.place)
    return items


def _mapped(items: Items, apply: Callable[[dict[str, object]], object]) -> Items:
    items[:] = [
        apply({"0": item, "1": items.reordering or position}) for position, item in enumerate(items)
    ]
    return items


def _text_method(text: str, name: str, given: list[object], call: Call) -> object:
    first = given[0] if given else None
    if (
        name == "split"
        and len(given) <= 1
        and first != ""
        and (first is None or isinstance(first, str))
    ):
        return Items(text_at(word, call.place) for word in text.split(first))
    if name == "join" and isinstance(first, list) and in_order(first):
        pieces = list(map(known, first))
        if all(isinstance(piece, str | int) for piece in pieces):
            return text_at(text.join(map(spelled, pieces)), call.place)
    return call


def _doubt(value: object, place: Place) -> Unknown:
    if isinstance(value, Unknown):
        return Unknown(f"part of it is unknown: {value.why}", value.place)
    return Unknown("part of it is neither a list nor an object", place)
