"""Spreads work on file contents over the cores.

Threads would wait for each other: a third of the work on a file is Python. Forking is unsafe while gates'
threads run, so each worker is a fresh interpreter, which exits when its input closes.
"""

import gc
import pickle
import subprocess
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from threading import Lock
from typing import TypeVar

from truegreen.state.machine import usable_cores

Detail = TypeVar("Detail")
Answer = TypeVar("Answer")

_CHUNK_BYTES = 96 * 1024
# Fewer chunks than this are done in the time that workers take to start.
_WORTH_STARTING = 6
_MOST_WORKERS = 8


class Workers:
    """Starts no process until there is enough to do. What a worker fails to answer is worked out here."""

    def __init__(self) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []
        weakref.finalize(self, _stop, self._processes)

    def map(
        self, function: Callable[[bytes, Detail], Answer], jobs: Iterable[tuple[bytes, Detail]]
    ) -> list[Answer]:
        """The answers in the order of `jobs`. `function` must be importable by its name."""
        chunks = _chunks(jobs)
        enough = 2 if self._processes else _WORTH_STARTING
        first = list(islice(chunks, enough))
        if len(first) < enough or not self._start():
            return [function(*job) for chunk in chain(first, chunks) for job in chunk]
        from concurrent.futures import ThreadPoolExecutor

        numbered, lock = enumerate(chain(first, chunks)), Lock()
        answers: dict[int, list[Answer]] = {}

        def feed(process: subprocess.Popen[bytes]) -> None:
            while True:
                with lock:
                    number, chunk = next(numbered, (0, []))
                if not chunk:
                    return
                answers[number] = _ask(process, function, chunk)

        with ThreadPoolExecutor(len(self._processes)) as pool:
            try:
                list(pool.map(feed, self._processes))
            finally:
                numbered = enumerate(())  # After an interrupt, hand out no more.
        return [answer for number in sorted(answers) for answer in answers[number]]

    def _start(self) -> bool:
        cores = usable_cores()
        argv, pipe = (sys.executable, "-P", "-m", __name__), subprocess.PIPE
        with suppress(OSError):
            while cores > 1 and len(self._processes) < min(cores, _MOST_WORKERS):
                self._processes.append(
                    subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
                )
        return bool(self._processes)


def _chunks(jobs: Iterable[tuple[bytes, Detail]]) -> Iterator[list[tuple[bytes, Detail]]]:
    chunk, size = [], 0
    for job in jobs:
        chunk.append(job)
        size += len(job[0])
        if size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _ask(
    process: subprocess.Popen[bytes],
    function: Callable[[bytes, Detail], Answer],
    chunk: list[tuple[bytes, Detail]],
) -> list[Answer]:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps((function, chunk)))
        process.stdin.flush()
        return list(pickle.load(process.stdout))
    except (OSError, EOFError, pickle.UnpicklingError):
        process.kill()
        return [function(*job) for job in chunk]


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        with suppress(OSError), process:
            process.kill()


def _serve() -> None:
    gc.set_threshold(50_000)
    with suppress(EOFError):
        while True:
            function, chunk = pickle.load(sys.stdin.buffer)
            sys.stdout.buffer.write(pickle.dumps([function(*job) for job in chunk]))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
