"""The signal that ends a check early."""

from threading import Event


class Cancel(Event):
    """A failure sets only this. An interrupt, or an error of ours, sets `at_once` too."""

    def __init__(self) -> None:
        super().__init__()
        self.at_once = Event()

    def set(self) -> None:
        self.at_once.set()
        super().set()

    def after_failure(self) -> None:
        super().set()
