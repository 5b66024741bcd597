"""Starts a watch's workers, and passes on what they say."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from msgspec import Struct

from truegreen.features.watch.messages import FromWorker, ToWorker
from truegreen.state import log
from truegreen.state.codec import dumps, loads
from truegreen.state.parallel import Task

_COMMAND = (sys.executable, "-P", "-m", "truegreen", "watch", "--worker")


class Exited(Struct, frozen=True):
    """A worker is gone. It printed this on its standard error."""

    printed: str


class Worker:
    """A process of its own group, so that only the watch gets the terminal's signals."""

    def __init__(self, root: Path, hear: Callable[["Worker", FromWorker | Exited], None]) -> None:
        self._hear = hear
        self._errors = TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*_COMMAND, *["--verbose"] * log.is_enabled()],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if log.is_enabled() else self._errors,
            process_group=0,
        )
        self._reading = Task(self._read)

    def send(self, message: ToWorker) -> None:
        """One that has ended needs no more messages."""
        assert self._process.stdin
        with suppress(BrokenPipeError, ValueError):
            self._process.stdin.write(f"{dumps(message)}\n".encode())
            self._process.stdin.flush()

    def dismiss(self) -> None:
        """Have it stop whatever it does. `wait` tells when it has."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def wait(self) -> None:
        """Return once it has ended, with all that it started."""
        self._reading.wait()

    def _read(self) -> None:
        assert self._process.stdout
        with self._errors, self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # A worker that is killed may end in mid-line.
                    self._hear(self, loads(line, FromWorker))  # type: ignore[arg-type]
            self._process.wait()
            self._errors.seek(0)
            self._hear(self, Exited(self._errors.read().decode(errors="replace")))
