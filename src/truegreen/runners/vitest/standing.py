"""A vitest that stays up, so that a run pays neither for its start nor for compiling."""

import json
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.channel import Channel
from truegreen.runners.events import Event, Finish, Start
from truegreen.runners.protocol import RunnerJob
from truegreen.runners.tally import Tally
from truegreen.runners.vitest.adapter import command_line
from truegreen.state.files import write_atomically
from truegreen.state.parallel import Task

_POLL_SECONDS = 0.005
_OWN_TEMP_ENTRY = re.compile(r"[\w-]{21}|node-compile-cache")


def start(job: RunnerJob, tests: Sequence[TestFile]) -> "StandingVitest":
    """Start a vitest that can run any of `tests`."""
    return StandingVitest(job, tests)


class StandingVitest:
    """A `StandingRunner`. Each run has a new worker, which its files may share.

    A vitest whose config would keep more than that between runs ends at once.
    """

    def __init__(self, job: RunnerJob, tests: Sequence[TestFile]) -> None:
        self._root = job.root
        self._tests = list(tests)
        # The probe waits for a file in this folder that is named after the next round.
        self._orders = Path(tempfile.mkdtemp(prefix="rounds-", dir=job.scratch))
        self._round = 0
        self._channel = Channel(job, tests, rounds=self._orders)
        self._closing = threading.Event()
        argv = command_line(job, own_coverage=False)
        self._process = Task(partial(job.run, argv, self._channel.env, watch=self._closing.is_set))

    def is_ready(self, should_stop: Callable[[], bool]) -> bool:
        """Wait until it can run tests. False if it has ended instead."""
        return self._events_of_round(lambda: None, should_stop) is not None

    def run(
        self,
        tests: Sequence[TestFile],
        changed: Iterable[str],
        on_start: Callable[[], None],
        should_stop: Callable[[], bool],
    ) -> list[FileResult] | None:
        """Order a round, and return its results until the first failure."""
        order = {
            "tests": [self._tests.index(test) for test in tests],
            "changed": [str(self._root / path) for path in changed],
        }
        write_atomically(self._orders / str(self._round), json.dumps(order))
        self._round += 1
        events = self._events_of_round(on_start, should_stop)
        if events is None:
            return None
        return self._results(events, tests[0])

    def owns_temp_entry(self, name: str) -> bool:
        """Whether this entry of the temporary folder is vitest's own, and no test's."""
        return _OWN_TEMP_ENTRY.fullmatch(name) is not None

    def close(self) -> None:
        """End vitest, and wait for it."""
        self._closing.set()
        self._process.wait()

    def _events_of_round(
        self, on_start: Callable[[], None], should_stop: Callable[[], bool]
    ) -> list[Event] | None:
        """Wait for the round to finish. None if vitest ends, or the caller gives up, first."""
        events: list[Event] = []
        while not self._process.wait(0) and not should_stop():
            for event in self._channel.new_events():
                if isinstance(event, Finish):
                    return events
                if isinstance(event, Start):
                    on_start()
                events.append(event)
            time.sleep(_POLL_SECONDS)
        return None

    def _results(self, events: list[Event], first_asked: TestFile) -> list[FileResult]:
        """An event about no file counts for the first that ran, or else for the first asked for."""
        ran = [self._tests[event.test] for event in events if event.test is not None]
        if not ran:
            ran = [first_asked]
        tallies = {test: Tally(test) for test in dict.fromkeys(ran)}
        for event in events:
            if event.test is None:
                tallies[ran[0]].add(event)
            else:
                tallies[self._tests[event.test]].add(event)
        return [tally.result() for tally in tallies.values()]
