"""Lists installed packages with GNU find, which takes a third of the time that Python would."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.project.installed.installed_files import STORES
from truegreen.state import log

# No program can set a ctime back.
CHANGE_TIMES = "%C@,%s"
# For files whose ctime changes whenever they are given another name.
WRITE_TIMES = "%T@,%s,%m,%i"

_FOLDER_ENTRY = re.compile(rb"\0\d+ d \S+ \./([^\0]*)")


class Listed(Struct, frozen=True):
    """What find printed of one package. Each entry is a NUL, and depth, type, status and path."""

    entries: bytes

    @property
    def state(self) -> str:
        """It changes whenever the status of a file or a folder does."""
        return hashlib.sha1(self.entries, usedforsecurity=False).hexdigest()

    @property
    def folders(self) -> list[str]:
        """All its folders, by their paths from the root."""
        return [os.fsdecode(path) for path in _FOLDER_ENTRY.findall(self.entries)]


def list_packages(root: Path, folders: Sequence[str], status: str) -> dict[str, Listed]:
    """The packages in these folders, by their paths from `root`. Raises `OSError`."""
    starts = [f"./{folder}" for folder in folders]
    options = ["-ignore_readdir_race", "-mindepth", "1", "-printf", rf"\0%d %y {status} %p"]
    argv = ["find", "-H", *starts, *options]
    log.command(argv)
    result = subprocess.run(argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        raise OSError(result.stderr.decode(errors="replace").strip())
    packages: dict[str, bytes] = {}
    for path, entries in _at_depth(result.stdout, 1):
        if os.path.basename(path) in STORES and entries.startswith(b"\x001 d "):
            packages.update(_at_depth(entries, 2))
        else:
            packages[path] = entries
    return {path: Listed(entries) for path, entries in packages.items()}


def _at_depth(listing: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    """Each path at that depth, with its entry and all that follow it up to the next such path."""
    start = b"\0%d " % depth
    for rest in listing.split(start)[1:]:
        own_entry = rest.partition(b"\0")[0]
        yield os.fsdecode(own_entry.partition(b" ./")[2]), start + rest
