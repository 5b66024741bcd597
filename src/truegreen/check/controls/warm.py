"""Tries one fault after another in a runner that stays up, by editing its slot in place."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from truegreen.check.roles import all_needs
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.controls.faults import Fault
from truegreen.execute.rundir import RunDirectory
from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.standing import StandingVitest
from truegreen.state.files import place_for, remove, walk

_VITESTS_OWN = re.compile(r"[\w-]{21}|node-compile-cache")


def may_stay_up(session: Session, name: str) -> bool:
    gates = session.policy.gates
    is_built = any(gates[other].outputs for other in all_needs(session, name))
    return gates[name].runner == "vitest" and not is_built and not gates[name].browser


class Warm:
    """It is `spent` once a run has not ended, or has left a file behind that could make a later one fail."""

    def __init__(self, session: Session, gate: str, tests: Sequence[TestFile], run: RunDirectory) -> None:
        self._subject = Subject(session, gate, session.policy.gates[gate], {}, run)
        self._workspace = workspace = self._subject.workspace
        workspace.partial, workspace.records = True, "none"
        self._runner = StandingVitest(workspace, tests)
        self._subject.callback(self._runner.close)
        self._written: set[str] = set()
        self.spent = False

    def start(self, should_stop: Callable[[], bool]) -> bool:
        is_ready = self._runner.is_ready(should_stop)
        self._as_found = self._litter()
        return is_ready

    @contextmanager
    def with_fault(self, fault: Fault) -> Iterator[None]:
        original = (self._workspace.files / fault.path).read_bytes()
        self._write(fault.path, fault.edited)
        try:
            yield
        finally:
            if not self.spent:
                self._write(fault.path, original)
                self.spent = self._litter() != self._as_found

    def run(self, test: TestFile, should_stop: Callable[[], bool]) -> FileResult | None:
        written, self._written = self._written, set()
        result = self._runner.run(test, written, should_stop)
        self.spent |= result is None
        return result

    def close(self) -> None:
        self._subject.close()

    def _write(self, path: str, content: bytes) -> None:
        file = place_for(self._workspace.files, path)
        remove(file)
        file.write_bytes(content)
        file.chmod(0o755 if path in self._workspace.tree.executables else 0o644)
        self._written.add(path)

    def _litter(self) -> object:
        workspace, checkout = self._workspace, self._workspace.slot.checkout
        temporary = {name for name in os.listdir(workspace.temp) if not _VITESTS_OWN.fullmatch(name)}
        return checkout.modified(), checkout.untracked(), temporary, {entry.path for entry in walk(workspace.home)}
