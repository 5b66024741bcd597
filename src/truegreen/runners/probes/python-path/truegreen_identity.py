"""Tells whether two sequences hold the very same objects, without running any code of theirs.

A look after each case does that for tens of thousands of references. A tuple's items are an array
of addresses at its end, so comparing those bytes is some twenty times as quick as a loop over `is`.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence

try:
    from ctypes import string_at
except ImportError:  # Python was built without it.
    string_at = None  # type: ignore[assignment]

# Below this, the loop is quicker.
_FEWEST_FOR_BYTES = 64


def are_identical(before: Sequence[object], now: Sequence[object]) -> bool:
    """Whether they hold the same objects in the same order."""
    if len(before) != len(now):
        return False
    is_long = len(now) >= _FEWEST_FOR_BYTES
    if _CAN_READ_ADDRESSES and is_long and type(before) is tuple and type(now) is tuple:
        return _addresses(before) == _addresses(now)
    return all(map(operator.is_, before, now))


def _addresses(items: tuple[object, ...]) -> bytes:
    """These bytes lie within the tuple by the definition of the two sizes, and are only read."""
    return string_at(id(items) + tuple.__basicsize__, len(items) * tuple.__itemsize__)


def _can_read_addresses() -> bool:
    """Whether this Python lays a tuple out as expected."""
    if string_at is None or sys.implementation.name != "cpython":
        return False
    sample = (object(), object(), object())
    expected = [id(item).to_bytes(tuple.__itemsize__, sys.byteorder) for item in sample]
    return _addresses(sample) == b"".join(expected)


_CAN_READ_ADDRESSES = _can_read_addresses()
