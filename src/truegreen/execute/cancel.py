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

    def set(self) -> None:
        """Stop everything, for an interrupt or an error of ours."""
        self.at_once.set()
        super().set()

    def after_failure(self) -> None:
        """Stop all that may be stopped, since the verdict is known."""
        super().set()
