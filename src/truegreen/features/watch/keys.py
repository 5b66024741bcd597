"""Reads single keys from the terminal."""

import os
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from truegreen.state.parallel import Task


@contextmanager
def reading_keys(take: Callable[[str], None]) -> Iterator[None]:
    """Hand each key to `take`, on another thread, and leave the terminal as it was."""
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal)
    Task(partial(_read, terminal, take))
    try:
        yield
    finally:
        with suppress(termios.error):  # The terminal may have been closed.
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


def _read(terminal: int, take: Callable[[str], None]) -> None:
    """An arrow key comes as several bytes at once, and is none of ours."""
    while typed := os.read(terminal, 32):
        take(typed.decode(errors="replace"))
