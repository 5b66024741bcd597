"""A digest of what one case leaves behind, which another run of it can be compared by.

It covers each change to shared state. An object that was shared before goes by the place where it
was first found. A new one goes by all that it is made of.
"""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from hashlib import blake2b
from types import FunctionType, ModuleType
from typing import Any

from truegreen_imports import namespace_of
from truegreen_kinds import attributes_of_class, is_written_in_python
from truegreen_objects import ATOMS, MISSING
from truegreen_parts import parts_of

# Gives the place of an object that was shared before, and None for any other.
Locator = Callable[[object], object]

_MOST_PARTS = 20_000
# Whether two of these are one object makes no difference.
_VALUES = (tuple, frozenset)


class Imprint:
    """Is told of each change. If one cannot be read in full, there is no digest."""

    def __init__(self) -> None:
        self._words: list[str] = []
        self._is_spoiled = False
        # By id, each new object with its number. Holding it keeps the id its own.
        self._numbers: dict[int, tuple[int, object]] = {}

    def spoil(self) -> None:
        """Something has been left that no digest could stand for."""
        self._is_spoiled = True

    def add(self, place: object, values: list[object], locate: Locator) -> None:
        """What lies at this place is now made of these values."""
        if place is None:
            self.spoil()
        if self._is_spoiled:
            return
        try:
            self._words.append(f"{place!r} {len(values)}")
            self._write(values, locate)
        except Exception:  # A native object may refuse in any way.
            self.spoil()

    def digest(self) -> str | None:
        """It is the same for two runs only if they left the same."""
        if self._is_spoiled:
            return None
        text = "\n".join(self._words).encode(errors="backslashreplace")
        return blake2b(text, digest_size=10).hexdigest()

    def _write(self, values: list[object], locate: Locator) -> None:
        waiting = values[::-1]
        while waiting:
            if len(self._words) > _MOST_PARTS:
                self.spoil()
                return
            value = waiting.pop()
            name = self._name_of(value, locate)
            if name is not None:
                self._words.append(name)
                continue
            if type(value) not in _VALUES:
                self._numbers[id(value)] = (len(self._numbers), value)
            parts = parts_of(value)
            self._words.append(f"new {len(parts)}")
            waiting += reversed(parts)

    def _name_of(self, value: object, locate: Locator) -> str | None:
        """None for an object that must be spelled out."""
        if type(value) in ATOMS:
            return repr(value)
        if value is MISSING:
            return "missing"
        if type(value) in _VALUES:
            return None
        if id(value) in self._numbers:
            return f"number {self._numbers[id(value)][0]}"
        if name := _global_name(value):
            return f"global {name!r}"
        place = locate(value)
        if place is None:
            return None
        return f"at {place!r}"


def _global_name(value: Any) -> tuple[object, ...] | None:
    """The name by which any code can get this very object."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return _name_of_globals(namespace_of(value), "module")
    if kind is dict:
        return _name_of_globals(value, "globals")
    if issubclass(kind, logging.Logger):
        name = value.name
        if value is logging.root or logging.root.manager.loggerDict.get(name) is value:
            return ("logger", name)
    if issubclass(kind, type):
        module = type.__dict__["__module__"].__get__(value)
        name = type.__dict__["__qualname__"].__get__(value)
        if not is_written_in_python(value) or _looked_up(module, name) is value:
            return (module, name)
    if kind is FunctionType:
        return _name_of_function(value)
    return None


def _name_of_function(function: Any) -> tuple[object, ...] | None:
    name = (function.__module__, function.__qualname__)
    if _looked_up(*name) is function:
        return name
    return None


def _name_of_globals(namespace: dict[Any, Any], role: str) -> tuple[object, ...] | None:
    name = namespace.get("__name__")
    if type(name) is str and namespace_of(sys.modules.get(name)) is namespace:
        return (role, name)
    return None


def _looked_up(module: object, qualified_name: str) -> object:
    if type(module) is not str:
        return None
    first, *rest = qualified_name.split(".")
    found: Any = namespace_of(sys.modules.get(module)).get(first)
    for name in rest:
        if not issubclass(type(found), type):
            return None
        found = attributes_of_class(found).get(name)
    return found
