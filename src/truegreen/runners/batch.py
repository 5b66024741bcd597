"""Runs many test files in one child, whose probe streams events about each."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.channel import Channel
from truegreen.runners.events import Error, Finish, Found
from truegreen.runners.exits import describe, ended_by_itself
from truegreen.runners.places import listed_in_order
from truegreen.runners.protocol import Report, RunnerJob, WronglyAssumed
from truegreen.runners.recording.journals import Extract
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.recording.shared_usages import SharedUsages
from truegreen.runners.tally import Tally


def run_batch(
    job: RunnerJob,
    argv: Sequence[str],
    env: dict[str, str],
    recorder: Recorder | None,
    tests: Sequence[TestFile],
    report: Report,
    within: Sequence[str] | None = None,
) -> Exit:
    """Run the child, and report each file as it ends.

    If a fault turns up that belongs to no one file, every pass is taken back. `within` is as for
    `Channel`.
    """
    channel = Channel(job, tests, within=within)
    shared = None
    if recorder and recorder.holds_all_files:
        shared = partial(SharedUsages, recorder, job.root)
    batch = _Batch(job, channel, recorder, tests, report, shared=shared)
    ended = job.run(argv, env | channel.env, watch=batch.poll)
    batch.poll()
    if batch.was_wrongly_assumed(ended):
        raise WronglyAssumed
    batch.close(ended)
    if ended.clean and batch.has_failures():
        return replace(ended, code=1)
    return ended


class _Batch:
    """Hands the events of one child to the tallies of its files, and reports their results."""

    def __init__(
        self,
        job: RunnerJob,
        channel: Channel,
        recorder: Recorder | None,
        tests: Sequence[TestFile],
        report: Report,
        *,
        shared: Callable[[], SharedUsages] | None,
    ) -> None:
        self._job = job
        self._channel = channel
        self._recorder = recorder
        self._report = report
        # The runner gives each file a process, and a file is over only when that has ended.
        self._isolated = job.gate.isolate
        self._tallies = [Tally(test) for test in tests]
        self._extracts: dict[TestFile, Extract] = {}
        # Where the files share a process, usages are made as the run ends. Only an opaque file
        # needs one at once, since its part of the trace lasts until its usage has last changed.
        self._shared = shared
        self._shared_so_far: SharedUsages | None = None
        self._ended: dict[TestFile, Tally] = {}
        self._reported: dict[TestFile, FileResult] = {}
        # Those that belong to no file.
        self._errors: list[Error] = []
        self._finished = False
        self._should_stop = False
        # Whether the runner found the files that the job assumed. None until it has said.
        self._found_as_assumed: bool | None = None

    def was_wrongly_assumed(self, ended: Exit) -> bool:
        """A runner that ends before it has found its files has confirmed nothing."""
        if self._job.assumed_files is None:
            return False
        if self._found_as_assumed is None:
            return not ended.stopped and not ended.timed_out
        return not self._found_as_assumed

    def has_failures(self) -> bool:
        return any(tally.failures for tally in self._tallies)

    def poll(self) -> bool:
        """Report the files that have ended since the last call. Returns whether to stop."""
        touched = self._read_events()
        if self._found_as_assumed is False:
            return True
        for tally in touched:
            if self._is_over(tally):
                self._report_ended(tally)
        return self._should_stop

    def close(self, ended: Exit) -> None:
        """Settle every result, now that the child has ended."""
        self._report_unfinished(ended)
        if self._errors:
            self._report_errors()
            self._take_back_passes("the run failed outside any one file")
        elif self._is_unexplained(ended):
            cause = f"the runner {describe(ended)}, and no one file accounts for that"
            self._take_back_passes(cause)
        self._add_late_usage()

    def _read_events(self) -> list[Tally]:
        """Returns the tallies that got an event, in the order of their last ones."""
        touched: dict[int, Tally] = {}
        for event in self._channel.new_events():
            if event.test is not None:
                tally = self._tallies[event.test]
                tally.add(event)
                touched.pop(event.test, None)
                touched[event.test] = tally
            elif isinstance(event, Error):
                self._errors.append(event)
            elif isinstance(event, Finish):
                self._finished = True
            elif isinstance(event, Found) and self._job.assumed_files is not None:
                found = listed_in_order(self._job, event.files)
                self._found_as_assumed = found == tuple(self._job.assumed_files)
        return list(touched.values())

    def _is_over(self, tally: Tally) -> bool:
        if self._isolated:
            return tally.own_exit is not None
        return tally.end is not None

    def _report_ended(self, tally: Tally) -> None:
        result = tally.result(tally.own_exit)
        if self._shared:
            self._ended[tally.test] = tally
            self._shared_so_far = self._shared_so_far or self._shared()
            if self._shared_so_far.has_doubts(tally.marks):
                result = self._shared_so_far.credit(result, tally.marks, tally.turns)
        elif self._recorder:
            extract = self._recorder.extract(tally.marks)
            self._extracts[tally.test] = extract
            result = self._recorder.credit(result, extract)
        self._send(result)

    def _report_unfinished(self, ended: Exit) -> None:
        """A file that was only stopped has no result. One that failed or crashed has."""
        for tally in self._tallies:
            if self._is_over(tally):
                continue
            if tally.failures or (tally.started and not ended.stopped):
                tally.end = None
                self._send(tally.result(ended))

    def _report_errors(self) -> None:
        """Only a file can carry a failure: one that has failed anyway, or else the first."""
        failed = [tally for tally in self._tallies if tally.failures]
        carrier = (failed or self._tallies)[0]
        count = len(carrier.failures)
        for error in self._errors:
            carrier.fail(error.title or "outside any test file", error.message)
        if len(carrier.failures) > count:
            self._send(carrier.result())

    def _is_unexplained(self, ended: Exit) -> bool:
        """Whether the runner quit before its end, or failed although every file passed."""
        if ended_by_itself(ended) and not self._finished:
            return True
        if ended.clean or ended.stopped:
            return False
        return len(self._passes()) == len(self._tallies)

    def _passes(self) -> list[FileResult]:
        return [result for result in self._reported.values() if result.status is Verdict.PASS]

    def _take_back_passes(self, cause: str) -> None:
        problem = f"it passed, but {cause}"
        for result in self._passes():
            self._send(replace(result, status=Verdict.INCOMPLETE, problem=problem, usage=None))

    def _add_late_usage(self) -> None:
        """A teardown, or a child that outlived its file, may have used more since the report."""
        if self._recorder is None:
            return
        for test, extract in self._extracts.items():
            self._send_if_more(self._recorder.credit(self._reported[test], extract))
        if self._shared and self._ended:
            usages = self._shared()
            for test, tally in self._ended.items():
                self._send_if_more(usages.credit(self._reported[test], tally.marks, tally.turns))

    def _send_if_more(self, latest: FileResult) -> None:
        if _without_lent(latest) != _without_lent(self._reported[latest.test]):
            self._send(latest)

    def _send(self, result: FileResult) -> None:
        if self._reported.get(result.test) == result:
            return
        self._reported[result.test] = result
        if self._report(result):
            self._should_stop = True


def _without_lent(result: FileResult) -> FileResult:
    """A runner loads more of itself as it shuts down, which is no cause to report a file again."""
    if result.usage is None:
        return result
    return replace(result, usage=replace(result.usage, lent=()))
