"""Catches SIGTERM in place of its default action, unseen: programs often handle only a signal that nobody else does."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from collections.abc import Callable
from typing import Any

_set, _get, _kill = _signal.signal, _signal.getsignal, os.kill


def catch_termination(handler: Callable[[int, object], None]) -> None:
    def shown(found: Any) -> Any:
        return _signal.SIG_DFL if found == handler else found

    def signal(number: int, wanted: Any) -> Any:
        is_default = number == _signal.SIGTERM and wanted == _signal.SIG_DFL
        return shown(_set(number, handler if is_default else wanted))

    _signal.signal, _signal.getsignal = signal, lambda number: shown(_get(number))
    if _get(_signal.SIGTERM) == _signal.SIG_DFL:
        _set_if_main(_signal.SIGTERM, handler)
    if "multiprocessing" in sys.modules:
        __import__("multiprocessing.synchronize").synchronize.SemLock.__enter__ = _acquire_in_turns


def _acquire_in_turns(lock: Any) -> bool:
    """A signal that comes as a lock changes hands ends no wait, and a pool that terminates never gives its lock up."""
    while not lock.acquire(True, 0.1):
        pass
    return True


def ignore_signals() -> None:
    """For a process that would be gone by now. A handler that raised would keep it from leaving."""
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
        _set_if_main(number, _signal.SIG_IGN)


def _set_if_main(number: int, handler: object) -> None:
    try:  # noqa: SIM105 -- Only the main thread may, and handlers run in no other.
        _set(number, handler)
    except ValueError:
        pass


def terminate(pid: int) -> None:
    """Take the default action after all."""
    _set(_signal.SIGTERM, _signal.SIG_DFL)
    _kill(pid, _signal.SIGTERM)
