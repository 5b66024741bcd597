"""Takes the other files' cases out of the suite, and follows the rest from file to file."""

from __future__ import annotations

import sys
import time
import unittest
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from truegreen_unittest_channel import Channel
from truegreen_unittest_loading import Loading, cases_in, wrap
from truegreen_unittest_results import Results
from truegreen_unittest_turns import Turns

__unittest = True  # Keeps our frames out of its reports.
_CLOCK = [time.perf_counter]  # In a list, where a fake clock does not look for it.


class Run:
    """The run of one suite.

    A file's turn takes in the set-up and the teardown of its classes and its module. Django sorts
    classes by their kind, so a file may have several turns.
    """

    def __init__(
        self, channel: Channel, turns: Turns, loading: Loading, suite: Any, result: Any
    ) -> None:
        self._channel = channel
        self._turns = turns
        self._result = result
        self._files = list(loading.files)
        channel.send(event="found", files=self._files)
        self._owners = {id(case): loading.owner_of(case) for case in cases_in(suite)}
        loading.close()
        order = [self._owners[id(case)] for case in cases_in(suite)]
        # Where a suite runs its cases in its own way, as in parallel, no turn can be told.
        self._has_turns = None not in order and _runs_plainly(suite)
        turns.take_order(order, has_turns=self._has_turns)

        self._leave_out_others(suite)
        cases = [(case, self._owners[id(case)]) for case in cases_in(suite)]
        if order and not cases:
            result.testsRun += (
                1  # unittest fails a run of nothing, but the whole suite is not that.
            )
        result.failfast = False
        self._results = Results(channel, result, cases)
        self._waiting = Counter(file for _, file in cases)
        self._seconds: dict[str | None, float] = defaultdict(float)
        self._file: str | None = None
        self._next: str | None = None
        self._began = _CLOCK[0]()
        if self._has_turns:
            self._end_files([file for file in self._files if not self._waiting[file]])
            wrap(unittest.TestSuite, "_handleModuleFixture", self._before_case)
            wrap(unittest.TestSuite, "_handleModuleTearDown", self._after_module)

    def finish(self) -> None:
        """Say that the run has finished, unless something cut it short."""
        self._turn_to(None)
        if not self._has_turns:
            self._seconds = self._results.shares_of(self._seconds[None])
        self._end_files(self._files)
        self._turns.close()
        if not self._result.shouldStop:
            self._channel.send(event="finish")
        self._result = None

    def _leave_out_others(self, suite: Any) -> None:
        members = getattr(suite, "subsuites", None) or getattr(suite, "_tests", [])
        members[:] = [member for member in members if self._is_kept(member)]
        for member in members:
            if isinstance(member, unittest.BaseTestSuite):
                self._leave_out_others(member)

    def _is_kept(self, member: object) -> bool:
        """A file that does not load fails any run, and a case of no file is part of every run."""
        file = self._owners.get(id(member))
        if file is None or type(member).__name__ == "_FailedTest":
            return True
        return file in self._channel.positions

    def _before_case(self, set_up: Callable[..., Any], suite: Any, case: Any, result: Any) -> Any:
        """The class before it has been torn down by now. That class's module may be yet to be."""
        if result is self._result:
            self._next = self._owners.get(id(case))
            previous = getattr(result, "_previousTestClass", None)
            if previous is None or previous.__module__ == type(case).__module__:
                self._turn_to(self._next)
        returned = set_up(suite, case, result)
        if result is self._result:
            self._turn_to(self._next)
            self._waiting[self._next] -= 1
        return returned

    def _after_module(self, tear_down: Callable[..., Any], suite: Any, result: Any) -> Any:
        returned = tear_down(suite, result)
        if result is self._result:
            self._turn_to(self._next)
        return returned

    def _turn_to(self, file: str | None) -> None:
        now = _CLOCK[0]()
        self._seconds[self._file] += now - self._began
        self._began = now
        if file == self._file:
            return
        if self._file:
            self._turns.end_cases(self._file)
            if not self._waiting[self._file]:
                self._end_files([self._file])
        self._file = self._results.file = file
        if file:
            self._turns.begin_cases(file)
        self._began = _CLOCK[0]()

    def _end_files(self, files: list[str]) -> None:
        """One without cases is a helper, as unittest takes any file that is named like a test."""
        for file in list(files):
            self._files.remove(file)
            self._results.settle(file)
            self._turns.end_file(file)
            self._channel.tell("end", file, seconds=self._seconds.get(file, 0), helper=True)


def _runs_plainly(suite: Any) -> bool:
    """Whether unittest's own code takes every case of the suite in turn."""
    try:
        members = iter(suite)
    except TypeError:
        return True
    plain = sys.modules["unittest.suite"].TestSuite
    steps = ("__call__", "run", "_handleModuleFixture", "_handleModuleTearDown")
    if any(getattr(type(suite), step, None) is not getattr(plain, step) for step in steps):
        return False
    return all(map(_runs_plainly, members))
