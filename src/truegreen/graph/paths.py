"""Arithmetic on paths inside a tree, where the root is ""."""

import posixpath
from collections.abc import Iterator

from truegreen.syntax.facts import CWD, FILE, GAP


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each above it, ending with the root."""
    while folder:
        yield folder
        folder = parent(folder)
    yield ""


def contains(folder: str, path: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def join(folder: str, relative: str) -> str:
    """Normalise `folder/relative`. A path outside the tree starts with `..`, and so is never found."""
    known, gap, rest = relative.partition(GAP)
    if gap and (climbs := rest.split("/").count("..")):
        # The gap may be empty, so what climbs out of it may climb that far from its start.
        return join(folder, child(parent(known), "../" * climbs + GAP))
    path = posixpath.normpath(f"./{folder}/{relative}")
    return "" if path == "." else path


def anchored(value: str, file: str, cwd: str) -> str | None:
    """The path that a value names, if it starts at its own file or at the working folder."""
    if value.startswith(FILE):
        return join("", file + value[1:])
    return join(cwd, value[1:]) if value.startswith(CWD) else None


def is_relative(specifier: str) -> bool:
    return specifier.startswith(("./", "../")) or specifier in (".", "..")
