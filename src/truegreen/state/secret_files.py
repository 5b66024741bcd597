"""Hides secrets in the files that a gate leaves, and in the archives among them, such as Playwright's traces."""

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


class Unsearchable(Exception):
    """The file is too large or too damaged to be shown to hold no secret."""


def hide_in_folder(secrets: Secrets, folder: Path) -> None:
    """What cannot be searched is removed."""
    folder.chmod(0o700)
    for path in list(folder.iterdir()):
        try:
            if path.is_symlink():
                if secrets.spans(os.fsencode(os.readlink(path))):
                    raise Unsearchable
            elif path.is_dir():
                hide_in_folder(secrets, path)
            elif path.is_file():
                _hide_in_file(secrets, path)
            path.rename(path.with_name(secrets.hidden_in(path.name)))
        except (OSError, Unsearchable):
            remove(path)


def hidden_in_file(
    secrets: Secrets, content: bytes, *, pieces: bool = True, depth: int = 0
) -> bytes:
    """The very same bytes if they hold no secret. Raises `Unsearchable`."""
    if len(content) > _MOST_BYTES or depth > _DEEPEST:
        raise Unsearchable
    try:
        if content.startswith(b"PK\3\4"):
            return _hidden_in_zip(secrets, content, pieces, depth)
        if content.startswith(b"\x1f\x8b\x08"):
            unpacked = gzip.GzipFile(fileobj=BytesIO(content)).read(_MOST_BYTES + 1)
            hidden = hidden_in_file(secrets, unpacked, pieces=pieces, depth=depth + 1)
            return content if hidden == unpacked else gzip.compress(hidden, 1)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise Unsearchable from error
    return secrets.hidden(content, pieces=pieces)


def _hide_in_file(secrets: Secrets, path: Path) -> None:
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    hidden = hidden_in_file(secrets, content)
    if hidden != content:
        write_atomically(
            path, hidden
        )  # A new file, since this one could be a hard link to the user's.


def _hidden_in_zip(secrets: Secrets, content: bytes, pieces: bool, depth: int) -> bytes:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise Unsearchable
        members = {name: archive.read(name) for name in archive.namelist()}
    hidden = {
        secrets.hidden_in(name): hidden_in_file(secrets, member, pieces=pieces, depth=depth + 1)
        for name, member in members.items()
    }
    if hidden == members:
        return content
    written = BytesIO()
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in hidden.items():
            archive.writestr(name, member)
    return written.getvalue()
