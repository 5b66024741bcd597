"""Folders of its own for one gate at a time, whose files are the original's under other names."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from truegreen.model.paths import parent
from truegreen.sandbox.copies import copy_entries, inside, keep_only
from truegreen.sandbox.shared.original import Original, Package
from truegreen.sandbox.shared.writes import Changes, WriteWatch
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.files import make_folder, place_for, remove, write_atomically


class Replica:
    """Between runs it lies in `home`, laid out as the checkout is."""

    def __init__(self, original: Original, home: Path) -> None:
        self._original = original
        self._home = home
        self._record_file = home.with_suffix(".json")
        self._folders: Sequence[str] = ()
        # For each package that is as it should be: its version, and a stamp of its folders.
        self._sound: dict[str, tuple[str, str]] = {}
        self._watch: WriteWatch | None = None
        self._watched: set[str] = set()
        self._inodes: dict[str, int] = {}
        # The packages whose files it shares.
        self.linked: set[str] = set()

    def update(self, folders: Sequence[str]) -> None:
        """Make it equal to the original, and watch it."""
        packages = self._original.packages
        if self._watch is None or folders != self._folders:
            self._begin(folders)
        self.linked = packages.keys() - self._original.private
        sound = {path for path in packages if self._is_current(path)}
        self._sound = {path: self._sound[path] for path in sound}
        stale = packages.keys() - sound
        for folder in folders:
            self._renew(folder, stale, sound)
        for path in stale:
            self._sound[path] = (self._version(path), self._stamp(packages[path]))
        self._watched -= stale
        self._watch_all()

    def move_into(self, files: Path, root: Path) -> None:
        """Put it into the tree at `files`, which a gate sees at `root`."""
        for package in self._original.packages.values():
            for pointer in package.pointers:
                self._point_to(root, pointer)
        for folder in self._folders:
            place = place_for(files, folder)
            remove(place)
            (self._home / folder).rename(place)
            self._inodes[folder] = place.lstat().st_ino
        assert self._watch
        self._watch.start_over()

    def changes(self) -> Changes:
        """What has been done to it since it was moved into a tree."""
        assert self._watch
        return self._watch.changes()

    def move_back(self, files: Path, changes: Changes) -> None:
        """Take it out of the tree. If a kill comes first, it goes with the slot's other litter."""
        for path in changes.touched:
            self._sound.pop(path, None)
        found = [folder for folder in self._folders if self._is_in_place(files, folder)]
        if changes.is_uprooted or changes.is_unknown or len(found) < len(self._folders):
            self._sound.clear()
            self.stop_watching()
        write_atomically(self._record_file, dumps(self._sound))
        for folder in found:
            (files / folder).rename(self._home / folder)

    def stop_watching(self) -> None:
        """From now on, only its record and its folders' times tell what state it is in."""
        if self._watch:
            self._watch.close()
        self._watch = None

    def _begin(self, folders: Sequence[str]) -> None:
        """Trust only what has kept its entries since it was last watched."""
        self.stop_watching()
        self._watch = WriteWatch()
        self._watched = set()
        self._folders = folders
        try:
            recorded = loads(self._record_file.read_bytes(), dict[str, tuple[str, str]])
        except (OSError, ValueError):
            recorded = {}
        remove(self._record_file)  # So it is missing after a kill.
        self._sound = {}
        make_folder(self._home)
        for path, (version, stamp) in recorded.items():
            package = self._original.packages.get(path)
            if package and self._stamp(package) == stamp and self._has(path):
                self._sound[path] = (version, stamp)
            else:
                remove(place_for(self._home, path))

    def _is_in_place(self, files: Path, folder: str) -> bool:
        place = files / folder
        if place.resolve() != place or not place.is_dir():
            return False
        return place.lstat().st_ino == self._inodes[folder]

    def _has(self, path: str) -> bool:
        return os.path.lexists(f"{self._home}/{path}")

    def _is_current(self, path: str) -> bool:
        return path in self._sound and self._sound[path][0] == self._version(path)

    def _version(self, path: str) -> str:
        package = self._original.packages[path]
        return f"{package.source} {package.version} {path in self.linked}"

    def _stamp(self, package: Package) -> str:
        """It changes if a file comes or goes, except beside those written for each gate."""
        rewritten = set(map(parent, package.pointers))
        folders = [folder for folder in package.folders if folder not in rewritten]
        try:
            return digest([os.lstat(f"{self._home}/{folder}").st_mtime_ns for folder in folders])
        except OSError:
            return ""

    def _renew(self, folder: str, stale: set[str], sound: set[str]) -> None:
        source = self._original.files / folder
        target = place_for(self._home, folder)
        keep_only(target, inside(folder, sound))
        copy_entries(source, target, inside(folder, stale & self.linked), as_links=True)
        copy_entries(source, target, inside(folder, stale - self.linked))

    def _watch_all(self) -> None:
        assert self._watch
        packages = self._original.packages
        for path in packages.keys() - self._watched:
            self._watch.add_package(path, self._at_home(packages[path].folders))
            self._watched.add(path)
        for holder in {*self._folders, *map(parent, packages)}:
            self._watch.add_holder(holder, self._home / holder)
        self._watch.prove(self._home / self._folders[0])

    def _at_home(self, paths: Iterable[str]) -> list[str]:
        return [f"{self._home}/{path}" for path in paths]

    def _point_to(self, root: Path, pointer: str) -> None:
        """Write a symlink or a script anew, with `root` in place of the checkout."""
        checkout = self._original.checkout
        model = self._original.files / pointer
        own = self._home / pointer
        own.unlink(missing_ok=True)
        if model.is_symlink():
            own.symlink_to(root / model.readlink().relative_to(checkout))
        else:
            text = model.read_bytes()
            own.write_bytes(text.replace(os.fsencode(f"{checkout}/"), os.fsencode(f"{root}/")))
            shutil.copymode(model, own)
