"""Keeps the files that a gate built, by content, for the gates that need them."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from truegreen.state.codec import digest
from truegreen.state.files import place_for, remove, renew, walk


class Outputs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, root: Path, paths: Iterable[str]) -> str:
        """Store the files at `paths` and return their name."""
        draft = renew(self._folder / f"draft-{os.urandom(6).hex()}")
        try:
            _copy(root, draft, paths)
            name = _name(draft)
            if not self.has(name):
                remove(self._folder / name)
                with suppress(OSError):  # Another check stored the same files first.
                    draft.rename(self._folder / name)
            return name
        finally:
            remove(draft)

    def has(self, name: str) -> bool:
        """Whether these outputs are all still here, unchanged."""
        folder = self._folder / name
        if not folder.is_dir() or _name(folder) != name:
            return False
        os.utime(folder)
        return True

    def folder(self, name: str) -> Path:
        """Where these outputs can be read, at their paths from the tree's root."""
        return self._folder / name

    def restore(self, name: str, root: Path) -> list[str]:
        paths = _paths(self._folder / name)
        _copy(self._folder / name, root, paths)
        return paths


def content_id(path: Path) -> str:
    """Stands for a file's bytes and whether it can be run, or for a symlink's target."""
    if path.is_symlink():
        return f"link {os.readlink(path)}"
    if not path.is_file():
        return "none"
    with path.open("rb") as file:
        return f"{os.stat(path).st_mode & 0o100} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _paths(folder: Path) -> list[str]:
    return sorted(os.path.relpath(entry.path, folder) for entry in walk(folder))


def _name(folder: Path) -> str:
    return digest([(path, content_id(folder / path)) for path in _paths(folder)])


def _copy(source: Path, target: Path, paths: Iterable[str]) -> None:
    for path in paths:
        destination = place_for(target, path)
        remove(destination)
        shutil.copy(source / path, destination, follow_symlinks=False)
