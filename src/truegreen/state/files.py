"""File operations on folders that a gate has had its hands on."""

import os
import re
import shutil
from collections.abc import Container, Iterator
from pathlib import Path


def remove(path: Path) -> None:
    """Remove whatever is at `path`, read-only folders included, and follow no symlink."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def renew(folder: Path) -> Path:
    """Make `folder` an empty folder."""
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def write_atomically(path: Path, text: str | bytes, mode: int = 0o666) -> None:
    """A reader, or a kill, finds either the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(os.fsencode(text))
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def draft_of(name: str) -> str:
    """The file that `write_atomically` was writing, if a kill has left `name` behind. Otherwise `name`."""
    return re.sub(r"^\.(.+)\.[0-9a-f]{8}$", r"\1", name)


def place_for(root: Path, relative: str) -> Path:
    """Return `root / relative` with real folders above it, so that no symlink leads a write elsewhere."""
    path = root / relative
    for parent in reversed(Path(relative).parents[:-1]):
        folder = root / parent
        if folder.is_symlink() or not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir()
    return path


def copy_into(source: Path, relative: str, target: Path) -> None:
    """Copy a file or a folder to the same place under another root."""
    place = place_for(target, relative)
    remove(place)
    if (source / relative).is_dir():
        shutil.copytree(source / relative, place, symlinks=True)
    else:
        shutil.copy(source / relative, place)


def walk(folder: Path | str, skip: Container[str] = ()) -> Iterator[os.DirEntry[str]]:
    """Every file and symlink below `folder`, apart from those under a name in `skip`."""
    pending = [os.fspath(folder)]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name in skip:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    yield entry


def stamp(path: Path | str, skip: Container[str] = ()) -> list[tuple[str, int, int]]:
    """Changes whenever a file at or below `path` does: no program can set a ctime back."""
    if os.path.isdir(path) and not os.path.islink(path):
        found = [(entry.path, entry.stat(follow_symlinks=False)) for entry in walk(path, skip)]
    else:
        found = [(os.fspath(path), os.lstat(path))] if os.path.lexists(path) else []
    return sorted((name, status.st_size, status.st_ctime_ns) for name, status in found)
