"""Replaces files of the user's checkout, each in one step, and never through a symlink."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from truegreen.state.drafts import flush, new_draft

_READ_BITS = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH


class Rewrite(Struct, frozen=True, kw_only=True):
    """A new content for one file, which holds only as long as the file has the old one."""

    file: Path
    # None if there is no such file yet.
    old: bytes | None
    new: bytes
    makes_executable: bool = False

    def is_still_valid(self) -> bool:
        """Whether the file is as it was when the new content was worked out."""
        if self.old is None:
            return is_free(self.file)
        return content_of(self.file) == self.old


class FileChangedError(Exception):
    """Something else wrote to a file while it was being fixed."""

    def __init__(self, file: Path, done: int) -> None:
        self.file = file
        # How many other files had been replaced by then.
        self.done = done


def content_of(file: Path) -> bytes | None:
    """The bytes of a regular file that no symlink leads to. None for anything else."""
    if not _is_direct(file) or not file.is_file():
        return None
    return file.read_bytes()


def is_free(file: Path) -> bool:
    """Whether a file can be made here, with nothing in its way."""
    if not _is_direct(file) or file.exists():
        return False
    return _nearest_existing(file).is_dir()


def is_replaceable(file: Path) -> bool:
    """Whether its folder may be written to. The file's own mode does not matter, as for git."""
    return os.access(_nearest_existing(file), os.W_OK)


def rewrite(rewrites: Sequence[Rewrite], drafts_folder: Path) -> None:
    """Raises `FileChangedError`. No file is touched until every draft is on the disk.

    The drafts lie outside the working tree, where a kill leaves nothing for `git add` to find.
    """
    with ExitStack() as stack:
        drafts = [stack.enter_context(_draft_for(one, drafts_folder)) for one in rewrites]
        for one in rewrites:
            if not one.is_still_valid():
                raise FileChangedError(one.file, done=0)
        for done, (one, draft) in enumerate(zip(rewrites, drafts, strict=True)):
            if not _put_in_place(one, draft):
                raise FileChangedError(one.file, done)


def _put_in_place(one: Rewrite, draft: Path) -> bool:
    try:
        return _replace_if_valid(one, draft)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    with _draft_for(one, one.file.parent) as beside:  # No rename leads to another file system.
        return _replace_if_valid(one, beside)


def _replace_if_valid(one: Rewrite, draft: Path) -> bool:
    if not one.is_still_valid():
        return False
    if one.old is None:
        one.file.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(one.file)
    return True


@contextmanager
def _draft_for(one: Rewrite, folder: Path) -> Iterator[Path]:
    with new_draft(folder) as draft:
        # Until it has the file's own mode, nobody else may read it.
        mode = 0o666 if one.old is None else 0o600
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(one.new)
        flush(draft)
        if one.old is not None:
            _copy_attributes(one.file, draft)
        if one.makes_executable:
            mode = stat.S_IMODE(draft.stat().st_mode)
            draft.chmod(mode | (mode & _READ_BITS) >> 2)
        yield draft


def _copy_attributes(file: Path, draft: Path) -> None:
    """Its owner, mode and extended attributes. Its time is now, so that watchers notice."""
    status = file.stat()
    with suppress(PermissionError):
        os.chown(draft, -1, status.st_gid)
        os.chown(draft, status.st_uid, -1)
    shutil.copystat(file, draft)
    os.utime(draft)


def _is_direct(file: Path) -> bool:
    return not any(place.is_symlink() for place in (file, *file.parents))


def _nearest_existing(file: Path) -> Path:
    return next(folder for folder in file.parents if folder.exists())
