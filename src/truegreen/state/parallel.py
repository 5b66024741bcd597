"""Parallel work on threads, for work that mostly waits for other programs.

`concurrent.futures` would cost every commit more to import than it saves. All threads here are
daemons, so work that nobody waits for does not keep the process alive.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from threading import Event, Lock, Thread
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Task(Generic[Result]):
    """Work that runs on a thread of its own, from the moment that the task is made."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._result: Result
        self._error: BaseException | None = None
        self._ended = Event()
        Thread(target=self._run, args=(work,), daemon=True).start()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the work to end, well or badly, and return whether it has."""
        return self._ended.wait(seconds)

    def result(self) -> Result:
        """Wait for the work, and return its result or raise its error. Any thread may ask."""
        self.wait()
        if self._error is not None:
            raise self._error
        return self._result

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            self._result = work()
        except BaseException as error:
            self._error = error
        finally:
            self._ended.set()


class Once(Generic[Result]):
    """Results by key. Threads that ask for the same one at once wait for the first."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Result] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """What `work` returned for this key. It is tried again if it raised an error."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                self._results[key] = work()
            return self._results[key]


def in_background(work: Callable[[], Result]) -> Callable[[], Result]:
    """Start `work`, and return a function that waits and gives its result or raises its error."""
    return Task(work).result


def run_together(works: Iterable[Callable[[], object]], stop: Event) -> None:
    """Run every piece of work at once, and return when all have ended.

    An error or an interrupt sets `stop`, which the others should heed. The first one is raised
    only when all have ended, so no work outlives the call.
    """
    errors: list[BaseException] = []

    def run(work: Callable[[], object]) -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)
            stop.set()

    tasks: list[Task[None]] = []
    try:
        for work in works:
            tasks.append(Task(partial(run, work)))
        _wait_for(tasks)
    except BaseException:
        stop.set()
        _wait_for(tasks)
        raise
    if errors:
        raise errors[0]


def map_parallel(
    work: Callable[[Item, int], Result],
    items: Iterable[Item],
    lanes: int,
    stop: Event | None = None,
) -> list[Result]:
    """Call `work(item, lane)` for each item, on at most `lanes` threads that are numbered from 0.

    Items start in order, each in the first free lane, and the results are in that order. No item
    starts once `stop` is set, so the results may be those of the first items only. Errors and
    interrupts are dealt with as in `run_together`.
    """
    if stop is None:
        stop = Event()
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}

    def run_lane(lane: int) -> None:
        while not stop.is_set():
            try:
                position, item = waiting.popleft()
            except IndexError:
                return
            results[position] = work(item, lane)

    count = min(max(lanes, 1), len(waiting))
    run_together([partial(run_lane, lane) for lane in range(count)], stop)
    return [results[position] for position in range(len(results))]


def run_after_needs(
    needs: Mapping[str, Sequence[str]], work: Callable[[str], object], stop: Event
) -> None:
    """Call `work` for every name, each on its own thread, once the names that it needs have ended.

    `work` is called even after `stop` is set. Errors and interrupts are dealt with as in
    `run_together`, and `stop` is set before anything that needs the failed name begins.
    """
    ended = {name: Event() for name in needs}
    errors: list[BaseException] = []

    def run(name: str) -> None:
        try:
            for needed in needs[name]:
                ended[needed].wait()
            work(name)
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            ended[name].set()

    # If an interrupt keeps a thread from starting, none that has started may be waiting for it.
    run_together([partial(run, name) for name in _needs_first(needs)], stop)
    if errors:
        raise errors[0]


def _needs_first(needs: Mapping[str, Sequence[str]]) -> list[str]:
    ordered: dict[str, None] = {}

    def visit(name: str) -> None:
        if name not in ordered:
            for needed in needs[name]:
                visit(needed)
            ordered[name] = None

    for name in needs:
        visit(name)
    return list(ordered)


def _wait_for(tasks: Iterable[Task[None]]) -> None:
    for task in tasks:
        task.wait()
