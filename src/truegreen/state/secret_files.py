"""Hides secrets in the files that a gate leaves, and in archives such as Playwright's traces."""

import gzip
import os
import zipfile
import zlib
from io import BytesIO
from pathlib import Path

from truegreen.state.files import remove, write_atomically
from truegreen.state.secrets import Secrets

_MOST_BYTES = 256 * 2**20
_DEEPEST = 4
_ZIP_START = b"PK\3\4"
_GZIP_START = b"\x1f\x8b\x08"
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


class Unsearchable(Exception):
    """The file is too large or too damaged to be shown to hold no secret."""


def hide_in_folder(secrets: Secrets, folder: Path) -> None:
    """Hide secrets in the content and name of every file. What cannot be searched is removed."""
    folder.chmod(0o700)
    for path in list(folder.iterdir()):
        try:
            _hide_at(secrets, path)
            path.rename(path.with_name(secrets.hidden_in(path.name)))
        except (OSError, Unsearchable):
            remove(path)


def hidden_in_file(
    secrets: Secrets, content: bytes, *, pieces: bool = True, depth: int = 0
) -> bytes:
    """A file's content without secrets: the very same bytes if it has none.

    Raises `Unsearchable`.
    """
    if len(content) > _MOST_BYTES or depth > _DEEPEST:
        raise Unsearchable
    try:
        if content.startswith(_ZIP_START):
            return _hidden_in_zip(secrets, content, pieces, depth)
        if content.startswith(_GZIP_START):
            return _hidden_in_gzip(secrets, content, pieces, depth)
    except _DAMAGED_ARCHIVE as error:
        raise Unsearchable from error
    return secrets.hidden(content, pieces=pieces)


def _hide_at(secrets: Secrets, path: Path) -> None:
    if path.is_symlink():
        if secrets.spans(os.fsencode(os.readlink(path))):
            raise Unsearchable
    elif path.is_dir():
        hide_in_folder(secrets, path)
    elif path.is_file():
        _hide_in_file(secrets, path)


def _hide_in_file(secrets: Secrets, path: Path) -> None:
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    hidden = hidden_in_file(secrets, content)
    if hidden != content:
        # A new file, since this one could be a hard link to the user's.
        write_atomically(path, hidden)


def _hidden_in_gzip(secrets: Secrets, content: bytes, pieces: bool, depth: int) -> bytes:
    unpacked = gzip.GzipFile(fileobj=BytesIO(content)).read(_MOST_BYTES + 1)
    hidden = hidden_in_file(secrets, unpacked, pieces=pieces, depth=depth + 1)
    if hidden == unpacked:
        return content
    return gzip.compress(hidden, 1)


def _hidden_in_zip(secrets: Secrets, content: bytes, pieces: bool, depth: int) -> bytes:
    members = _unzipped(content)
    hidden = {}
    for name, member in members.items():
        hidden_name = secrets.hidden_in(name)
        hidden[hidden_name] = hidden_in_file(secrets, member, pieces=pieces, depth=depth + 1)
    if hidden == members:
        return content
    return _zipped(hidden)


def _unzipped(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise Unsearchable
        return {name: archive.read(name) for name in archive.namelist()}


def _zipped(members: dict[str, bytes]) -> bytes:
    written = BytesIO()
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return written.getvalue()
