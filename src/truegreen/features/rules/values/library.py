"""The built-in functions of JavaScript and Python that constant lists and objects are made with."""

from truegreen.features.rules.values.data import (
    CLOCK,
    Call,
    Function,
    Items,
    Made,
    Place,
    Record,
    Unknown,
    as_text,
    complete,
    forced,
    in_order,
    known,
    shown,
    text_at,
)

_FREEZING = ("Object.freeze", "Object.seal", "MappingProxyType", "types.MappingProxyType")
_COPYING = ("Set", "Array.from", "list", "tuple")
_COPYING_UNORDERED = ("set", "frozenset", "sorted")
_SETS = ("Set", "set", "frozenset")
_REORDERING_METHODS = ("sort", "toSorted", "reverse", "toReversed")
_MOST_ITEMS = 1_000_000
_NOWHERE = Place("")


def concatenated(*groups: object, place: Place = _NOWHERE) -> Items:
    """A new list of the items of all the groups. Spreading an object gives its keys."""
    items = Items()
    for group in map(forced, groups):
        if isinstance(group, list | dict) and len(items) < _MOST_ITEMS:
            items.add_all(group)
        else:
            items.doubt = _unknown_part(group, place)
    return items


def merge_into(record: Record, *others: object) -> Record:
    """Copy the fields of the others into a record, as spreading them does, and return it."""
    for other in map(forced, others):
        if not isinstance(other, dict):
            record.invalidate(_unknown_part(other, record.place))
            continue
        if isinstance(other, Record) and other.doubt:
            record.invalidate(other.doubt)
        record.update(other)
    return record


def result_of(name: str, callee: object, call: Call) -> object:
    """The value of a call where it can be worked out, and else the call itself.

    `name` is the callee as it is written, and `callee` is its value.
    """
    try:
        if isinstance(callee, Function):
            return _own_function(callee, call)
        value = _built_in_function(name, call)
        if value is call and call.receiver is not None:
            return _method(name.rpartition(".")[2], call)
        return value
    except Unknown:
        return call


def _own_function(function: Function, call: Call) -> object:
    """Whatever it returns, the arguments that can be selected are those of this call."""
    began = next(CLOCK)
    value = function.call(call.arguments)
    if isinstance(value, Unknown) and not isinstance(value, Function):
        return call
    if isinstance(value, Made) and value.made_at > began:
        value.made_by = call
    return value


def _built_in_function(name: str, call: Call) -> object:
    arguments = [value for key, value in call.arguments.items() if key.isdigit()]
    if name in _SETS and len(arguments) <= 1:
        arguments = list(map(_as_set, arguments))
    if name in _COPYING and len(arguments) <= 1:
        return concatenated(*arguments, place=call.place)
    if name in _COPYING_UNORDERED and len(arguments) <= 1:
        return _reordered(concatenated(*arguments, place=call.place), call)
    if name == "dict":
        keywords = {key: value for key, value in call.arguments.items() if not key.isdigit()}
        return merge_into(Record(call.place), *arguments, keywords)
    if not arguments:
        return call

    first, *rest = arguments
    if name in _FREEZING:
        return first
    if name == "Object.assign":
        target = known(first)
        if isinstance(target, Record):
            return merge_into(target, *rest)
    if name in ("Object.keys", "Object.values"):
        record = complete(first)
        if isinstance(record, dict):
            return _object_method(record, name.removeprefix("Object."), call)
    return call


def _method(name: str, call: Call) -> object:
    owner = complete(call.receiver)
    arguments = list(map(forced, call.arguments.values()))
    if isinstance(owner, str):
        return _string_method(owner, name, arguments, call)
    if isinstance(owner, list):
        return _list_method(owner, name, arguments, call)
    if isinstance(owner, dict) and not arguments:
        return _object_method(owner, name, call)
    return call


def _object_method(owner: dict[str, object], name: str, call: Call) -> object:
    if name == "keys":
        return Items(owner)
    if name == "values":
        return Items(owner.values())
    if name == "copy":
        return Record(call.place, owner)
    return call


def _list_method(owner: list[object], name: str, arguments: list[object], call: Call) -> object:
    if name == "concat":
        return concatenated(owner, *map(_as_group, arguments))
    if not arguments:
        if name in ("copy", "slice"):
            return concatenated(owner)
        if name in _REORDERING_METHODS:
            return _reordered(concatenated(owner), call)
        return call
    first = arguments[0]
    if name == "map" and isinstance(first, Function):
        return _mapped(concatenated(owner), first)
    if name == "join" and isinstance(first, str):
        return _joined(owner, first, call)
    return call


def _string_method(text: str, name: str, arguments: list[object], call: Call) -> object:
    first = next(iter(arguments), None)
    if name == "join" and isinstance(first, list):
        return _joined(first, text, call)
    if name == "split" and len(arguments) <= 1 and isinstance(first, str | None) and first != "":
        return Items(text_at(word, call.place) for word in text.split(first))
    return call


def _as_set(value: object) -> Items:
    """Equal texts and numbers are one item. Two objects stay two."""
    items = concatenated(value)
    firsts: dict[object, object] = {}
    for item in map(forced, items):
        is_plain = isinstance(item, str | int | float)
        firsts.setdefault(shown(item) if is_plain else id(item), item)
    items[:] = firsts.values()
    return items


def _as_group(argument: object) -> object:
    """`concat` spreads a list, and what is unknown may be one."""
    if isinstance(argument, list | Unknown):
        return argument
    return [argument]


def _joined(items: list[object], separator: str, call: Call) -> object:
    pieces = list(map(known, in_order(items)))
    if pieces and all(isinstance(piece, str | int) for piece in pieces):
        return text_at(separator.join(map(as_text, pieces)), call.place)
    return call


def _reordered(items: Items, call: Call) -> Items:
    items.reordering = Unknown("its items are put in another order here", call.place)
    return items


def _mapped(items: Items, function: Function) -> Items:
    for position, item in enumerate(items):
        index = items.reordering or position
        items[position] = function.call({"0": item, "1": index})
    return items


def _unknown_part(value: object, place: Place) -> Unknown:
    if isinstance(value, Unknown):
        return Unknown(f"part of it is unknown: {value.why}", value.place)
    return Unknown("part of it is neither a list nor an object", place)
