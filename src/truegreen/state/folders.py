"""Where state lives: under `TRUEGREEN_HOME`, or else in the user's cache and state folders."""

import hashlib
import os
from pathlib import Path


def cache_home() -> Path:
    """Slots, objects and caches: all of it can be made again."""
    return _home("cache")


def state_home() -> Path:
    """The ledger and the runs."""
    return _home("state")


def folder_name(path: Path) -> str:
    """A short name that stands for a path."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def _home(kind: str) -> Path:
    if home := os.environ.get("TRUEGREEN_HOME"):
        return Path(home).resolve() / kind
    import platformdirs

    find = platformdirs.user_cache_dir if kind == "cache" else platformdirs.user_state_dir
    return Path(find("truegreen")).resolve()
