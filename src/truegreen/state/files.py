"""File operations for folders that cannot be trusted to be as we left them.

A gate may have put anything there, symlinks included. In truegreen's own folders, a file in a
folder's place or a folder in a file's place is removed when that path is next needed.
"""

import os
import re
import shutil
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from truegreen.state import log
from truegreen.state.folders import is_own


def remove(path: Path) -> None:
    """Remove whatever is at `path`, read-only folders included, and follow no symlink."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def remove_damaged(path: Path) -> None:
    """Remove a damaged part of truegreen's own state, with a warning. Any other path is spared."""
    if is_own(path):
        remove(path)
        log.warn(f"removed damaged state: {path}")


def make_folder(folder: Path) -> Path:
    """Make sure that `folder` exists, with the folders above it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        for place in (folder, *folder.parents):
            if os.path.lexists(place) and not place.is_dir():
                # Another check may have put the folder back by now, and be using it.
                with suppress(IsADirectoryError):
                    _unlink_damaged(place)
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def make_room_for(file: Path) -> Path:
    """Make sure that `file` can be created: its folder exists, and no folder has its name."""
    make_folder(file.parent)
    if file.is_dir():
        remove_damaged(file)
    return file


def renew(folder: Path) -> Path:
    """Make `folder` an empty folder."""
    remove(folder)
    make_folder(folder.parent)
    folder.mkdir()
    return folder


def write_atomically(path: Path, text: str | bytes, mode: int = 0o666) -> None:
    """Write a file so that a reader, or a kill, finds either the old one or the whole new one."""
    make_room_for(path)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with open(descriptor, "wb") as file:
            file.write(os.fsencode(text))
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def draft_of(name: str) -> str:
    """The file that `write_atomically` was writing, if a kill left `name` behind. Else `name`."""
    return re.sub(r"^\.(.+)\.[0-9a-f]{8}$", r"\1", name)


def place_for(root: Path, relative: str) -> Path:
    """`root / relative`, with real folders above it, so that no symlink leads a write elsewhere."""
    for parent in reversed(Path(relative).parents[:-1]):
        folder = root / parent
        if folder.is_symlink() or not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir()
    return root / relative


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
    """The path, size and ctime of each file at or below `path`.

    It changes whenever one of them does, since no program can set a ctime back.
    """
    statuses = {}
    if os.path.isdir(path) and not os.path.islink(path):
        for entry in walk(path, skip):
            statuses[entry.path] = entry.stat(follow_symlinks=False)
    elif os.path.lexists(path):
        statuses[os.fspath(path)] = os.lstat(path)
    return sorted((name, status.st_size, status.st_ctime_ns) for name, status in statuses.items())


def _unlink_damaged(file: Path) -> None:
    if is_own(file):
        file.unlink(missing_ok=True)
        log.warn(f"removed damaged state: {file}")
