"""Tries one fault after another in a runner that stays up, by editing its slot in place."""

import os
from collections.abc import Callable, Sequence
from itertools import takewhile

from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.gates import TestGate
from truegreen.context.policy import all_needs
from truegreen.execute.rundir import RunDirectory
from truegreen.features.controls.faults import Fault
from truegreen.features.controls.watchdog import Watchdog
from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.imports import with_imports_apart
from truegreen.runners.protocol import as_runner_job
from truegreen.runners.registry import start_standing
from truegreen.state.files import place_for, remove


def may_stay_up(session: Session, name: str) -> bool:
    gates = session.policy.gates
    is_built = any(gates[other].outputs for other in all_needs(session, name))
    gate = gates[name]
    return (
        isinstance(gate, TestGate)
        and bool(gate.runner.standing)
        and not is_built
        and not gate.browser
    )


class Warm:
    """It is `spent` once a run has not ended, or has left a file behind that could make a later one fail."""

    def __init__(
        self, session: Session, gate: str, tests: Sequence[TestFile], run: RunDirectory
    ) -> None:
        self._subject = Subject(session, gate, session.policy.gates[gate], {}, run)
        self._workspace = workspace = self._subject.workspace
        workspace.partial, workspace.records = True, "none"
        self._runner = start_standing(as_runner_job(workspace), tests)
        self._subject.callback(self._runner.close)
        self._written: set[str] = set()
        self.spent = False

    def start(self, should_stop: Callable[[], bool]) -> bool:
        is_ready = self._runner.is_ready(should_stop)
        self._as_found = self._litter()
        return is_ready

    def results(
        self, fault: Fault, tests: Sequence[TestFile], watchdog: Watchdog
    ) -> list[FileResult] | None:
        """Those of the files until one fails. None if the runner was lost, or `watchdog` ran out."""
        original = (self._workspace.files / fault.path).read_bytes()
        self._write(fault.path, fault.edited)
        found = self._until_failure(list(tests), fault.path, watchdog)
        if found is not None:
            found = [with_imports_apart(self._workspace, result) for result in found]
            self._write(fault.path, original)
        self.spent = found is None or self._is_littered()
        return found

    def _until_failure(
        self, waiting: list[TestFile], edited: str, watchdog: Watchdog
    ) -> list[FileResult] | None:
        """Files share a worker while they pass. Anything else counts only from one that no other has run before."""
        found: list[FileResult] = []
        batch = waiting
        while waiting and not (found and found[-1].status is Verdict.FAIL):
            written, self._written = self._written, set()
            watchdog.feed()
            if (
                results := self._runner.run(batch, written, watchdog.feed, watchdog.is_set)
            ) is None:
                return None
            taken = list(takewhile(lambda result: result.status is Verdict.PASS, results))
            if not taken and (
                len(batch) == 1 or any(failure.in_case for failure in results[0].failures)
            ):
                taken = results[:1]
            elif results[len(taken) :] and self._is_littered(edited=edited):
                return None  # A second run of that file could fail on what its first one left.
            found += taken
            done = {result.test for result in taken}
            waiting = [test for test in waiting if test not in done]
            batch = [results[len(taken)].test] if results[len(taken) :] else waiting
        return found

    def close(self) -> None:
        self._subject.close()

    def _write(self, path: str, content: bytes) -> None:
        file = place_for(self._workspace.files, path)
        remove(file)
        file.write_bytes(content)
        file.chmod(0o755 if path in self._workspace.tree.executables else 0o644)
        self._written.add(path)

    def _litter(self) -> set[str]:
        """The path of all that a test could come upon, empty folders too."""
        workspace, found = self._workspace, set[str]()
        unseen = {str(workspace.files / path) for path in (".git", *workspace.lent)}
        unseen.update(
            str(path)
            for path in workspace.temp.iterdir()
            if self._runner.owns_temp_entry(path.name)
        )
        for top in (workspace.files, workspace.temp, workspace.home):
            for folder, folders, files in os.walk(top):
                folders[:] = (name for name in folders if os.path.join(folder, name) not in unseen)
                found.update(os.path.join(folder, name) for name in (*folders, *files))
        return found

    def _is_littered(self, *, edited: str | None = None) -> bool:
        return self._litter() != self._as_found or any(
            path != edited for path in self._workspace.slot.checkout.modified()
        )
