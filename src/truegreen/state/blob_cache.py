"""The cache for whatever is worked out from the content of a file, such as its parsed facts."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

import msgspec

from truegreen.state import log
from truegreen.state.cache import Cache
from truegreen.state.codec import dumps, loads

T = TypeVar("T")

# MessagePack never uses this byte. It marks a value that only JSON could hold.
_AS_JSON = b"\xc1"


class BlobCache(Generic[T]):
    """Values of one type, by key. An entry that is damaged or of another type is a missing one.

    A key is a blob id or a `content_id`, with whatever else the value depends on, such as the
    language. `version` is the `code_digest` of the code that works the values out.
    """

    def __init__(self, cache: Cache, name: str, version: str, kind: type[T]) -> None:
        self._cache = cache
        self._name = name
        self._prefix = f"{name}:{version}:"
        self._kind = kind
        self._decoder = msgspec.msgpack.Decoder(kind)

    def fetch(self, key: str, compute: Callable[[], T]) -> T:
        """The stored value, or else what `compute` returns, which is then stored."""
        found = self.get_many([key])
        if key in found:
            return found[key]
        value = compute()
        self.put_many({key: value})
        return value

    def fetch_many(
        self, keys: Iterable[str], compute: Callable[[list[str]], Iterable[tuple[str, T]]]
    ) -> dict[str, T]:
        """The values of many keys, with one read and at most one write.

        `compute` is called only if keys are missing. It is given those, and yields each with its
        value. A key that it does not yield is left out of the result.
        """
        wanted = dict.fromkeys(keys)
        found = self.get_many(wanted)
        missing = [key for key in wanted if key not in found]
        if missing:
            computed = dict(compute(missing))
            self.put_many(computed)
            found.update(computed)
        return found

    def get_many(self, keys: Iterable[str]) -> dict[str, T]:
        """The values of those keys that have one."""
        by_full_key = {self._prefix + key: key for key in keys}
        if not by_full_key:
            return {}
        found: dict[str, T] = {}
        for full_key, stored in self._cache.get_many(by_full_key).items():
            try:
                found[by_full_key[full_key]] = self._decode(stored)
            except (msgspec.DecodeError, ValueError, RecursionError):
                continue
        log.note(f"cache {self._name}: {len(found)} of {len(by_full_key)} found")
        return found

    def put_many(self, values: Mapping[str, T]) -> None:
        """Store values. One that is nested too deeply to be encoded is left out."""
        entries = {}
        for key, value in values.items():
            try:
                entries[self._prefix + key] = _encode(value)
            except RecursionError:
                continue
        self._cache.put_many(entries)

    def put_encoded(self, encoded: Mapping[str, bytes]) -> dict[str, T]:
        """Store values that another process has encoded as MessagePack, and return them decoded."""
        self._cache.put_many({self._prefix + key: value for key, value in encoded.items()})
        return {key: self._decode(value) for key, value in encoded.items()}

    def _decode(self, stored: bytes) -> T:
        if stored.startswith(_AS_JSON):
            return loads(stored[1:], self._kind)
        return self._decoder.decode(stored)


def content_id(content: bytes) -> str:
    """A key for content that has no blob id."""
    return hashlib.sha256(content).hexdigest()


def _encode(value: object) -> bytes:
    try:
        return msgspec.msgpack.encode(value)
    except UnicodeEncodeError:  # A file name that is not UTF-8.
        return _AS_JSON + dumps(value).encode()
