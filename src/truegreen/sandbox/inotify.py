"""Linux's inotify, through which a process with no privilege hears of every file that is opened."""

import ctypes
import os
import struct
from collections.abc import Iterator

from msgspec import Struct

MODIFY = 0x2
STATUS = 0x4
CLOSE_WRITE = 0x8
CLOSE = 0x18
OPEN = 0x20
MOVED_FROM = 0x40
MOVED_TO = 0x80
MOVE = MOVED_FROM | MOVED_TO
CREATE = 0x100
DELETE = 0x200
# What the watch is on has been removed or moved.
SELF_GONE = 0xC00
UNMOUNT = 0x2000
OVERFLOW = 0x4000
ONLY_FOLDER = 0x0100_0000
NO_FOLLOW = 0x0200_0000
IS_FOLDER = 0x4000_0000

_HEADER = struct.Struct("iIII")
_BYTES_IN_ONE_READ = 1 << 18


class Event(Struct, frozen=True, gc=False):
    """Something that happened to what a watch is on, or to the entry of it that has this name."""

    watch: int
    happened: int
    name: str
    # Where it ends in the bytes that were read.
    end: int


class Inotify:
    """One queue of events. Raises `OSError` where the kernel has none to give."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def watch(self, path: str, events: int) -> int:
        """Ask for these events of a file, or of a folder and its entries. Returns their number."""
        return _checked(self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), events))

    def read(self) -> bytes:
        """All the events that are waiting, for `parse`."""
        parts = []
        while True:
            try:
                parts.append(os.read(self._descriptor, _BYTES_IN_ONE_READ))
            except BlockingIOError:
                return b"".join(parts)

    def close(self) -> None:
        """End every watch."""
        os.close(self._descriptor)


def parse(events: bytes) -> Iterator[Event]:
    """The events in what was read, in their order."""
    end = 0
    while end < len(events):
        watch, happened, _cookie, length = _HEADER.unpack_from(events, end)
        end += _HEADER.size + length
        name = events[end - length : end].rstrip(b"\0")
        yield Event(watch, happened, os.fsdecode(name), end)


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
