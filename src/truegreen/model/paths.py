"""Paths within a tree, in which the root is the empty string."""

import unicodedata

# As in Linux, a path that leads through more symlinks than this is a loop.
MOST_LINKS = 40


def parent(path: str) -> str:
    """The folder that a path lies in."""
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    """The last part of a path."""
    return path.rpartition("/")[2]


def child(folder: str, name: str) -> str:
    """The path of `name` in `folder`."""
    if not folder:
        return name
    return f"{folder}/{name}"


def ancestors(folder: str) -> list[str]:
    """The folder itself, then each above it, ending with the root."""
    folders = [folder]
    while folder:
        folder = parent(folder)
        folders.append(folder)
    return folders


def contains(folder: str, path: str) -> bool:
    """Whether `path` is `folder`, or lies below it."""
    return not folder or path == folder or path.startswith(folder + "/")


def folded(path: str) -> str:
    """What a path's spellings share on a disk that ignores case and how accents are encoded."""
    return unicodedata.normalize("NFD", path).casefold()
