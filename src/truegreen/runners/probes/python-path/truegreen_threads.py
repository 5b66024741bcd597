"""The threads that a test leaves running."""

from __future__ import annotations

import threading

# How long to wait for a thread to end. That is halved whenever it was in vain.
_LONGEST_WAIT = 0.04
_SHORTEST_WAIT = 0.001


class Threads:
    """Counts each thread that a look finds running. That one ends is nobody's doing."""

    def __init__(self) -> None:
        self._found: dict[int, threading.Thread] = {}
        self._wait = _LONGEST_WAIT

    def count(self) -> int:
        """How many have been found so far."""
        self._found.update((id(thread), thread) for thread in threading.enumerate())
        return len(self._found)

    def let_end(self) -> None:
        """A thread that was told to stop takes a moment to do so, and is not left behind."""
        for thread in threading.enumerate():
            if id(thread) in self._found or not _can_be_awaited(thread):
                continue
            threading.Thread.join(thread, self._wait)
            if threading.Thread.is_alive(thread):
                self._wait = max(self._wait / 2, _SHORTEST_WAIT)


def _can_be_awaited(thread: threading.Thread) -> bool:
    """One that native code started cannot be, nor one that has yet to start."""
    if type(thread).__name__ == "_DummyThread" or thread.ident == threading.get_ident():
        return False
    return threading.Thread.is_alive(thread)
