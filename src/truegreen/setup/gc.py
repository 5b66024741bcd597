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
from truegreen.state.cache import Cache
from truegreen.state.files import remove, walk
from truegreen.state.folders import cache_home, state_home
from truegreen.state.locks import try_lock

DAY = 24 * 3600
KEPT_DAYS = 30


def collect_if_due() -> None:
    """Prune once a week, so that nobody has to. The verdict is out by now, and no error here may replace it."""
    stamp = state_home() / "pruned"
    with suppress(OSError):
        due = stamp.exists() and stamp.stat().st_mtime < time.time() - 7 * DAY
        if due or not stamp.exists():
            stamp.touch()
        if due:
            collect(KEPT_DAYS)


def collect(days: float) -> None:
    """Remove what has not been used for `days`, and the slots of checkouts that are gone."""
    before = time.time() - days * DAY
    # A check that is running now may need these, and holds no lock on them.
    settled = min(before, time.time() - DAY)
    for lock in cache_home().glob("slots/*.lock"):
        with try_lock(lock) as held:
            if held and (lock.stat().st_mtime < before or not os.path.exists(lock.read_bytes())):
                for folder in (lock.with_suffix(""), *cache_home().glob(f"pools/*/{lock.stem}")):
                    remove(folder)
    if (cache_home() / "images").exists():
        from truegreen.sandbox.containers.pruning import prune

        prune(settled)
    for pattern in ("outputs/*", "downloads/*", "engine-logs/*", "images/context-*"):
        _remove_older(cache_home().glob(pattern), settled)
    _remove_older(cache_home().glob("self-tests/*"), before)
    for pattern in ("index-*", "objects/??/*", "objects/pack/*", "lfs/objects/*/*/*"):
        _remove_older(cache_home().glob(f"stores/*/{pattern}"), settled)
    _remove_older(state_home().glob("runs/*/*/result.json"), before, whole_folder=True)
    for runs in state_home().glob("runs/*"):
        prune_runs(runs)
    Ledger(state_home(), Path()).prune(before)
    Cache.shared().prune(before)


def clear_distrust() -> list[str]:
    """Clear the distrusted tests of the current repository, and name them. Pruning never does."""
    return Distrust(state_home(), Repository.discover().common_dir).clear()


def _remove_older(paths: Iterable[Path], before: float, *, whole_folder: bool = False) -> None:
    for path in list(paths):
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime < before:
                remove(path.parent if whole_folder else path)


def bytes_kept() -> int:
    total = 0
    for folder in (cache_home(), state_home()):
        with suppress(OSError):  # Running checks add and remove files.
            for entry in walk(folder):
                total += entry.stat(follow_symlinks=False).st_size
    return total
