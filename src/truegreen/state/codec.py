"""JSON and digests for our own types. File names that are not UTF-8 survive both."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def dumps(value: object, indent: int | None = None) -> str:
    """JSON in ASCII, for plain values and structs."""
    return json.dumps(msgspec.to_builtins(value, enc_hook=as_plain), indent=indent)


def as_plain(value: object) -> object:
    """What msgspec is to write for a value whose type it does not know."""
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} cannot be encoded")


def loads(text: str | bytes, kind: type[T]) -> T:
    """Read JSON as a `kind`. Raises `ValueError` for anything else."""
    return msgspec.convert(parsed(text), kind)


def parsed(text: str | bytes) -> Any:
    """Read any JSON. msgspec's decoder rejects the lone surrogates that JavaScript may write."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def digest(*values: object) -> str:
    """A name for these values, which is the same on every machine."""
    return hashlib.sha256(dumps(values).encode()).hexdigest()[:32]
