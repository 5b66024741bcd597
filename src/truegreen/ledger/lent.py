"""Digests of installed files, which are read again only when their size or ctime has changed."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from truegreen.ledger.seal import seal, unseal
from truegreen.state.cache import Cache
from truegreen.state.folders import folder_name

_ABSENT, _NOT_A_FILE = 0, 1
# A file that changed this recently could change again within one tick of its file system's clock.
_SETTLING_NS = 2 * 10**9
# A ctime is taken from a clock that lags by up to this much.
_TICK_NS = 20 * 10**6
_MOST_REMEMBERED = 50_000

# A file's size, its ctime and its digest.
_Known = tuple[int, int, int]


class LentFiles:
    """The lent files of one checkout, by their paths from its root. Each is looked at once."""

    def __init__(self, checkout: Path, cache: Cache) -> None:
        self._checkout = os.fspath(checkout)
        self._cache = cache
        self._key = f"lent:{folder_name(checkout)}"
        self._known: dict[str, _Known] | None = None
        self._learned = False
        self._digests: dict[str, int] = {}

    def digests(self, paths: Iterable[str]) -> dict[str, int]:
        return {
            path: self._digests[path] if path in self._digests else self._look_at(path)
            for path in paths
        }

    def first_changed(self, recorded: Mapping[str, int]) -> str | None:
        if recorded.items() <= self._digests.items():
            return None
        return next(
            (path for path, now in self.digests(recorded).items() if now != recorded[path]), None
        )

    def touched_since(self, moment_ns: int) -> set[str]:
        """Those that were looked at, and that changed after that moment, be it before that look or after."""
        return {path for path in self._digests if self._is_touched(path, moment_ns - _TICK_NS)}

    def save(self) -> None:
        if self._learned and self._known is not None:
            is_full = len(self._known) > _MOST_REMEMBERED
            kept = {
                path: known
                for path, known in self._known.items()
                if not is_full or path in self._digests
            }
            self._cache.put_many({self._key: seal(kept, self._key)})
            self._learned = False

    def _is_touched(self, path: str, moment_ns: int) -> bool:
        try:
            status = os.stat(os.path.join(self._checkout, path))
        except (OSError, ValueError):
            return self._digests[path] != _ABSENT
        return stat.S_ISREG(status.st_mode) and status.st_ctime_ns >= moment_ns

    def _look_at(self, path: str) -> int:
        try:
            found = self._digests[path] = self._digest(path, os.path.join(self._checkout, path))
        except (OSError, ValueError):
            found = self._digests[path] = _ABSENT
        return found

    def _digest(self, path: str, place: str) -> int:
        status = os.stat(place)
        if not stat.S_ISREG(status.st_mode):
            return _NOT_A_FILE
        if self._known is None:
            self._known = (
                unseal(
                    self._cache.get_many([self._key]).get(self._key), dict[str, _Known], self._key
                )
                or {}
            )
        if (known := self._known.get(path)) and known[:2] == (status.st_size, status.st_ctime_ns):
            return known[2]
        with open(place, "rb") as file:
            found = int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:8])
        if status.st_ctime_ns < time.time_ns() - _SETTLING_NS:
            self._known[path], self._learned = (status.st_size, status.st_ctime_ns, found), True
        return found
