"""Tries one fault after another in a runner that stays up, by editing its slot in place."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec import structs

from truegreen.check.pipeline import Pipeline
from truegreen.config.gates import TestGate
from truegreen.config.schema import Policy
from truegreen.context.policy import all_needs
from truegreen.context.tree import TreeContext
from truegreen.execute.job import job_in
from truegreen.execute.running import Executor
from truegreen.features.controls.change.faults import Fault
from truegreen.features.controls.change.watchdog import Watchdog
from truegreen.features.controls.tree_runner import with_logs_in
from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.imports import with_imports_apart
from truegreen.runners.protocol import as_runner_job
from truegreen.runners.registry import start_standing
from truegreen.state.files import place_for, remove


class WarmRunner:
    """One runner that stays up in a workspace of its own, and can run any of `tests`."""

    def __init__(
        self, context: TreeContext, executor: Executor, name: str, tests: Sequence[TestFile]
    ) -> None:
        gate = Pipeline(executor).resolve(context, name, context.policy.gates[name], {})
        with ExitStack() as opened:
            self._workspace = opened.enter_context(executor.lease(gate)).open()
            self._job = structs.replace(job_in(self._workspace), partial=True, records="none")
            self._runner = start_standing(as_runner_job(self._job), tests)
            opened.callback(self._runner.close)
            self.is_ready = self._runner.is_ready(executor.cancel.is_set)
            self._paths_at_start = self._paths_in_sight()
            self._closing = opened.pop_all()
        # The paths that were written since the runner last ran.
        self._written: set[str] = set()
        # A run did not end, or left something behind that could make a later one fail.
        self.is_spent = False

    def try_fault(
        self, fault: Fault, tests: Sequence[TestFile], watchdog: Watchdog
    ) -> list[FileResult] | None:
        """The results of the files until one fails. None if the run was lost or stopped."""
        original = (self._workspace.files / fault.path).read_bytes()
        self._write(fault.path, fault.edited)
        results = self._run_until_failure(tests, fault.path, watchdog)
        if results is None:
            self.is_spent = True
            return None
        results = [with_imports_apart(self._job, result) for result in results]
        self._write(fault.path, original)
        self.is_spent = self._has_leftovers()
        return results

    def close(self) -> None:
        """End the runner, and give up its workspace."""
        self._closing.close()

    def _run_until_failure(
        self, tests: Sequence[TestFile], edited: str, watchdog: Watchdog
    ) -> list[FileResult] | None:
        """Files share a worker while they pass.

        Any other result counts only from a worker in which no other file has run. So the file that
        gave it runs again, alone.
        """
        counted: list[FileResult] = []
        waiting = list(tests)
        batch = waiting
        while waiting:
            results = self._run(batch, watchdog)
            if results is None:
                return None
            taken = _results_that_count(results, batch)
            counted.extend(taken)
            if taken and taken[-1].status is Verdict.FAIL:
                break
            done = {result.test for result in taken}
            waiting = [test for test in waiting if test not in done]
            batch = waiting
            if others := results[len(taken) :]:
                if self._has_leftovers(but=[edited]):
                    return None  # A second run of that file could fail on what its first one left.
                batch = [others[0].test]
        return counted

    def _run(self, tests: Sequence[TestFile], watchdog: Watchdog) -> list[FileResult] | None:
        written = self._written
        self._written = set()
        watchdog.feed()
        return self._runner.run(tests, written, watchdog.feed, watchdog.is_set)

    def _write(self, path: str, content: bytes) -> None:
        file = place_for(self._workspace.files, path)
        remove(file)
        file.write_bytes(content)
        if path in self._workspace.tree.executables:
            file.chmod(0o755)
        else:
            file.chmod(0o644)
        self._written.add(path)

    def _has_leftovers(self, but: Collection[str] = ()) -> bool:
        """Whether a path has come or gone, or a file of the tree has been modified."""
        if self._paths_in_sight() != self._paths_at_start:
            return True
        return any(path not in but for path in self._workspace.slot.checkout.modified())

    def _paths_in_sight(self) -> set[str]:
        """All that a test could come upon, empty folders too."""
        workspace = self._workspace
        ignored = {str(workspace.files / path) for path in (".git", *workspace.lent)}
        for entry in workspace.temp.iterdir():
            if self._runner.owns_temp_entry(entry.name):
                ignored.add(str(entry))
        paths = set()
        for top in (workspace.files, workspace.temp, workspace.home):
            paths.update(_paths_below(top, ignored))
        return paths


class WarmRunners:
    """A warm runner for each lane and each gate that allows one, started when it is first needed.

    `tests` holds all the files that each gate may be asked for.
    """

    def __init__(
        self, context: TreeContext, executor: Executor, tests: Mapping[str, Sequence[TestFile]]
    ) -> None:
        self._context = context
        self._executor = executor
        self._tests = tests
        self._gates = {gate for gate in tests if _may_stay_up(context.policy, gate)}
        self._runners: dict[tuple[str, int], WarmRunner] = {}

    def serves(self, gate: str) -> bool:
        """Whether the gate's runner can stay up, and has not failed to."""
        return gate in self._gates

    def runner_for(self, gate: str, lane: int) -> WarmRunner | None:
        """None if it does not start. The gate is then served no more."""
        if (gate, lane) not in self._runners:
            executor = with_logs_in(self._executor, f"faults/lane-{lane}")
            runner = WarmRunner(self._context, executor, gate, self._tests[gate])
            self._runners[gate, lane] = runner
            if not runner.is_ready:
                self._gates.discard(gate)
                self.discard(gate, lane)
        return self._runners.get((gate, lane))

    def discard(self, gate: str, lane: int) -> None:
        """End one runner. The next fault in that lane gets a new one."""
        self._runners.pop((gate, lane)).close()

    def close(self) -> None:
        """End them all."""
        for runner in self._runners.values():
            runner.close()


def _may_stay_up(policy: Policy, name: str) -> bool:
    """A build would have to be made again for each fault, and a browser started again."""
    gate = policy.gates[name]
    if not isinstance(gate, TestGate) or not gate.runner.standing or gate.browser:
        return False
    if gate.services:
        return False  # What one fault left in a database could make a test fail for the next.
    return not any(policy.gates[needed].outputs for needed in all_needs(policy, name))


def _results_that_count(results: list[FileResult], batch: Sequence[TestFile]) -> list[FileResult]:
    """The passes at the start, or else the first result if no other file can have caused it."""
    passes = []
    for result in results:
        if result.status is not Verdict.PASS:
            break
        passes.append(result)
    if passes:
        return passes
    first = results[0]
    if len(batch) == 1 or any(failure.in_case for failure in first.failures):
        return [first]
    return []


def _paths_below(top: Path, ignored_folders: Collection[str]) -> list[str]:
    paths = []
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if os.path.join(folder, name) not in ignored_folders]
        for name in folders + files:
            paths.append(os.path.join(folder, name))
    return paths
