"""Keeps the files that a gate built, by content, for the gates that need them."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.config.globs import matcher
from truegreen.model.paths import basename
from truegreen.state.codec import digest
from truegreen.state.files import place_for, remove, renew, walk

# Stands for an empty folder among outputs, as a file in it: a git tree can hold no such folder.
# No gate sees that file.
EMPTY_FOLDER = ".truegreen-empty-folder"


class OutputFile(Struct, frozen=True, array_like=True):
    """One output on its way to or from the shared ledger. A symlink's content is its target."""

    path: str
    kind: Literal["file", "program", "link"]
    content: bytes


class Outputs:
    """Each set of outputs is a folder, whose name is a digest of all that it holds."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, root: Path, paths: Iterable[str]) -> str:
        """Store the files at `paths` and return their name."""
        with self._draft() as draft:
            for path in paths:
                if basename(path) == EMPTY_FOLDER:
                    place_for(draft, path).touch()
                else:
                    _copy(root, draft, path)
            name = _name_of(draft)
            if not self.has(name):
                remove(self._folder / name)
                with suppress(OSError):  # Another check stored the same files first.
                    draft.rename(self._folder / name)
            return name

    def has(self, name: str) -> bool:
        """Whether these outputs are all still here, unchanged."""
        folder = self._folder / name
        if not folder.is_dir() or _name_of(folder) != name:
            return False
        os.utime(folder)
        return True

    def folder(self, name: str) -> Path:
        """Where these outputs can be read, at their paths from the tree's root."""
        return self._folder / name

    def places(self, name: str) -> dict[str, Path]:
        """Where each file of these outputs can be read, by its path from the tree's root."""
        folder = self._folder / name
        return {path: folder / path for path in _paths(folder)}

    def files(self, name: str, most_bytes: int) -> list[OutputFile] | None:
        """These outputs, to be sent elsewhere. None if they are gone, or too large."""
        folder = self._folder / name
        if not self.has(name) or _size_of(folder) > most_bytes:
            return None
        return [_read(folder, path) for path in _paths(folder)]

    def adopt(self, name: str, files: Sequence[OutputFile], globs: tuple[str, ...]) -> bool:
        """Keep files from elsewhere, and return whether they were accepted.

        They must be what `name` stands for, match `globs`, and lead nowhere outside.
        """
        for file in files:
            if not _is_safe_path(file.path) or not matcher(globs)(file.path):
                return False
        with self._draft() as draft:
            try:
                return self._adopt_through(draft.resolve(), name, files)
            except (OSError, ValueError):
                return False

    def restore(self, name: str, root: Path) -> list[str]:
        """Copy these outputs into a tree, and return their paths."""
        paths = _paths(self._folder / name)
        for path in paths:
            if basename(path) == EMPTY_FOLDER:
                place_for(root, path)
            else:
                _copy(self._folder / name, root, path)
        return paths

    def _adopt_through(self, draft: Path, name: str, files: Sequence[OutputFile]) -> bool:
        for file in files:
            _write(place_for(draft, file.path), file)
        if _name_of(draft) != name:
            return False
        if not all(_stays_inside(draft, file.path) for file in files):
            return False
        return self.keep(draft, _paths(draft)) == name

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = renew(self._folder / f"draft-{os.urandom(6).hex()}")
        try:
            yield draft
        finally:
            remove(draft)


def content_id(path: Path) -> str:
    """Stands for a file's bytes and whether it can be run, or for a symlink's target."""
    if path.is_symlink():
        return f"link {os.readlink(path)}"
    if not path.is_file():
        return "none"
    with path.open("rb") as file:
        content_hash = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.stat().st_mode & stat.S_IXUSR} {content_hash}"


def _size_of(folder: Path) -> int:
    return sum(entry.stat(follow_symlinks=False).st_size for entry in walk(folder))


def _read(folder: Path, path: str) -> OutputFile:
    file = folder / path
    if file.is_symlink():
        return OutputFile(path, "link", os.fsencode(os.readlink(file)))
    if file.stat().st_mode & stat.S_IXUSR:
        return OutputFile(path, "program", file.read_bytes())
    return OutputFile(path, "file", file.read_bytes())


def _write(place: Path, file: OutputFile) -> None:
    if file.kind == "link":
        place.symlink_to(os.fsdecode(file.content))
    elif file.kind == "program":
        _write_file(place, file.content, 0o755)
    else:
        _write_file(place, file.content, 0o644)


def _write_file(place: Path, content: bytes, mode: int) -> None:
    """It fails if an earlier entry has put a symlink, or anything else, in this place."""
    descriptor = os.open(place, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    with open(descriptor, "wb") as file:
        file.write(content)


def _is_safe_path(path: str) -> bool:
    return {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def _stays_inside(root: Path, path: str) -> bool:
    return Path(os.path.realpath(root / path)).is_relative_to(root)


def _paths(folder: Path) -> list[str]:
    return sorted(os.path.relpath(entry.path, folder) for entry in walk(folder))


def _name_of(folder: Path) -> str:
    return digest([(path, content_id(folder / path)) for path in _paths(folder)])


def _copy(source: Path, target: Path, path: str) -> None:
    destination = place_for(target, path)
    remove(destination)
    shutil.copy(source / path, destination, follow_symlinks=False)
