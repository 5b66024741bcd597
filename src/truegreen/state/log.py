"""What truegreen itself does, written to stderr for `--verbose`.

The log is off until the command line turns it on, and then stays on for the life of the process.
While it is off, a call costs next to nothing. `logging` would add 8 ms to every commit.
"""

import os
import re
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Event

from truegreen.model.words import plain
from truegreen.state.secrets import SECRETS

_ENABLED = Event()
_STARTED = time.monotonic()
_URL_CREDENTIALS = r"(?<=://)[^/\s]+@"


def enable() -> None:
    """Turn the log on."""
    _ENABLED.set()


def is_enabled() -> bool:
    """For callers whose message is costly to build."""
    return _ENABLED.is_set()


def note(message: str) -> None:
    """Log one line, with the seconds since the start. Any thread may call this."""
    if is_enabled():
        _write(f"[{time.monotonic() - _STARTED:7.3f}] {message}")


def warn(message: str) -> None:
    """Tell the user of something that truegreen did to its own state, even if the log is off."""
    _write(f"warning: {message}")


def command(argv: Iterable[str | os.PathLike[str]]) -> None:
    """Log a program that is about to be started."""
    if is_enabled():
        # Quoting can change how a secret is spelled, so they are hidden first.
        words = [without_secrets(os.fspath(word)) for word in argv]
        note(f"$ {shlex.join(words)}")


@contextmanager
def step(name: str) -> Iterator[None]:
    """Log how long the block took, however it ends."""
    began = time.monotonic()
    try:
        yield
    finally:
        note(f"{name} took {time.monotonic() - began:.3f} s")


def without_secrets(text: str) -> str:
    """The text without the values of passed-in variables, and without the credentials in URLs."""
    return re.sub(_URL_CREDENTIALS, "***@", SECRETS.hidden_in(text))


def _write(line: str) -> None:
    if sys.stderr is None:
        return
    with suppress(OSError, ValueError):  # A closed stderr must not change a verdict.
        sys.stderr.write(f"{plain(without_secrets(line))}\n")
        sys.stderr.flush()
