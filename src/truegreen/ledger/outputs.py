"""Keeps the files that a gate built, by content, for the gates that need them."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.config.globs import matcher
from truegreen.state.codec import digest
from truegreen.state.files import place_for, remove, renew, walk, write_atomically


class OutputFile(Struct, frozen=True, array_like=True):
    """The content of a symlink is its target."""

    path: str
    kind: Literal["file", "program", "link"]
    content: bytes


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

    def files(self, name: str, most_bytes: int) -> list[OutputFile] | None:
        """These outputs, to be sent elsewhere. None if they are gone, or too large."""
        folder = self._folder / name
        if (
            not self.has(name)
            or sum(entry.stat(follow_symlinks=False).st_size for entry in walk(folder)) > most_bytes
        ):
            return None
        return [_read(folder, path) for path in _paths(folder)]

    def adopt(self, name: str, files: Sequence[OutputFile], globs: tuple[str, ...]) -> bool:
        """Keep files from elsewhere, if they are what `name` stands for, match `globs` and lead nowhere outside."""
        if not all(_is_plain(file.path) and matcher(globs)(file.path) for file in files):
            return False
        draft = renew(self._folder / f"draft-{os.urandom(6).hex()}").resolve()
        try:
            for file in files:
                _write(place_for(draft, file.path), file)
            if _name(draft) != name or not all(_stays_inside(draft, file.path) for file in files):
                return False
            return self.keep(draft, _paths(draft)) == name
        except (OSError, ValueError):
            return False
        finally:
            remove(draft)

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


def _read(folder: Path, path: str) -> OutputFile:
    file = folder / path
    if file.is_symlink():
        return OutputFile(path, "link", os.fsencode(os.readlink(file)))
    return OutputFile(path, "program" if file.stat().st_mode & 0o100 else "file", file.read_bytes())


def _write(place: Path, file: OutputFile) -> None:
    if file.kind == "link":
        place.symlink_to(os.fsdecode(file.content))
    else:
        write_atomically(place, file.content, 0o755 if file.kind == "program" else 0o644)


def _is_plain(path: str) -> bool:
    return {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def _stays_inside(root: Path, path: str) -> bool:
    return Path(os.path.realpath(root / path)).is_relative_to(root)


def _paths(folder: Path) -> list[str]:
    return sorted(os.path.relpath(entry.path, folder) for entry in walk(folder))


def _name(folder: Path) -> str:
    return digest([(path, content_id(folder / path)) for path in _paths(folder)])


def _copy(source: Path, target: Path, paths: Iterable[str]) -> None:
    for path in paths:
        destination = place_for(target, path)
        remove(destination)
        shutil.copy(source / path, destination, follow_symlinks=False)
