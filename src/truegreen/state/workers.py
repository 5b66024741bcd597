"""Spreads work on file contents over the cores, in worker processes.

Threads would wait for each other, since a third of the work on a file is Python. Forking is unsafe
while the threads of gates run. So each worker is a fresh interpreter, which exits when its input
closes.
"""

import gc
import pickle
import subprocess
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from threading import Event, Lock
from typing import TypeVar

from truegreen.state import log
from truegreen.state.machine import usable_cores
from truegreen.state.parallel import run_together

Detail = TypeVar("Detail")
Answer = TypeVar("Answer")
# A file's content, and whatever else the function needs to know.
Job = tuple[bytes, Detail]
Process = subprocess.Popen[bytes]

_CHUNK_BYTES = 96 * 1024
# Fewer chunks than this are done in the time that workers take to start.
_WORTH_STARTING = 6
_WORTH_SENDING = 2
_MOST_WORKERS = 8


class Workers:
    """A pool that starts no process until there is enough to do, and ends them when it is dropped.

    What a worker fails to answer is worked out in this process, so no answer is ever missing.
    """

    def __init__(self) -> None:
        self._processes: list[Process] = []
        weakref.finalize(self, _stop, self._processes)

    def map(
        self, function: Callable[[bytes, Detail], Answer], jobs: Iterable[Job[Detail]]
    ) -> list[Answer]:
        """The answers in the order of `jobs`. `function` must be importable by its name.

        Jobs are taken as they are needed, so their contents are never all in memory.
        """
        enough = _WORTH_STARTING
        if self._processes:
            enough = _WORTH_SENDING
        rest = _chunks(jobs)
        first = list(islice(rest, enough))
        chunks = chain(first, rest)
        if len(first) == enough:
            self._start()
            if self._processes:
                return self._map_in_workers(function, chunks)
        return _answer(function, chain.from_iterable(chunks))

    def _start(self) -> None:
        cores = usable_cores()
        if cores < 2:
            return
        argv = (sys.executable, "-P", "-m", __name__)
        with suppress(OSError):
            while len(self._processes) < min(cores, _MOST_WORKERS):
                log.command(argv)
                process = subprocess.Popen(
                    argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                )
                self._processes.append(process)

    def _map_in_workers(
        self, function: Callable[[bytes, Detail], Answer], chunks: Iterator[list[Job[Detail]]]
    ) -> list[Answer]:
        """A thread for each worker hands it the next chunk as soon as it is free."""
        numbered = enumerate(chunks)
        answers: dict[int, list[Answer]] = {}
        lock = Lock()
        stop = Event()

        def feed(process: Process) -> None:
            while not stop.is_set():
                with lock:
                    following = next(numbered, None)
                if following is None:
                    return
                number, chunk = following
                answers[number] = _ask(process, function, chunk)

        run_together([partial(feed, process) for process in self._processes], stop)
        return list(chain.from_iterable(answers[number] for number in sorted(answers)))


def _chunks(jobs: Iterable[Job[Detail]]) -> Iterator[list[Job[Detail]]]:
    chunk = []
    size = 0
    for content, detail in jobs:
        chunk.append((content, detail))
        size += len(content)
        if size >= _CHUNK_BYTES:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk


def _answer(
    function: Callable[[bytes, Detail], Answer], jobs: Iterable[Job[Detail]]
) -> list[Answer]:
    return [function(content, detail) for content, detail in jobs]


def _ask(
    process: Process, function: Callable[[bytes, Detail], Answer], chunk: list[Job[Detail]]
) -> list[Answer]:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps((function, chunk)))
        process.stdin.flush()
        return list(pickle.load(process.stdout))
    except (OSError, EOFError, pickle.UnpicklingError):
        process.kill()
        return _answer(function, chunk)


def _stop(processes: list[Process]) -> None:
    for process in processes:
        with suppress(OSError), process:
            process.kill()


def _serve() -> None:
    """The life of a worker."""
    gc.set_threshold(50_000)
    with suppress(EOFError):
        while True:
            function, chunk = pickle.load(sys.stdin.buffer)
            sys.stdout.buffer.write(pickle.dumps(_answer(function, chunk)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
