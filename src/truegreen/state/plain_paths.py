"""Folders for gates that see the host's own paths, where an odd path would fail a sound suite."""

import os
import re
import stat
from contextlib import suppress
from itertools import count
from pathlib import Path

from truegreen.state.files import remove
from truegreen.state.folders import cache_home, folder_name, spare_cache_home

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
        spare.parent.mkdir(0o700, exist_ok=True)
        if _is_private(spare.parent) and not os.statvfs(spare.parent).f_flag & _no_exec():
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


def _is_private(folder: Path) -> bool:
    """Any user can make an entry where this one lies."""
    status = folder.lstat()
    is_closed = not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and is_closed


def _no_exec() -> int:
    """Only Linux tells whether a file system refuses to run programs."""
    return getattr(os, "ST_NOEXEC", 0)
