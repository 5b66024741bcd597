"""A vitest that stays up while files are edited, so that each run pays neither for its start nor for compiling."""

import json
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from threading import Event as Flag
from threading import Thread

from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.channel import Channel
from truegreen.runners.events import Event, Finish, Start
from truegreen.runners.protocol import RunnerJob
from truegreen.runners.tally import Tally
from truegreen.runners.vitest.adapter import command_line
from truegreen.state.files import write_atomically

_POLL_SECONDS = 0.005
_OWN_TEMP_ENTRY = re.compile(r"[\w-]{21}|node-compile-cache")


def start(job: RunnerJob, tests: Sequence[TestFile]) -> "StandingVitest":
    """Start a vitest that can run any of `tests`."""
    return StandingVitest(job, tests)


class StandingVitest:
    """Each run has a new worker, which its files may share. A vitest whose config would keep more ends at once."""

    def __init__(self, job: RunnerJob, tests: Sequence[TestFile]) -> None:
        self._job, self._tests, self._round = job, list(tests), 0
        self._orders = Path(tempfile.mkdtemp(prefix="rounds-", dir=job.scratch))
        self._channel, self._closing = Channel(job, tests, self._orders), Flag()
        argv, env = command_line(job, coverage=False), self._channel.env
        self._thread = Thread(
            target=lambda: job.run(argv, env, watch=self._closing.is_set), daemon=True
        )
        self._thread.start()

    def is_ready(self, should_stop: Callable[[], bool]) -> bool:
        return self._hear_out(lambda: None, should_stop) is not None

    def run(
        self,
        tests: Sequence[TestFile],
        changed: Iterable[str],
        on_start: Callable[[], None],
        should_stop: Callable[[], bool],
    ) -> list[FileResult] | None:
        """The results until the first failure, in the order in which the files ran. None if it is of no more use.

        `changed` holds the paths that were written since the last run.
        """
        paths = [str(self._job.root / path) for path in changed]
        order = {"tests": list(map(self._tests.index, tests)), "changed": paths}
        write_atomically(self._orders / str(self._round), json.dumps(order))
        self._round += 1
        if (events := self._hear_out(on_start, should_stop)) is None:
            return None
        started = [self._tests[event.test] for event in events if event.test is not None]
        tallies = {test: Tally(test) for test in started or tests[:1]}
        for event in events:
            tallies[next(iter(tallies)) if event.test is None else self._tests[event.test]].add(
                event
            )
        return [tally.result() for tally in tallies.values()]

    def owns_temp_entry(self, name: str) -> bool:
        return _OWN_TEMP_ENTRY.fullmatch(name) is not None

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _hear_out(
        self, on_start: Callable[[], None], should_stop: Callable[[], bool]
    ) -> list[Event] | None:
        events: list[Event] = []
        while self._thread.is_alive() and not should_stop():
            for event in self._channel.new_events():
                if isinstance(event, Finish):
                    return events
                if isinstance(event, Start):
                    on_start()
                events.append(event)
            time.sleep(_POLL_SECONDS)
        return None
