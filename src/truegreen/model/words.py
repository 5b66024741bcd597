"""Phrases that messages of several layers share."""

from collections.abc import Iterable


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few, and how many more there are."""
    every = list(map(str, names))
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if every[most:] else "")
