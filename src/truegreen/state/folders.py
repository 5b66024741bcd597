"""Where state lives: under `TRUEGREEN_HOME`, or else in the user's cache and state folders.

Where those cannot be written, it lives in a private folder among the temporary ones.
"""

import hashlib
import os
import stat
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
        return user_home() / _ON_MACOS[kind]
    return user_home() / _ELSEWHERE[kind]


def user_home() -> Path:
    """The home folder. A user with no account and no `HOME` gets the root, as in Docker."""
    return Path("/", os.path.expanduser("~").removeprefix("~"))


def claim_private(folder: Path) -> bool:
    """Make a folder among other users' ones, and say whether it is this user's alone."""
    try:
        folder.mkdir(0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return False
    is_closed = not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and is_closed


def _home(kind: Kind) -> Path:
    if home := os.environ.get("TRUEGREEN_HOME"):
        return Path(home, kind).resolve()
    usual = Path(os.path.realpath(user_folder(kind) / "truegreen"))
    if _can_be_written(usual):
        return usual
    for base in (os.environ.get("TMPDIR", ""), "/var/tmp", "/tmp"):
        own = Path(os.path.realpath(base), f"truegreen-{os.getuid()}")
        if os.path.isabs(base) and claim_private(own):
            return own / kind
    return usual


def _can_be_written(folder: Path) -> bool:
    """Whether this user can write in it, or can make it."""
    nearest = next(place for place in (folder, *folder.parents) if os.path.exists(place))
    if nearest != folder and not os.path.isdir(nearest):
        return False
    # A file in the folder's own place is damage, which is mended or reported.
    return os.path.isfile(nearest) or os.access(nearest, os.W_OK | os.X_OK)
