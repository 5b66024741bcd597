"""Prunes what truegreen keeps. Nothing that it removes can change a verdict."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from truegreen.execute.rundir import prune_runs
from truegreen.git.repository import Repository
from truegreen.ledger.distrust import Distrust
from truegreen.ledger.passes import Ledger
from truegreen.sandbox.engines import prune_containers
from truegreen.state.cache import Cache
from truegreen.state.files import remove, walk
from truegreen.state.folders import cache_home, spare_cache_home, state_home
from truegreen.state.locks import try_lock
from truegreen.state.plain_paths import plain_cache_home

DAY = 24 * 3600
KEPT_DAYS = 30
_PRUNED_EVERY = 7 * DAY

# What a running check may need in the cache folder, without holding a lock on it.
_UNLOCKED = (
    "outputs/*",
    "downloads/*",
    "engine-logs/*",
    "stores/*/index-*",
    "stores/*/merge-*",
    "stores/*/objects/??/*",
    "stores/*/objects/pack/*",
    "stores/*/lfs/objects/*/*/*",
)


def collect_if_due() -> None:
    """Prunes once a week, so that nobody has to.

    The verdict is out by now, and no error here may replace it.
    """
    stamp = state_home() / "pruned"
    with suppress(OSError):
        if not stamp.exists():
            stamp.touch()
        elif stamp.stat().st_mtime < time.time() - _PRUNED_EVERY:
            stamp.touch()
            collect(KEPT_DAYS)


def collect(days: float) -> None:
    """Removes what has not been used for `days`, and the slots of checkouts that are gone."""
    before = time.time() - days * DAY
    # No check that is running now can have used what is older than this.
    settled = min(before, time.time() - DAY)
    for home in _slot_homes():
        _prune_slots(home, before)
    _prune_containers(settled)
    for pattern in _UNLOCKED:
        _remove_older(cache_home().glob(pattern), settled)
    _remove_older(cache_home().glob("self-tests/*"), before)
    _remove_older(cache_home().glob("stops/*"), settled)
    _prune_run_directories(before)
    Ledger(state_home(), Path()).prune(before)
    Cache.shared().prune(before)


def clear_distrust() -> list[str]:
    """Clears the distrusted tests of the current repository, and names them. Pruning never does."""
    return Distrust(state_home(), Repository.discover().common_dir).clear()


def bytes_kept() -> int:
    """The size of all that is in the cache folders and the state folder."""
    sizes = {}
    for folder in (*_slot_homes(), state_home()):
        with suppress(OSError):  # Running checks add and remove files.
            for entry in walk(folder):
                status = entry.stat(follow_symlinks=False)
                sizes[status.st_dev, status.st_ino] = status.st_size  # A file may have many names.
    return sum(sizes.values())


def _slot_homes() -> set[Path]:
    if spare_cache_home().exists():
        return {cache_home(), plain_cache_home()}
    return {cache_home()}


def _prune_slots(home: Path, before: float) -> None:
    for lock in home.glob("slots/*.lock"):
        with try_lock(lock) as is_held:
            if is_held and _is_abandoned(lock, before):
                remove(lock.with_suffix(""))
                for pooled in list(home.glob(f"pools/*/{lock.stem}")):
                    remove(pooled)


def _is_abandoned(lock: Path, before: float) -> bool:
    """A slot's lock has the time of its last use, and holds the path of its checkout."""
    return lock.stat().st_mtime < before or not os.path.exists(lock.read_bytes())


def _prune_containers(before: float) -> None:
    if (cache_home() / "images").exists():
        prune_containers(before)


def _prune_run_directories(before: float) -> None:
    for record in list(state_home().glob("runs/*/*/result.json")):
        with suppress(FileNotFoundError):
            if record.lstat().st_mtime < before:
                remove(record.parent)
    for runs in state_home().glob("runs/*"):
        prune_runs(runs)


def _remove_older(paths: Iterable[Path], before: float) -> None:
    for path in list(paths):
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime < before:
                remove(path)
