"""JSON and digests for our own types. File names that are not UTF-8 survive both."""

import hashlib
import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def dumps(value: object, indent: int | None = None) -> str:
    return json.dumps(msgspec.to_builtins(value), indent=indent)


def loads(text: str | bytes, kind: type[T]) -> T:
    """Raises `ValueError` for anything that is not a `kind`."""
    return msgspec.convert(parsed(text), kind)


def parsed(text: str | bytes) -> Any:
    """Any JSON. msgspec's own decoder rejects the lone surrogates that a JavaScript string may hold."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def digest(*values: object) -> str:
    return hashlib.sha256(dumps(values).encode()).hexdigest()[:32]
