"""Hears from the kernel what a gate does to the packages that it is lent."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from truegreen.sandbox import inotify

_MADE = inotify.CREATE | inotify.MOVED_TO
# A file that is moved away can be written to where nobody watches.
_WRITTEN = inotify.MODIFY | inotify.STATUS | inotify.CLOSE_WRITE | inotify.MOVED_FROM
_EVENTS = _MADE | _WRITTEN | inotify.DELETE | inotify.SELF_GONE
_OF_FOLDER = _EVENTS | inotify.ONLY_FOLDER | inotify.NO_FOLLOW


class Changes(Struct):
    """What has happened to some packages, each named by its path in the tree."""

    touched: set[str] = set()
    # Those in which a file that was there from the start may have been changed.
    written: set[str] = set()
    # A folder that holds packages has been moved, removed or changed itself.
    is_uprooted: bool = False
    # The kernel has dropped events, so anything may have happened.
    is_unknown: bool = False


class WriteWatch:
    """A watch stays with its folder when that is moved. Raises `OSError` if it cannot have one."""

    def __init__(self) -> None:
        self._inotify = inotify.Inotify()
        # The path in the tree that each watch stands for.
        self._packages: dict[int, str] = {}
        self._holders: dict[int, str] = {}
        self._changes = Changes()
        self._new_files: set[tuple[int, str]] = set()

    def add_package(self, package: str, folders: Iterable[str]) -> None:
        """Watch all the folders of a package."""
        for folder in folders:
            self._packages[self._inotify.watch(folder, _OF_FOLDER)] = package

    def add_holder(self, path: str, folder: Path) -> None:
        """Watch a folder whose entries are packages."""
        self._holders[self._inotify.watch(str(folder), _OF_FOLDER)] = path

    def prove(self, holder: Path) -> None:
        """Some file systems give no events."""
        self.start_over()
        file = holder / f".truegreen-{os.urandom(4).hex()}"
        file.touch()
        file.unlink()
        if not self.changes().touched:
            raise OSError(f"the file system of {holder} gives no events")

    def start_over(self) -> None:
        """Forget all that has happened so far."""
        self._inotify.read()
        self._changes = Changes()
        self._new_files.clear()

    def changes(self) -> Changes:
        """All that has happened since `start_over`."""
        for event in inotify.parse(self._inotify.read()):
            if event.happened & (inotify.OVERFLOW | inotify.UNMOUNT):
                self._changes.is_unknown = True
            elif event.watch in self._packages:
                self._add(self._packages[event.watch], event)
            elif event.name:
                self._add(f"{self._holders[event.watch]}/{event.name}", event)
            else:
                self._changes.is_uprooted = True
        return self._changes

    def close(self) -> None:
        """Stop watching."""
        self._inotify.close()

    def _add(self, package: str, event: inotify.Event) -> None:
        self._changes.touched.add(package)
        if event.happened & inotify.IS_FOLDER or not event.name:
            return
        file = (event.watch, event.name)
        if event.happened & _MADE:
            self._new_files.add(file)
        elif event.happened & _WRITTEN and file not in self._new_files:
            self._changes.written.add(package)
