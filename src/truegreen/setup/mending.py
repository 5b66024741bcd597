"""Removes what is damaged among the things that truegreen keeps. It looks only once a command has tripped."""

import errno
import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from truegreen.model.verdict import Refusal
from truegreen.state.files import remove
from truegreen.state.folders import cache_home, state_home

_FROM_GIT = ("git-failed", "object-missing", "checkout-failed", "revision-unknown")
_HASHES = {40: "sha1", 64: "sha256"}
_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


def mend(error: OSError | Refusal) -> list[Path]:
    """Return what was removed. With nothing, the cause lies elsewhere."""
    removed = []
    with suppress(OSError):
        for path in list(
            _in_the_way(error) if isinstance(error, OSError) else _unsound_objects(error)
        ):
            if _is_ours(path):
                remove(path)
                removed.append(path)
    return removed


def _is_ours(path: Path) -> bool:
    """A link in a slot may lead anywhere, the checkout included."""
    return path.parent.resolve() == path.parent and not {cache_home(), state_home()}.isdisjoint(
        path.parents
    )


def _in_the_way(error: OSError) -> Iterator[Path]:
    """A folder where a file belongs, or a file where a folder does."""
    if not isinstance(name := error.filename2 or error.filename, str | os.PathLike):
        return
    path = Path(name)
    if error.errno == errno.EISDIR:
        yield path
    elif error.errno in (errno.ENOTDIR, errno.EEXIST):
        yield from (
            place
            for place in (path, *path.parents)
            if os.path.lexists(place) and not place.is_dir()
        )


def _unsound_objects(refusal: Refusal) -> Iterator[Path]:
    """Git never writes an object again while a file has its name, and a power cut can leave that file empty."""
    if any(found.id in _FROM_GIT for found in refusal.diagnostics):
        for folder in cache_home().glob("stores/*/objects/*"):
            if not folder.is_dir():
                yield folder
            elif folder.name == "pack":
                for pack in (pack for pack in folder.glob("pack-*") if not _is_sound_pack(pack)):
                    yield from folder.glob(f"{pack.stem}.*")
            else:
                loose = (
                    file for file in folder.iterdir() if _ID.fullmatch(folder.name + file.name)
                )
                yield from (
                    file for file in loose if not _is_sound_object(file, folder.name + file.name)
                )


def _is_sound_object(file: Path, name: str) -> bool:
    try:
        return (
            hashlib.new(_HASHES[len(name)], zlib.decompress(file.read_bytes())).hexdigest() == name
        )
    except (IsADirectoryError, zlib.error):
        return False


def _is_sound_pack(file: Path) -> bool:
    """A pack and its index each end in the hash of what comes before."""
    content = file.read_bytes() if file.is_file() else b""
    hashes = (hashlib.new(kind, content[: -length // 2]) for length, kind in _HASHES.items())
    return file.suffix not in (".pack", ".idx") or any(
        content.endswith(found.digest()) for found in hashes
    )
