"""Ends a run in which a fault has made a test hang."""

import time
from collections.abc import Callable
from threading import Event

from truegreen.execute.cancel import Cancel


class Watchdog(Cancel):
    """Cancels one run when the whole command is cancelled, or when the run makes no progress.

    Its clock starts at the first `feed`. `timeout` is asked each time, since what a run is
    expected to take is learned while faults are tried.
    """

    def __init__(self, parent: Event, timeout: Callable[[], float]) -> None:
        super().__init__()
        self.at_once = self
        self.timeout = timeout
        self.has_expired = False
        self._parent = parent
        self._last_fed: float | None = None

    def feed(self, _event: object = None) -> None:
        """Note that the run has made progress. This can serve as the run's listener."""
        self._last_fed = time.monotonic()

    def is_set(self) -> bool:
        """Whether the run must stop. Once the watchdog has expired, it stays so."""
        if self._last_fed is not None and time.monotonic() - self._last_fed > self.timeout():
            self.has_expired = True
        return self._parent.is_set() or self.has_expired
