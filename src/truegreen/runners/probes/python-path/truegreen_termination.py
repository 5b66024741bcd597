"""Catches SIGTERM in place of its default action, unseen.

Programs often handle only a signal that nobody else does.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from collections.abc import Callable
from typing import Any

_set = _signal.signal
_get = _signal.getsignal
_kill = os.kill


def catch_termination(handler: Callable[[int, object], None]) -> None:
    """Have `handler` stand for SIGTERM's default action, which is what the program is shown."""

    def shown(found: Any) -> Any:
        if found == handler:
            return _signal.SIG_DFL
        return found

    def signal(number: int, wanted: Any) -> Any:
        if number == _signal.SIGTERM and wanted == _signal.SIG_DFL:
            wanted = handler
        return shown(_set(number, wanted))

    def getsignal(number: int) -> Any:
        return shown(_get(number))

    _signal.signal = signal
    _signal.getsignal = getsignal
    if _get(_signal.SIGTERM) == _signal.SIG_DFL:
        _set_if_main(_signal.SIGTERM, handler)
    if "multiprocessing" in sys.modules:
        __import__("multiprocessing.synchronize").synchronize.SemLock.__enter__ = _acquire_in_turns


def _acquire_in_turns(lock: Any) -> bool:
    """Wait in short spells.

    A signal that comes as a lock changes hands ends no wait, and a pool that terminates never gives
    its lock up.
    """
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
