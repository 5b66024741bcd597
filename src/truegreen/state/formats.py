"""Versions for cached data, derived from the code that produces it.

A key that holds such a version changes whenever that code does, so nobody has to remember to raise
a number. The code is read as files and never imported.
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache

from truegreen import __version__

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_DIST_INFO = ".dist-info"


@cache
def code_digest(*paths: str, libraries: tuple[str, ...] = ()) -> str:
    """A short digest of truegreen's version, some of its source, and the versions of `libraries`.

    Each path is a file or a folder below the `truegreen` package, and must exist. `libraries` are
    names of distributions. Machines with the same truegreen and libraries get the same digest.
    """
    parts = [__version__]
    for path in paths:
        parts.append(_path_digest(path))
    for library in libraries:
        parts.append(f"{library} {library_version(library)}")
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def library_version(name: str) -> str | None:
    """The installed version of a distribution. `importlib.metadata` would take 20 ms to import."""
    return _installed_versions().get(_normalized(name))


@cache
def _path_digest(path: str) -> str:
    digest = hashlib.sha256()
    for file in sorted(_source_files(path)):
        content = _read(file)
        digest.update(f"{file}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()


def _source_files(path: str) -> Iterator[str]:
    """The files at or below `path`, without those that Python or an editor leaves there."""
    try:
        entries = list(os.scandir(f"{_PACKAGE}/{path}"))
    except NotADirectoryError:
        yield path
        return
    for entry in entries:
        if entry.name == "__pycache__" or entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _source_files(f"{path}/{entry.name}")
        else:
            yield f"{path}/{entry.name}"


def _read(file: str) -> bytes:
    with open(f"{_PACKAGE}/{file}", "rb", buffering=0) as stream:
        return stream.read()


@cache
def _installed_versions() -> dict[str, str]:
    """From the names of the `.dist-info` folders. As in an import, the first on the path wins."""
    versions: dict[str, str] = {}
    for folder in sys.path:
        try:
            entries = os.listdir(folder)
        except OSError:
            continue
        for entry in entries:
            if entry.endswith(_DIST_INFO):
                name, _, version = entry.removesuffix(_DIST_INFO).rpartition("-")
                versions.setdefault(_normalized(name), version)
    return versions


def _normalized(name: str) -> str:
    return name.lower().replace("-", "_").replace(".", "_")
