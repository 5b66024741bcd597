"""Folders for gates that see the host's own paths, where an odd path would fail a sound suite."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from truegreen.state.files import remove
from truegreen.state.folders import cache_home, claim_private, folder_name, spare_cache_home

# Servers and globs pass over hidden folders, tools take what lies in `node_modules` for installed,
# and many scripts do not quote a path.
_ODD_PATH = r"/\.|/node_modules(/|$)|[\s()\[\]{}*?!#%$&'\"]"
_TEMP_DIGITS = 8


def plain_cache_home() -> Path:
    """The cache folder. If its path is odd, the spare one, provided that is safe to use."""
    usual = cache_home()
    if not re.search(_ODD_PATH, str(usual)):
        return usual
    spare = spare_cache_home()
    with suppress(OSError):
        if claim_private(spare.parent) and not os.statvfs(spare.parent).f_flag & _no_exec():
            return spare
    return usual


def new_short_temp(slot: Path) -> Path | None:
    """An empty temporary folder for a slot, whose path leaves room for a Unix socket's name.

    The name is the slot's own, so its next run removes what a kill has left.
    """
    for base in ("/tmp", os.environ.get("TMPDIR", "")):
        if os.path.isabs(base):
            with suppress(OSError):
                return _renew_in(Path(base).resolve(), slot)
    return None


def _renew_in(base: Path, slot: Path) -> Path:
    names = (folder_name(slot / str(number))[:_TEMP_DIGITS] for number in count())
    folders = (base / f"tg{name}" for name in names)
    folder = next(one for one in folders if not _belongs_to_another(one))
    remove(folder)
    folder.mkdir(0o700)
    return folder


def _belongs_to_another(path: Path) -> bool:
    return os.path.lexists(path) and path.lstat().st_uid != os.getuid()


def _no_exec() -> int:
    """Only Linux tells whether a file system refuses to run programs."""
    return getattr(os, "ST_NOEXEC", 0)
