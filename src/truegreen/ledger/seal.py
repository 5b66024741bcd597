"""Values that cannot be damaged, or end up under another key, without it showing."""

import hashlib
import zlib
from typing import TypeVar

import msgspec

from truegreen.state.codec import dumps, loads

T = TypeVar("T")

_SIZE = 16
_PACKED, _TEXT = b"m", b"j"


def seal(value: object, *key: str) -> bytes:
    try:
        encoded = _PACKED + msgspec.msgpack.encode(value)
    except UnicodeEncodeError:  # A file name that is not UTF-8.
        encoded = _TEXT + dumps(value).encode()
    body = zlib.compress(encoded, 1)
    return _checksum(body, key) + body


def unseal(stored: object, kind: type[T], *key: object, most_bytes: int = 0) -> T | None:
    """None for anything but a `kind` that was sealed under this key, and with `most_bytes`, is no larger."""
    if not isinstance(stored, bytes) or stored[:_SIZE] != _checksum(stored[_SIZE:], key):
        return None
    try:
        encoded = zlib.decompressobj().decompress(
            stored[_SIZE:], most_bytes
        )  # What is cut short does not decode.
        return (
            msgspec.msgpack.decode(encoded[1:], type=kind)
            if encoded[:1] == _PACKED
            else loads(encoded[1:], kind)
        )
    except (msgspec.DecodeError, ValueError, RecursionError, zlib.error):
        return None


def _checksum(body: bytes, key: tuple[object, ...]) -> bytes:
    return hashlib.sha256(ascii(key).encode() + body).digest()[:_SIZE]
