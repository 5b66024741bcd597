"""Values that cannot be damaged, or end up under another key, without it showing.

Sealed values are what the shared ledger holds, so their encoding must stay as it is.
"""

import hashlib
import zlib
from typing import TypeVar

import msgspec

from truegreen.state.codec import as_plain, dumps, loads

T = TypeVar("T")

_CHECKSUM_BYTES = 16
_AS_MSGPACK = b"m"
_AS_JSON = b"j"


def seal(value: object, *key: str) -> bytes:
    """The value, compressed, behind a checksum that covers the key too."""
    try:
        encoded = _AS_MSGPACK + msgspec.msgpack.encode(value, enc_hook=as_plain)
    except UnicodeEncodeError:  # A file name that is not UTF-8.
        encoded = _AS_JSON + dumps(value).encode()
    body = zlib.compress(encoded, 1)
    return _checksum(body, key) + body


def unseal(stored: object, kind: type[T], *key: object, most_bytes: int = 0) -> T | None:
    """The `kind` that was sealed under this key, or None for anything else.

    With `most_bytes`, a value that would unpack to more is None too.
    """
    if not isinstance(stored, bytes):
        return None
    body = stored[_CHECKSUM_BYTES:]
    if not stored.startswith(_checksum(body, key)):
        return None
    try:
        # What is cut short at the limit does not decode.
        encoded = zlib.decompressobj().decompress(body, most_bytes)
        if encoded.startswith(_AS_MSGPACK):
            return msgspec.msgpack.decode(encoded[1:], type=kind)
        return loads(encoded[1:], kind)
    except (msgspec.DecodeError, ValueError, RecursionError, zlib.error):
        return None


def _checksum(body: bytes, key: tuple[object, ...]) -> bytes:
    return hashlib.sha256(ascii(key).encode() + body).digest()[:_CHECKSUM_BYTES]
