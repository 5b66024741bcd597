"""Paths within a tree, in which the root is the empty string."""


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(folder: str) -> list[str]:
    """`folder`, then each folder above it, the root last."""
    return [folder, *upwards(parent(folder))] if folder else [""]
