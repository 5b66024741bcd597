"""Where state lives: under `TRUEGREEN_HOME`, or else in the user's cache and state folders."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Literal

_USUAL = {
    "cache": ("Library/Caches", ".cache"),
    "state": ("Library/Application Support", ".local/state"),
}


def cache_home() -> Path:
    """Slots, objects and caches: all of it can be made again."""
    return _home("cache")


def state_home() -> Path:
    """The ledger and the runs."""
    return _home("state")


def folder_name(path: Path) -> str:
    """A short name that stands for a path."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def user_folder(kind: Literal["cache", "state"]) -> Path:
    """Where this user's programs keep such files. platformdirs would add 8 ms to every commit."""
    on_mac, elsewhere = _USUAL[kind]
    named = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    return (
        Path(named)
        if os.path.isabs(named)
        else Path.home() / (on_mac if sys.platform == "darwin" else elsewhere)
    )


def _home(kind: Literal["cache", "state"]) -> Path:
    home = os.environ.get("TRUEGREEN_HOME")
    return (Path(home, kind) if home else user_folder(kind) / "truegreen").resolve()
