"""Runs each test file in a child of its own, several at a time."""

import time
from collections.abc import Callable, Sequence
from threading import Event, Lock
from typing import Protocol

from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.protocol import Report
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.tally import Tally
from truegreen.state.parallel import map_parallel


class RunFile(Protocol):
    """An adapter's way to run one file."""

    def __call__(self, tally: Tally, journal: str, should_stop: Callable[[], bool]) -> Exit:
        """Run the tally's file, add its events to the tally, and have the named journal written."""


def run_singly(
    run_file: RunFile,
    recorder: Recorder,
    tests: Sequence[TestFile],
    workers: int,
    report: Report,
) -> Exit:
    """Start the files in order, and report each when its child ends.

    The exit is clean only if every file ran, and every child's exit was clean.
    """
    stop = Event()
    reporting = Lock()
    exits: list[Exit] = []

    def run_one(number: int, _lane: int) -> None:
        tally = Tally(tests[number])
        journal = f"file-{number}"
        began = time.monotonic()
        ended = run_file(tally, journal, stop.is_set)
        tally.add_own_exit(ended)
        result = replace(tally.result(ended), seconds=time.monotonic() - began)
        result = _with_usage(result, ended, recorder, journal)
        with reporting:
            if _report_and_decide(result, ended, report):
                stop.set()
            exits.append(ended)

    map_parallel(run_one, range(len(tests)), workers, stop)
    if len(exits) < len(tests):
        exits.append(Exit(stopped=True))
    return _most_telling(exits)


def _with_usage(result: FileResult, ended: Exit, recorder: Recorder, journal: str) -> FileResult:
    result = recorder.credit_alone(result, journal)
    if ended.code is None or ended.stopped:
        # A journal is finished as its process exits, which this one never did.
        return replace(result, usage=None)
    return result


def _report_and_decide(result: FileResult, ended: Exit, report: Report) -> bool:
    """Report the file, unless it was only cancelled. Returns whether to stop the others."""
    if ended.stopped and not result.failures:
        return True
    is_asked_to_stop = report(result)
    return is_asked_to_stop or ended.timed_out or bool(ended.start_error)


def _most_telling(exits: Sequence[Exit]) -> Exit:
    """The first exit that a limit caused, or else the first that is not clean."""
    for ended in exits:
        if ended.timed_out or ended.out_of_memory:
            return ended
    for ended in exits:
        if not ended.clean:
            return ended
    return exits[0]
