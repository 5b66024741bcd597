"""A gate's log: how large it may grow, and how its end is read."""

import os
from pathlib import Path

LOG_LIMIT = 256 * 2**20
_TAIL_BYTES = 64 * 1024
_KEPT_BYTES = 2**20


def is_flooded(log: Path) -> bool:
    """Whether a child has printed more than a log may hold."""
    return log.stat().st_size > LOG_LIMIT


def keep_ends(log: Path) -> None:
    """Cut the middle out of a flooded log. It says nothing, and twenty would fill a disk."""
    with log.open("r+b") as file:
        left_out = file.seek(-_KEPT_BYTES, os.SEEK_END) - _KEPT_BYTES
        end = file.read(_KEPT_BYTES)
        file.seek(_KEPT_BYTES)
        file.truncate()
        file.write(f"\n[{left_out >> 20} MiB left out]\n".encode() + end)


def tail(log: Path, lines: int) -> str:
    """The last lines of a log. Empty if there is no log."""
    try:
        with log.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(max(0, size - _TAIL_BYTES))
            text = file.read(_TAIL_BYTES).decode(errors="replace")
    except FileNotFoundError:
        return ""
    return "\n".join(text.rstrip().split("\n")[-lines:])
