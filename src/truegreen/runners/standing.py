"""A vitest that stays up while files are edited, so that each run pays neither for its start nor for compiling."""

import json
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from threading import Event, Thread

from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.channel import Channel
from truegreen.runners.events import Finish
from truegreen.runners.protocol import Job
from truegreen.runners.tally import Tally
from truegreen.runners.vitest import command_line
from truegreen.state.files import write_atomically

_POLL_SECONDS = 0.005


class StandingVitest:
    """Every file gets a new worker, as in any run. A vitest whose config would keep more than that ends at once."""

    def __init__(self, job: Job, tests: Sequence[TestFile]) -> None:
        self._job, self._tests, self._round = job, list(tests), 0
        self._orders = Path(tempfile.mkdtemp(prefix="rounds-", dir=job.scratch))
        self._channel, self._closing = Channel(job, tests, self._orders), Event()
        argv, env = command_line(job, coverage=False), self._channel.env
        self._thread = Thread(target=lambda: job.run(argv, env, watch=self._closing.is_set), daemon=True)
        self._thread.start()

    def is_ready(self, should_stop: Callable[[], bool]) -> bool:
        return self._hear_out(Tally(TestFile("")), should_stop)

    def run(self, test: TestFile, changed: Iterable[str], should_stop: Callable[[], bool]) -> FileResult | None:
        """`changed` holds the paths that were written since the last run. None means that it is of no more use."""
        order = {"test": self._tests.index(test), "changed": [str(self._job.root / path) for path in changed]}
        write_atomically(self._orders / str(self._round), json.dumps(order))
        self._round += 1
        tally = Tally(test)
        return tally.result() if self._hear_out(tally, should_stop) else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _hear_out(self, tally: Tally, should_stop: Callable[[], bool]) -> bool:
        while self._thread.is_alive() and not should_stop():
            for event in self._channel.new_events():
                if isinstance(event, Finish):
                    return True
                tally.add(event)
            time.sleep(_POLL_SECONDS)
        return False
