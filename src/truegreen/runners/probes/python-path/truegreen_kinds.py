"""Looks at classes without running any code of theirs."""

from __future__ import annotations

from gc import get_referents
from types import BuiltinFunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

_IS_HEAP_TYPE = 1 << 9
_IS_IMMUTABLE_TYPE = 1 << 8


def attributes_of_class(kind: type) -> dict[str, Any]:
    """The very dict that holds what the class defines."""
    attributes: dict[str, Any] = get_referents(type.__dict__["__dict__"].__get__(kind))[0]
    return attributes


def lineage_of(kind: type) -> tuple[type, ...]:
    """The class and its bases, without `object`."""
    classes: tuple[type, ...] = type.__dict__["__mro__"].__get__(kind)
    return classes[:-1]


def is_written_in_python(kind: type) -> bool:
    """If not, its instances may hold more than their attributes show."""
    flags = type.__dict__["__flags__"].__get__(kind)
    if not flags & _IS_HEAP_TYPE or flags & _IS_IMMUTABLE_TYPE:
        return False
    # A native type that was made at run time has a constructor of its own.
    return type(attributes_of_class(kind).get("__new__")) is not BuiltinFunctionType


def attributes_descriptor(classes: tuple[type, ...]) -> Any:
    """What gives the `__dict__` of an instance with this lineage, if it has one."""
    for one in classes:
        descriptor = attributes_of_class(one).get("__dict__")
        if type(descriptor) in (GetSetDescriptorType, MemberDescriptorType):
            return descriptor
    return None
