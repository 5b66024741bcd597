"""The one real copy of a worktree's dependencies. No gate is given it under this name."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from truegreen.sandbox.copies import FolderCopy, below, inside
from truegreen.sandbox.shared.listing import CHANGE_TIMES, WRITE_TIMES, list_packages
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.files import make_folder, place_for, remove, write_atomically
from truegreen.state.parallel import Task


class Package(Struct, frozen=True):
    """One entry of a lent folder, as it was copied. Paths are those in the tree."""

    # The states of the user's files, and of the copy's.
    source: str
    version: str
    folders: tuple[str, ...]
    # Its symlinks and scripts that name the checkout by an absolute path.
    pointers: tuple[str, ...]


class _Record(Struct):
    packages: dict[str, Package] = {}
    private: set[str] = set()


class Original:
    """It is laid out as the checkout is, and is fit to be seen at the checkout's path."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        self.checkout = checkout
        self.files = folder / "original"
        self._record_file = folder / "original.json"
        try:
            self._record = loads(self._record_file.read_bytes(), _Record)
        except (OSError, ValueError):
            self._record = _Record()

    @property
    def packages(self) -> dict[str, Package]:
        """What it holds, by each one's path in the tree."""
        return self._record.packages

    @property
    def private(self) -> Collection[str]:
        """The packages that a gate has ever written to. They are copied, and not linked."""
        return self._record.private

    def update(self, folders: Sequence[str], withheld: Collection[str]) -> None:
        """Copy again each package that has changed, here or in the checkout."""
        make_folder(self.files)
        for folder in folders:
            make_folder(place_for(self.files, folder))
        listing = Task(partial(list_packages, self.files, folders, WRITE_TIMES))
        sources = self._source_states(folders, withheld)
        versions = {path: listed.state for path, listed in listing.result().items()}
        intact = {}
        for path, package in self.packages.items():
            if (package.source, package.version) == (sources.get(path), versions.get(path)):
                intact[path] = package
        if len(intact) == len(sources) == len(versions) == len(self.packages):
            return
        for path in self.packages.keys() - sources.keys():
            remove(place_for(self.files, path))
        stale = {path: state for path, state in sources.items() if path not in intact}
        self._record.packages = intact | self._copy(folders, withheld, stale, intact)
        self._save()

    def give_up_sharing(self, written: Collection[str]) -> None:
        """A gate has written to these packages. They are missing until the next `update`."""
        for path in written:
            self.packages.pop(path, None)
        self._record.private.update(written)
        self._save()

    def _source_states(self, folders: Sequence[str], withheld: Collection[str]) -> dict[str, str]:
        states = {}
        for path, listed in list_packages(self.checkout, folders, CHANGE_TIMES).items():
            if path not in withheld:
                states[path] = digest(listed.state, sorted(below(path, withheld)))
        return states

    def _copy(
        self,
        folders: Sequence[str],
        withheld: Collection[str],
        stale: dict[str, str],
        intact: Collection[str],
    ) -> dict[str, Package]:
        pointers = {}
        for folder in folders:
            copy = FolderCopy(self.checkout, folder, self.files / folder, self.checkout, withheld)
            for name, found in copy.renew(inside(folder, stale), inside(folder, intact)).items():
                pointers[f"{folder}/{name}"] = tuple(os.path.relpath(p, self.files) for p in found)
        listing = list_packages(self.files, folders, WRITE_TIMES)
        packages = {}
        for path, source in stale.items():
            listed = listing[path]
            packages[path] = Package(source, listed.state, tuple(listed.folders), pointers[path])
        return packages

    def _save(self) -> None:
        write_atomically(self._record_file, dumps(self._record))
