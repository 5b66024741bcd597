"""Locks between threads and processes, which the kernel releases when their holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from truegreen.model.outcome import Cancelled
from truegreen.state.files import make_room_for

_POLL_SECONDS = 0.05


@contextmanager
def try_lock(path: Path, *, shared: bool = False) -> Iterator[bool]:
    """Take a lock if it is free, and yield whether it was."""
    descriptor = os.open(make_room_for(path), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield _acquire(descriptor, shared)
    finally:
        os.close(descriptor)


@contextmanager
def wait_for_lock(path: Path, cancel: Event, *, shared: bool = False) -> Iterator[None]:
    """Take a lock as soon as it is free. Raises `Cancelled` if `cancel` is set first."""
    while not cancel.is_set():
        with try_lock(path, shared=shared) as held:
            if held:
                yield
                return
        cancel.wait(_POLL_SECONDS)
    raise Cancelled


def _acquire(descriptor: int, shared: bool) -> bool:
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
