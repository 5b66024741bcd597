"""Runs each test file in a child of its own, several at a time."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.tally import Tally

# Runs the tally's file, and fills the tally and the journal named. It ends the child once its last argument is true.
RunFile = Callable[[Tally, str, Callable[[], bool]], Exit]


def run_singly(
    run_file: RunFile,
    recorder: Recorder,
    tests: Sequence[TestFile],
    workers: int,
    report: Callable[[FileResult], bool],
) -> Exit:
    """Start the files in order, and report each when its child ends. Return the first unclean exit."""
    stop, reporting = Event(), Lock()
    exits: list[Exit] = []

    def run_one(journal: str, test: TestFile) -> None:
        if stop.is_set():
            exits.append(Exit(stopped=True))
            return
        tally, began = Tally(test), time.monotonic()
        exit_ = run_file(tally, journal, stop.is_set)
        tally.add_own_exit(exit_)
        result = replace(tally.result(exit_), seconds=time.monotonic() - began)
        result = recorder.credit_alone(result, journal)
        if exit_.code is None or exit_.stopped:
            result = replace(result, usage=None)  # Its record ends with the exit, which never came.
        cancelled = exit_.stopped and not tally.failures
        with reporting:
            if cancelled or report(result) or exit_.timed_out or exit_.start_error:
                stop.set()
            exits.append(exit_)

    with ThreadPoolExecutor(max(workers, 1)) as pool:
        try:
            list(pool.map(run_one, (f"file-{number}" for number in range(len(tests))), tests))
        finally:
            stop.set()
    unclean = [exit_ for exit_ in exits if not exit_.clean]
    return next(
        (exit_ for exit_ in unclean if exit_.timed_out or exit_.out_of_memory),
        (unclean or exits)[0],
    )
