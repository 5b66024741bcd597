"""Where state lives: under `TRUEGREEN_HOME`, or else in the user's cache and state folders."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Literal

Kind = Literal["cache", "state"]

_ON_MACOS = {"cache": "Library/Caches", "state": "Library/Application Support"}
_ELSEWHERE = {"cache": ".cache", "state": ".local/state"}


def cache_home() -> Path:
    """The folder for slots, objects and caches. All of it can be made again."""
    return _home("cache")


def spare_cache_home() -> Path:
    """The folder for slots that cannot lie in the cache folder, because of its path."""
    return Path("/var/tmp").resolve() / f"truegreen-{os.getuid()}" / folder_name(cache_home())


def state_home() -> Path:
    """The folder for the ledger and the runs."""
    return _home("state")


def is_own(path: Path) -> bool:
    """Whether `path` lies below one of those folders, with no symlink on the way.

    A symlink in a slot may lead anywhere, the user's checkout included.
    """
    if path.parent.resolve() != path.parent:
        return False
    return any(home in path.parents for home in (cache_home(), spare_cache_home(), state_home()))


def folder_name(path: Path) -> str:
    """A short name that stands for a path."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def user_folder(kind: Kind) -> Path:
    """Where this user's programs keep such files. platformdirs would add 8 ms to every commit."""
    named = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    if os.path.isabs(named):
        return Path(named)
    if sys.platform == "darwin":
        return Path.home() / _ON_MACOS[kind]
    return Path.home() / _ELSEWHERE[kind]


def _home(kind: Kind) -> Path:
    if home := os.environ.get("TRUEGREEN_HOME"):
        return Path(home, kind).resolve()
    return (user_folder(kind) / "truegreen").resolve()
