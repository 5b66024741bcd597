"""Takes an object apart into all that it is made of, without running any code of its own.

A native type that is not listed here cannot be taken apart. That costs time, and never a verdict.
"""

from __future__ import annotations

from collections.abc import Callable
from gc import get_referents
from itertools import chain
from types import MemberDescriptorType
from typing import Any

from truegreen_kinds import (
    attributes_descriptor,
    attributes_of_class,
    is_written_in_python,
    lineage_of,
)
from truegreen_objects import ATOMS, MISSING, token_of

# Is given a native type and an instance of it.
_Reader = Callable[[Any, Any], "list[object]"]

# All that decides what code does, which its place in a file does not.
_CODE_FIELDS = (
    "co_filename",
    "co_name",
    "co_flags",
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_code",
    "co_exceptiontable",
    "co_consts",
    "co_names",
    "co_varnames",
    "co_freevars",
    "co_cellvars",
)


class Unreadable(Exception):
    """Some of the object's state is out of reach."""


def parts_of(value: Any) -> list[object]:
    """Two objects with equal parts behave alike. Raises `Unreadable`."""
    kind = type(value)
    if issubclass(kind, type):
        name = type.__dict__["__qualname__"].__get__(value)
        return [kind, name, lineage_of(value), attributes_of_class(value)]
    classes = lineage_of(kind)
    parts: list[object] = [kind]
    if descriptor := attributes_descriptor(classes):
        parts.append(descriptor.__get__(value))
    for one in classes:
        if not is_written_in_python(one):
            return parts + _native_parts(one, value)
        parts += _slots(one, value)
    return parts


def changed_parts(value: Any, keys: list[object]) -> list[object]:
    """What a dict now has under these keys, or all of any other object. Raises `Unreadable`."""
    if not issubclass(type(value), dict):
        return parts_of(value)
    held = {token_of(key): one for key, one in list(dict.items(value))}
    parts = []
    for key in keys:
        parts += [key, held.get(token_of(key), MISSING)]
    return parts


def _slots(kind: type, value: object) -> list[object]:
    parts: list[object] = []
    for name, member in attributes_of_class(kind).items():
        if type(member) is not MemberDescriptorType:
            continue
        try:
            parts += [name, member.__get__(value)]
        except AttributeError:
            continue  # The slot is empty.
    return parts


def _native_parts(native: type, value: object) -> list[object]:
    reader = _READERS.get(f"{native.__module__}.{native.__name__}")
    if reader is None:
        raise Unreadable
    return reader(native, value)


def _fields(*names: str) -> _Reader:
    return lambda native, value: [vars(native)[name].__get__(value) for name in names]


def _references(native: Any, value: object) -> list[object]:
    return get_referents(value)


def _members(native: Any, value: object) -> list[object]:
    return list(native.__iter__(value))


def _items(native: Any, value: Any) -> list[object]:
    return list(chain.from_iterable(dict.items(value)))


def _unordered(native: Any, value: object) -> list[object]:
    """The order of a set of strings varies from run to run."""
    members = _members(native, value)
    if all(type(member) in ATOMS for member in members):
        members.sort(key=repr)
    return members


def _ordered_items(native: Any, value: Any) -> list[object]:
    """To go through its order hashes the keys."""
    if any(type(key) not in ATOMS for key in dict.keys(value)):
        raise Unreadable
    return _members(native, value) + _items(native, value)


def _text(native: Any, value: object) -> list[object]:
    return [native.__repr__(value)]


def _lock(native: Any, value: object) -> list[object]:
    return [native.__repr__(value).partition(" at 0x")[0]]


def _reduced(native: Any, value: object) -> list[object]:
    return list(native.__reduce__(value))


def _type_variable(native: Any, value: object) -> list[object]:
    return _text(native, value) + _references(native, value)


def _nothing(native: Any, value: object) -> list[object]:
    return []


_READERS: dict[str, _Reader] = {
    "builtins.dict": _items,
    "collections.defaultdict": lambda native, value: [
        *_fields("default_factory")(native, value),
        *_items(native, value),
    ],
    "collections.OrderedDict": _ordered_items,
    "builtins.list": _members,
    "builtins.tuple": _members,
    "collections.deque": lambda native, value: [
        *_fields("maxlen")(native, value),
        *_members(native, value),
    ],
    "builtins.set": _unordered,
    "builtins.frozenset": _unordered,
    "builtins.str": _text,
    "builtins.bytes": _text,
    "builtins.int": _text,
    "builtins.float": _text,
    "builtins.ellipsis": _text,
    "decimal.Decimal": _text,
    "datetime.date": _reduced,
    "datetime.time": _reduced,
    "datetime.datetime": _reduced,
    "datetime.timedelta": _reduced,
    "datetime.timezone": _reduced,
    "re.Pattern": _fields("pattern", "flags"),
    "_thread.lock": _lock,
    "_thread.RLock": _lock,
    "weakref.ReferenceType": lambda native, value: [
        native.__call__(value),
        *_fields("__callback__")(native, value),
    ],
    "builtins.code": _fields(*_CODE_FIELDS),
    "builtins.builtin_function_or_method": _fields("__name__", "__self__"),
    "builtins.method_descriptor": _fields("__name__", "__objclass__"),
    "builtins.wrapper_descriptor": _fields("__name__", "__objclass__"),
    "builtins.getset_descriptor": _fields("__name__", "__objclass__"),
    "builtins.member_descriptor": _fields("__name__", "__objclass__"),
    "builtins.property": _fields("fget", "fset", "fdel"),
    "builtins.function": _references,
    "builtins.cell": _references,
    "builtins.method": _references,
    "builtins.staticmethod": _references,
    "builtins.classmethod": _references,
    "builtins.mappingproxy": _references,
    "_contextvars.ContextVar": _references,
    "_thread._local": _references,
    "functools.partial": _references,
    "functools._lru_cache_wrapper": _references,
    "types.GenericAlias": _references,
    "types.UnionType": _references,
    "typing.Union": _references,
    "typing.TypeVar": _type_variable,
    "typing.TypeVarTuple": _type_variable,
    "typing.ParamSpec": _type_variable,
    "types.SimpleNamespace": _nothing,
    # These hold no more than their attributes, or than their owner shows.
    "typing.Generic": _nothing,
    "functools._lru_list_elem": _nothing,
    "_thread._localdummy": _nothing,
}
