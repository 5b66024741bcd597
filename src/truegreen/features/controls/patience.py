"""Ends a run in which a fault has made a test hang."""

import time
from collections.abc import Callable
from threading import Event

from truegreen.execute.cancel import Cancel


class Patience(Cancel):
    """It is set with the whole run's `cancel`, or when it was last renewed more than `seconds()` ago."""

    def __init__(self, cancel: Event, seconds: Callable[[], float]) -> None:
        super().__init__()
        self.at_once = self
        self._cancel, self.seconds = cancel, seconds
        self._renewed: float | None = None
        self.has_run_out = False

    def renew(self, _event: object = None) -> None:
        self._renewed = time.monotonic()

    def is_set(self) -> bool:
        self.has_run_out |= (
            self._renewed is not None and time.monotonic() - self._renewed > self.seconds()
        )
        return self._cancel.is_set() or self.has_run_out
