"""Runs many test files in one child, whose probe streams events about each."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from truegreen.model.outcome import Exit, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.channel import Channel
from truegreen.runners.events import Error, Finish
from truegreen.runners.exits import describe, ended_by_itself
from truegreen.runners.protocol import RunnerJob
from truegreen.runners.recording.journals import Extract
from truegreen.runners.recording.recorder import Recorder
from truegreen.runners.tally import Tally


def run_batch(
    job: RunnerJob,
    argv: Sequence[str],
    env: dict[str, str],
    recorder: Recorder | None,
    tests: Sequence[TestFile],
    report: Callable[[FileResult], bool],
    within: Sequence[str] | None = None,
) -> Exit:
    """Report each file as it ends. No pass outlives a fault that cannot be laid to one file."""
    batch = _Batch(Channel(job, tests, within=within), recorder, tests, report)
    batch.awaits_exits = job.gate.isolate
    exit_ = job.run(argv, env | batch.channel.env, watch=batch.poll)
    batch.poll()
    batch.close(exit_)
    return replace(exit_, code=1) if exit_.clean and batch.found_fault else exit_


class _Batch:
    def __init__(
        self,
        channel: Channel,
        recorder: Recorder | None,
        tests: Sequence[TestFile],
        report: Callable[[FileResult], bool],
    ) -> None:
        self.channel, self._recorder = channel, recorder
        # Each file has a process of its own, and is over only when that has ended.
        self.awaits_exits = False
        self._extracts: dict[TestFile, Extract] = {}
        self._errors: list[Error] = []
        self._tallies = [Tally(test) for test in tests]
        self._report = report
        self._reported: dict[TestFile, FileResult] = {}
        self._finished = False
        self._stop = False

    @property
    def found_fault(self) -> bool:
        return any(tally.failures for tally in self._tallies)

    def poll(self) -> bool:
        touched: dict[int, Tally] = {}
        for event in self.channel.new_events():
            if event.test is not None:
                touched.pop(
                    event.test, None
                )  # So that files are reported in the order of their ends.
                touched[event.test] = self._tallies[event.test]
                touched[event.test].add(event)
            elif isinstance(event, Error):
                self._errors.append(event)
            elif isinstance(event, Finish):
                self._finished = True
        for tally in filter(self._is_over, touched.values()):
            result = tally.result(tally.own_exit)
            if self._recorder:
                self._extracts[tally.test] = self._recorder.extract(tally.marks)
                result = self._recorder.credit(result, self._extracts[tally.test])
            self._send(result)
        return self._stop

    def close(self, exit_: Exit) -> None:
        for tally in self._tallies:
            if not self._is_over(tally) and (
                tally.failures or (tally.started and not exit_.stopped)
            ):
                tally.end = None
                self._send(tally.result(exit_))
        if self._errors:
            self._show_errors()
            self._take_back_passes("the run failed outside any one file")
        elif self._is_unexplained(exit_):
            self._take_back_passes(
                f"the runner {describe(exit_)}, and no one file accounts for that"
            )
        if self._recorder:
            self._credit_late_uses(self._recorder)

    def _is_over(self, tally: Tally) -> bool:
        return bool(tally.own_exit if self.awaits_exits else tally.end)

    def _credit_late_uses(self, recorder: Recorder) -> None:
        """A teardown, or a child that outlived its file, may have used more of the tree since a pass was reported."""
        for test, extract in self._extracts.items():
            result = self._reported[test]
            latest = recorder.credit(result, extract)
            if _without_lent(latest) != _without_lent(result):
                self._send(latest)

    def _is_unexplained(self, exit_: Exit) -> bool:
        if ended_by_itself(exit_) and not self._finished:
            return True
        passes = sum(result.status is Verdict.PASS for result in self._reported.values())
        return passes == len(self._tallies) and not exit_.clean and not exit_.stopped

    def _show_errors(self) -> None:
        """Only a file can carry a failure: one that failed anyway, or else the first."""
        carrier = next((tally for tally in self._tallies if tally.failures), self._tallies[0])
        shown = list(carrier.failures)
        for error in self._errors:
            carrier.fail(error.title or "outside any test file", error.message)
        if carrier.failures != shown:
            self._send(carrier.result())

    def _take_back_passes(self, cause: str) -> None:
        for result in list(self._reported.values()):
            if result.status is Verdict.PASS:
                self._send(
                    replace(
                        result,
                        status=Verdict.INCOMPLETE,
                        problem=f"it passed, but {cause}",
                        usage=None,
                    )
                )

    def _send(self, result: FileResult) -> None:
        if self._reported.get(result.test) != result:
            self._reported[result.test] = result
            self._stop |= self._report(result)


def _without_lent(result: FileResult) -> FileResult:
    """A runner loads more of itself as it shuts down, which is no cause to report every file again."""
    return replace(result, usage=result.usage and replace(result.usage, lent=()))
