"""Digests of installed files, which are read again only when their size or ctime has changed."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.folders import folder_name
from truegreen.state.formats import code_digest

# The digests of a path that has no content. Passes hold them, so they are numbers like the rest.
_ABSENT = 0
_NOT_A_FILE = 1
# A file that changed this recently could change again within one tick of its file system's clock.
_SETTLING_NS = 2 * 10**9
# A ctime is taken from a clock that lags by up to this much.
_TICK_NS = 20 * 10**6
_MOST_REMEMBERED = 50_000


class _Remembered(Struct, frozen=True, array_like=True, gc=False):
    """A file's digest, and the size and ctime for which it holds."""

    size: int
    ctime_ns: int
    digest: int


class LentFiles:
    """The installed files that a checkout lends to gates, by their paths from its root.

    Each is looked at once, so all of a check sees it as it was then.
    """

    def __init__(self, checkout: Path, cache: Cache) -> None:
        self._checkout = os.fspath(checkout)
        self._cache = cache
        self._key = folder_name(checkout)
        self._digests: dict[str, int] = {}
        # Those whose content is not what an earlier check found.
        self._rewritten: set[str] = set()
        self._has_unsaved = False

    def digests(self, paths: Iterable[str]) -> dict[str, int]:
        """A digest for each path, including one that is missing or is no file."""
        digests = {}
        for path in paths:
            if path not in self._digests:
                self._digests[path] = self._digest_of(path)
            digests[path] = self._digests[path]
        return digests

    def first_changed(self, recorded: Mapping[str, int]) -> str | None:
        """The first path whose digest is no longer the recorded one, if any."""
        if recorded.items() <= self._digests.items():
            return None
        for path, digest in self.digests(recorded).items():
            if digest != recorded[path]:
                return path
        return None

    def touched_since(self, moment_ns: int) -> set[str]:
        """Those that were looked at and changed after that moment, before or after the look."""
        return {path for path in self._digests if self._is_touched(path, moment_ns - _TICK_NS)}

    def save(self) -> None:
        """Keep the new digests for later checks. Past a bound, only this check's are kept."""
        if not self._has_unsaved:
            return
        kept = dict(self._remembered)
        if len(kept) > _MOST_REMEMBERED:
            kept = {path: known for path, known in kept.items() if path in self._digests}
        self._stored.put_many({self._key: kept})
        self._has_unsaved = False

    @cached_property
    def _stored(self) -> BlobCache[dict[str, _Remembered]]:
        return BlobCache(self._cache, "lent", code_digest("ledger/lent.py"), dict[str, _Remembered])

    @cached_property
    def _remembered(self) -> dict[str, _Remembered]:
        return self._stored.get_many([self._key]).get(self._key, {})

    def _is_touched(self, path: str, moment_ns: int) -> bool:
        file = os.path.join(self._checkout, path)
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode) or status.st_ctime_ns < moment_ns:
                return False
            folder = os.stat(os.path.dirname(file))
        except (OSError, ValueError):
            return self._digests[path] != _ABSENT
        # A new hard link elsewhere moves the ctime too. But it leaves the time of the last write
        # alone, and the folder, which a replacement would change, and the content.
        if max(status.st_mtime_ns, folder.st_ctime_ns) >= moment_ns:
            return True
        return path in self._rewritten or self._digest_of(path) != self._digests[path]

    def _digest_of(self, path: str) -> int:
        file = os.path.join(self._checkout, path)
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):
                return _NOT_A_FILE
            return self._digest_of_file(path, file, status)
        except (OSError, ValueError):
            return _ABSENT

    def _digest_of_file(self, path: str, file: str, status: os.stat_result) -> int:
        known = self._remembered.get(path)
        if known and known.size == status.st_size and known.ctime_ns == status.st_ctime_ns:
            return known.digest
        with open(file, "rb") as stream:
            digest = int.from_bytes(hashlib.file_digest(stream, "sha256").digest()[:8])
        if known and known.digest != digest:
            self._rewritten.add(path)
        has_settled = status.st_ctime_ns < time.time_ns() - _SETTLING_NS
        if has_settled:
            self._remembered[path] = _Remembered(status.st_size, status.st_ctime_ns, digest)
            self._has_unsaved = True
        return digest
