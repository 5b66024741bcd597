"""A store of answers that can be worked out again, keyed by content."""

import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from truegreen.state import log
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.database import Database
from truegreen.state.folders import cache_home

T = TypeVar("T")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (
    key TEXT PRIMARY KEY, value BLOB NOT NULL, stored INTEGER NOT NULL
);
"""
_CHECKSUM_BYTES = 4


class Cache:
    """Bytes, or values as JSON, by key. It is safe to share between threads and processes.

    A damaged entry is a missing one, even if it would still decode.
    """

    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)

    @classmethod
    def shared(cls) -> "Cache":
        """The one that all of this user's repositories use."""
        return cls.in_folder(cache_home())

    @classmethod
    def in_folder(cls, folder: Path) -> "Cache":
        """The file's name comes from the schema, so versions that differ in it never meet."""
        return cls(folder / f"facts-{digest(_SCHEMA)[:8]}.sqlite")

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The entries of those keys that have a sound one."""
        query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        found = {}
        for key, stored in self._database.read(query, dumps(list(keys))):
            if not isinstance(key, str) or not isinstance(stored, bytes):
                continue
            value = stored[_CHECKSUM_BYTES:]
            if stored.startswith(_checksum(key, value)):
                found[key] = value
        return found

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        """Store the entries in one transaction."""
        now = int(time.time())
        rows = [(key, _checksum(key, value) + value, now) for key, value in entries.items()]
        self._database.write("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def get(self, key: str, kind: type[T]) -> T | None:
        """What `put` stored under this key, if it is a `kind`."""
        found = self.get_many([key])
        log.note(f"cache {key}: {len(found)} of 1 found")
        try:
            return loads(found[key], kind)
        except (KeyError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        """Store one value as JSON."""
        self.put_many({key: dumps(value).encode()})

    def remember(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """The stored value, or else what `compute` returns, which is then stored."""
        value = self.get(key, kind)
        if value is None:
            value = compute()
            self.put(key, value)
        return value

    def prune(self, before: float) -> None:
        """Drop what was stored before that time, and such files of other versions."""
        self._database.write("DELETE FROM entries WHERE stored < ?", [(before,)])
        self._database.remove_other_versions("facts-*.sqlite", before)


def _checksum(key: str, value: bytes) -> bytes:
    """SQLite checks its own structure, and not what is stored in it."""
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)
