"""Puts a new index in the old one's place, under git's lock, unless the old one has changed.

Usage: swap_index.py INDEX DRAFT, with the content that INDEX should have on standard input.

It is a program of its own, so that it outlives a kill of truegreen and leaves no lock behind.
"""

import os
import sys

# The exit status if another git holds the lock, or has changed the index.
BUSY = 3


def swap(index: str, draft: str, expected: bytes) -> int:
    """Returns the exit status."""
    lock = f"{index}.lock"
    try:
        os.close(os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
    except FileExistsError:
        return BUSY
    try:
        with open(index, "rb") as file:
            if file.read() != expected:
                return BUSY
        os.replace(draft, index)
    except FileNotFoundError:
        return BUSY
    finally:
        os.unlink(lock)
    return 0


if __name__ == "__main__":
    sys.exit(swap(sys.argv[1], sys.argv[2], sys.stdin.buffer.read()))
