"""Guard contracts as a part of a check.

Contracts with the same language and settings are the tests of one gate of ours, so they share its slot, and are
planned, recorded and reused as tests are.
"""

import copy
import shlex
import time
from collections.abc import Callable, Iterator, Mapping

from msgspec import structs

from truegreen.check.planning import plan_gate
from truegreen.check.recording import record
from truegreen.check.request import Role
from truegreen.check.running import run_gate
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.guards import Guard
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.features.guards.gates import ContractGate, contract_gates
from truegreen.model.events import GateFinished, Listener
from truegreen.model.guards import Fault, GuardFailure
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action, GateEntry, GuardEntry, Reason, TestEntry, Why
from truegreen.model.verdict import Diagnostic, Verdict, worst

Passed = Callable[[Subject, GateEntry], None]


class Guards:
    def __init__(
        self, session: Session, chosen: Mapping[str, Guard], run: RunDirectory | None
    ) -> None:
        self._run = run
        # No shard divides them, and a waiver is the only way to let one fail.
        self._session = copy.copy(session)
        self._session.share = None
        self._session.policy = structs.replace(
            session.policy, select=structs.replace(session.policy.select, quarantine={})
        )
        is_here = session.request.leads or session.request.guards is not None
        action, why = (Action.PENDING, Why.WAITING) if is_here else (Action.SKIP, Why.ELSEWHERE)
        self.entries = {
            name: GuardEntry(
                name=name,
                kind=guard.kind or "",
                call=guard.call,
                action=action,
                reasons=(Reason(why),),
            )
            for name, guard in chosen.items()
        }
        present = {
            name: guard
            for name, guard in chosen.items()
            if is_here and self._has_adapter(name, guard)
        }
        self.gates = contract_gates(present)
        self.planned = copy.deepcopy(self.entries)

    def wait(self, name: str, needs: list[str]) -> None:
        for contract in self.gates[name].contracts:
            reasons = (Reason(Why.WAITING, detail=", ".join(needs)),)
            self.entries[contract].reasons = self.planned[contract].reasons = reasons

    def take_turn(
        self,
        name: str,
        upstream: Mapping[str, str],
        cores: Cores,
        listener: Listener,
        passed: Passed,
    ) -> None:
        """Plan one of `gates`, and run it if there is a run."""
        gate, clock = self.gates[name], time.monotonic()
        with Subject(self._session, name, gate, upstream, self._run) as subject:
            entry, _ = plan_gate(subject, Role())
            self.planned |= {found.name: found for found in self._entries_of(gate, entry)}
            if self._run:
                self._carry_out(subject, entry, cores, listener)
                self.entries |= {found.name: found for found in self._entries_of(gate, entry)}
                self._run.note_time("guards", time.monotonic() - clock, name)
                listener(GateFinished(entry))
            if self._run and entry.status not in (Verdict.FAIL, Verdict.INCOMPLETE):
                passed(subject, entry)

    def _has_adapter(self, name: str, guard: Guard) -> bool:
        if guard.file in self._session.tree.blobs:
            return True
        message, entry = (
            f"guards.{name}.call: the tree has no file {guard.file!r}",
            self.entries[name],
        )
        hint = "Correct the path, which starts at the repository's root, or `git add` the file."
        entry.diagnostics = [
            Diagnostic("guard-unloadable", message, hint, self._session.config_path)
        ]
        entry.action, entry.status = Action.RUN, Verdict.INCOMPLETE
        entry.reasons = (Reason(Why.BLOCKED, detail="guard-unloadable"),)
        return False

    def _carry_out(
        self, subject: Subject, entry: GateEntry, cores: Cores, listener: Listener
    ) -> None:
        if entry.action is Action.RUN and entry.status is None:
            try:
                outcome = run_gate(subject, entry, cores, listener)
            except Cancelled:
                return
            record(subject, entry, outcome)
            entry.seconds, entry.log = outcome.seconds, f"logs/{subject.workspace.log.name}"
            if outcome.has_own_fault:
                for test in (test for test in entry.tests if test.action is Action.RUN):
                    test.status = worst(
                        [test.status or Verdict.INCOMPLETE, entry.status or Verdict.INCOMPLETE]
                    )
            if entry.status is Verdict.INCOMPLETE:
                from truegreen.check.hints import withheld

                entry.diagnostics += withheld(subject, entry)
        elif entry.tests:
            record(subject, entry, None)
        if entry.status is Verdict.FAIL and not self._session.request.keep_going:
            self._session.cancel.after_failure()

    def _entries_of(self, gate: ContractGate, entry: GateEntry) -> Iterator[GuardEntry]:
        """A gate that cannot run has no tests, and what blocks it blocks each of its contracts."""
        tests = {test.project: test for test in entry.tests}
        for name in gate.contracts:
            test = tests.get(name) or TestEntry(
                file="", action=entry.action, status=entry.status, reasons=entry.reasons
            )
            found = [fault.found for fault in test.failures if isinstance(fault, Fault)]
            failures = [failure for failure in found if isinstance(failure, GuardFailure)]
            doubts = [doubt for doubt in found if isinstance(doubt, Diagnostic)]
            doubts += [Diagnostic("guard-unfinished", test.problem)] if test.problem else []
            is_bad = test.status in (Verdict.FAIL, Verdict.INCOMPLETE)
            yield structs.replace(
                self.entries[name],
                action=test.action,
                status=test.status,
                reasons=test.reasons,
                engine=entry.engine,
                cases=test.passed + test.skipped + sum(failure.is_case for failure in failures),
                waived=test.skipped,
                seconds=test.seconds,
                failures=failures,
                diagnostics=[*doubts, *entry.diagnostics],
                log=entry.log if test.action is Action.RUN else None,
                reproduce=shlex.join(["truegreen", "guards", name, "--rev", self._session.tree.id])
                if is_bad
                else None,
            )
