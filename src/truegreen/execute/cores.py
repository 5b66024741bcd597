"""Shares the machine's cores between gates."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Event

from truegreen.config.gates import EachGate, Gate
from truegreen.state.folders import state_home
from truegreen.state.locks import wait_for_lock
from truegreen.state.machine import usable_cores

# A linter takes about as long to start as to check this many files.
_FILES_WORTH_A_CHILD = 100


class _Pool:
    """A number of cores, of which a thread can take several at once."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._free = size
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
    """Says when a gate may run, and with how many workers.

    Commands and test workers are counted apart, so that a short lint does not leave a long suite a
    worker short.
    """

    def __init__(self, *, serial: bool) -> None:
        if serial:
            self._commands = _Pool(1)
            self._workers = self._commands
        else:
            self._commands = _Pool(usable_cores())
            self._workers = _Pool(usable_cores())

    @contextmanager
    def turn(self, gate: Gate, files: int, cancel: Event) -> Iterator[int]:
        """Wait until the gate may run, and yield its number of workers.

        An exclusive gate waits for the gates of other checks too. Raises `Cancelled`.
        """
        pool = self._commands
        workers = 1
        if isinstance(gate, EachGate) and gate.takes_many:
            if not gate.exclusive:
                workers = min(1 + files // _FILES_WORTH_A_CHILD, pool.size)
        elif files > 1 and not gate.shares_process and not gate.browser:
            pool = self._workers
            if not gate.exclusive:
                workers = min(files, pool.size)
        machine_lock = state_home() / "machine.lock"
        with pool.taking(workers), wait_for_lock(machine_lock, cancel, shared=not gate.exclusive):
            yield workers
