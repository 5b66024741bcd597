"""The signal that ends a check early."""

from threading import Event


class Cancel(Event):
    """Set when the rest of a check is no longer wanted.

    A gate that must finish once it has started waits on `at_once` instead, which a failure leaves
    alone.
    """

    def __init__(self) -> None:
        super().__init__()
        self.at_once = Event()
        self._parts: list[Cancel] = []

    def part(self) -> "Cancel":
        """A signal for a part of the check. It is set with this one, and can be set alone."""
        part = Cancel()
        self._parts.append(part)
        if self.at_once.is_set():
            part.set()
        elif self.is_set():
            part.after_failure()
        return part

    def set(self) -> None:
        """Stop everything, for an interrupt or an error of ours."""
        self.at_once.set()
        super().set()
        for part in self._parts:
            part.set()

    def after_failure(self) -> None:
        """Stop all that may be stopped, since the verdict is known or no longer wanted."""
        super().set()
        for part in self._parts:
            part.after_failure()
