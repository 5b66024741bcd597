"""Joins the file events, the workers, the keys and the display in one loop."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event

from truegreen.features.watch.keys import reading_keys
from truegreen.features.watch.lines import Lines
from truegreen.features.watch.messages import FromWorker, Order
from truegreen.features.watch.saves import News, Saves
from truegreen.features.watch.screen import Screen
from truegreen.features.watch.session import Session
from truegreen.features.watch.workers import Exited, Worker
from truegreen.git.repository import Repository
from truegreen.state import log
from truegreen.state.parallel import Task

# While a check runs, its times on the screen move on this often.
_TICK_SECONDS = 0.5


def watch(gates: tuple[str, ...], idle_seconds: float | None, *, as_json: bool) -> None:
    """Check after each save, until the user quits or interrupts."""
    repository = Repository.discover()
    # A branch switch may remove the folder in which the watch was started.
    os.chdir(repository.root)
    screen = None
    if not as_json and _is_interactive():
        screen = Screen()
    with TemporaryDirectory(prefix="truegreen-watch-") as locks:
        usual = Order(gates=gates, locks=locks)
        _Loop(repository, usual, idle_seconds, screen or Lines(as_json=as_json)).run()


def _is_interactive() -> bool:
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return is_terminal and os.environ.get("TERM") != "dumb" and not log.is_enabled()


class _Loop:
    """Other threads only queue what is to be done, so the session needs no lock."""

    def __init__(
        self,
        repository: Repository,
        usual: Order,
        idle_seconds: float | None,
        display: Screen | Lines,
    ) -> None:
        self._root = repository.root
        self._queue: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._screen = display if isinstance(display, Screen) else None
        self._session = Session(usual, idle_seconds, self._new_worker, display, time.time)
        self._saves = Saves(repository, self._take_news)
        self._workers: set[Worker] = set()
        self._stop = Event()

    def run(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._end_workers)
            if self._screen:
                stack.enter_context(self._screen.live)
                stack.enter_context(reading_keys(self._take_key))
                signal.signal(signal.SIGWINCH, lambda *_: self._queue.put(self._draw))
            stack.callback(self._stop.set)
            Task(self._watch_files)
            self._session.saved()
            while not self._stop.is_set():
                self._step()

    def _step(self) -> None:
        if self._queue.empty():
            self._draw()
        with suppress(Empty):
            self._queue.get(timeout=self._patience())()
        self._session.do_what_is_due()

    def _patience(self) -> float | None:
        seconds = self._session.seconds_until_due()
        if not self._screen or not self._screen.is_moving:
            return seconds
        if seconds is None:
            return _TICK_SECONDS
        return min(seconds, _TICK_SECONDS)

    def _draw(self) -> None:
        if self._screen:
            self._screen.draw()

    def _watch_files(self) -> None:
        """An error here ends the watch, which would otherwise go on showing an old verdict."""
        try:
            self._saves.watch(self._stop)
        except Exception as error:
            self._queue.put(partial(_raise, error))

    def _take_news(self, news: News) -> None:
        if news is News.INSTALL:
            self._queue.put(self._session.installing)
        else:
            self._queue.put(self._session.saved)

    def _take_key(self, key: str) -> None:
        assert self._screen
        actions = {
            "r": self._session.rerun,
            "a": self._session.run_all,
            "e": self._screen.toggle_explanation,
            "q": self._stop.set,
        }
        if key in actions:
            self._queue.put(actions[key])

    def _new_worker(self) -> Worker:
        worker = Worker(self._root, lambda *heard: self._queue.put(partial(self._hear, *heard)))
        self._workers.add(worker)
        return worker

    def _hear(self, worker: Worker, message: FromWorker | Exited) -> None:
        self._session.hear(worker, message)
        if isinstance(message, Exited):
            self._workers.discard(worker)
        elif self._session.last and self._session.last.lent:
            self._saves.lent = self._session.last.lent

    def _end_workers(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.wait()


def _raise(error: Exception) -> None:
    raise error
