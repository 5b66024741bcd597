"""A store of answers that can be worked out again, keyed by content."""

import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from truegreen.state.codec import dumps, loads
from truegreen.state.database import Database
from truegreen.state.folders import cache_home

T = TypeVar("T")

_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB NOT NULL, stored INTEGER NOT NULL);"


class Cache:
    """Safe to share between threads and processes. A damaged entry is a missing one, even if it would still decode."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)

    @classmethod
    def shared(cls) -> "Cache":
        """The one that all of this user's repositories use."""
        return cls(cache_home() / "facts-2.sqlite")

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        rows = self._database.read(query, dumps(list(keys)))
        typed = (
            (key, stored) for key, stored in rows if type(key) is str and type(stored) is bytes
        )
        return {
            key: value for key, stored in typed if stored[:4] == _checksum(key, value := stored[4:])
        }

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        now = int(time.time())
        rows = [(key, _checksum(key, value) + value, now) for key, value in entries.items()]
        self._database.write("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def get(self, key: str, kind: type[T]) -> T | None:
        try:
            return loads(self.get_many([key])[key], kind)
        except (KeyError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        self.put_many({key: dumps(value).encode()})

    def remember(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        value = self.get(key, kind)
        if value is None:
            value = compute()
            self.put(key, value)
        return value

    def prune(self, before: float) -> None:
        self._database.write("DELETE FROM entries WHERE stored < ?", [(before,)])


def _checksum(key: str, value: bytes) -> bytes:
    """SQLite checks its own structure, and not what is stored in it."""
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4)
