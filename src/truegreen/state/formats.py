"""Versions for cached data, derived from the code that produces it.

A key that holds such a version changes whenever that code does, so nobody has to remember to raise
a number. The code is read as files and never imported.
"""

import hashlib
import os
import sys
from functools import cache
from threading import Lock

from truegreen import __version__

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_DIST_INFO = ".dist-info"
# Gates ask for the same folders at the same moment, and only one should read them.
_READING = Lock()


@cache
def code_digest(*paths: str, libraries: tuple[str, ...] = ()) -> str:
    """A short digest of truegreen's version, some of its source, and the versions of `libraries`.

    Each path is a file or a folder below the `truegreen` package, and must exist. `libraries` are
    names of distributions. Machines with the same truegreen and libraries get the same digest.
    """
    parts = [__version__]
    with _READING:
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
    """The digest of a file, or of all in a folder but what Python or an editor leaves there."""
    try:
        entries = sorted(os.scandir(f"{_PACKAGE}/{path}"), key=lambda entry: entry.name)
    except NotADirectoryError:
        return hashlib.sha256(_read(f"{_PACKAGE}/{path}")).hexdigest()
    parts = []
    for entry in entries:
        if entry.name == "__pycache__" or entry.name.startswith("."):
            continue
        if entry.name.endswith(".pyc"):  # Python 2 writes these beside a probe.
            continue
        if entry.is_dir():
            content = _path_digest(f"{path}/{entry.name}").encode()
        else:
            content = _read(entry.path)
        parts.append(f"{entry.name}\0{len(content)}\0".encode())
        parts.append(content)
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _read(file: str) -> bytes:
    """A hook reads hundreds of these, and `open` would make twice the system calls."""
    descriptor = os.open(file, os.O_RDONLY)
    try:
        return os.read(descriptor, os.fstat(descriptor).st_size)
    finally:
        os.close(descriptor)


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
