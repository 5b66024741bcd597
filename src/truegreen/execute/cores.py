"""Shares the machine between gates."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Event

from truegreen.config.gates import Gate
from truegreen.state.folders import state_home
from truegreen.state.locks import wait_for_lock
from truegreen.state.machine import usable_cores


class _Pool:
    def __init__(self, size: int) -> None:
        self.size = self._free = size
        self._changed = Condition()

    @contextmanager
    def taking(self, count: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._free >= count)
            self._free -= count
        try:
            yield
        finally:
            with self._changed:
                self._free += count
                self._changed.notify_all()


class Cores:
    """Commands and test workers are counted apart, so that a short lint does not leave a long suite a worker short."""

    def __init__(self, cancel: Event, *, serial: bool) -> None:
        count = usable_cores()
        self._cancel = cancel
        self._commands = _Pool(1 if serial else count)
        self._workers = self._commands if serial else _Pool(count)

    @contextmanager
    def turn(self, gate: Gate, files: int) -> Iterator[int]:
        """Wait until the gate may run, and yield its number of workers. `exclusive` holds across checks too."""
        pool = (
            self._workers
            if files > 1 and not gate.shares_process and not gate.browser
            else self._commands
        )
        workers = 1 if gate.exclusive or pool is self._commands else min(files, pool.size)
        with (
            pool.taking(workers),
            wait_for_lock(state_home() / "machine.lock", self._cancel, shared=not gate.exclusive),
        ):
            yield workers
