"""Locks between threads and processes, which the kernel releases when their holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from truegreen.model.outcome import Cancelled


@contextmanager
def try_lock(path: Path, *, shared: bool = False) -> Iterator[bool]:
    """Yield whether the lock was had, without waiting for it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            held = True
        except BlockingIOError:
            held = False
        yield held
    finally:
        os.close(descriptor)


@contextmanager
def wait_for_lock(path: Path, cancel: Event, *, shared: bool = False) -> Iterator[None]:
    """Raises `Cancelled` if that comes first."""
    while not cancel.is_set():
        with try_lock(path, shared=shared) as held:
            if held:
                yield
                return
        cancel.wait(0.05)
    raise Cancelled
