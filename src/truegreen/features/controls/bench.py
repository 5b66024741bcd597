"""Runs chosen gates on one tree, with the builds that they need. What tests do here is never recorded."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from truegreen.check.planning import earlier_pass
from truegreen.check.recording import record
from truegreen.check.running import Outcome, run_gate
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.context.policy import all_needs
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.model.events import Listener
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action, GateEntry, Reason, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.protocol import Records


class Unbuilt(Exception):
    """A gate's outputs are needed and cannot be had. Without a `cause`, the gate has yet to run."""

    def __init__(self, gate: str, cause: str | None = None) -> None:
        super().__init__(f"the gate {gate}, which it needs, did not pass: {cause}")
        self.gate, self.cause = gate, cause


class Attempt(Struct):
    """One run of a gate. Its entry has no status if it was cancelled."""

    entry: GateEntry
    results: dict[TestFile, FileResult]
    # What went wrong that is no one file's doing.
    fault: str | None
    log: Path


class _Listening(TestEntry, kw_only=True):
    result: FileResult | None = None

    def take(self, result: FileResult) -> None:
        super().take(result)
        self.result = result


def unheard(_event: object) -> None:
    """A failure that was meant is no news."""


class Bench:
    """For one thread. Without a `run` it builds nothing. Only for the user's own tree is a build `remembered`."""

    def __init__(
        self,
        session: Session,
        run: RunDirectory | None,
        cores: Cores,
        outputs: Mapping[str, str] | None = None,
        *,
        remembered: bool = False,
    ) -> None:
        self.session, self._run, self._cores, self._remembered = session, run, cores, remembered
        self._outputs = dict(outputs or {})
        self._unbuilt: dict[str, Unbuilt] = {}

    def aside(self, folder: str) -> "Bench":
        """The same tree and builds, for runs whose logs go into a folder of their own."""
        return Bench(
            self.session, self._run and self._run.within(folder), self._cores, self._outputs
        )

    def subject(self, name: str) -> Subject:
        """Raises `Unbuilt`. A gate that is needed but leaves no outputs has no part in a result, and is not run."""
        gates = self.session.policy.gates
        builds = [other for other in all_needs(self.session, name) if gates[other].outputs]
        return Subject(
            self.session,
            name,
            gates[name],
            {other: self._built(other) for other in builds},
            self._run,
        )

    def attempt(
        self,
        name: str,
        tests: Sequence[TestFile],
        *,
        records: Records = "none",
        timeout: float | None = None,
        listener: Listener = unheard,
    ) -> Attempt:
        """Run these files in this order, or with none, the gate's command."""
        from truegreen.runners.imports import with_imports_apart

        with self.subject(name) as subject:
            subject.gate = structs.replace(subject.gate, timeout=timeout or subject.gate.timeout)
            subject.records, subject.keeps_order = records, True
            chosen = [
                _Listening(
                    file=test.file,
                    project=test.project,
                    action=Action.RUN,
                    reasons=(Reason(Why.NEEDED),),
                )
                for test in tests
            ]
            log = (
                subject.workspace.log
            )  # The checkout comes before the start that `listener` hears of.
            entry, outcome = self._run_gate(subject, chosen, listener)
            results = {
                test.test: with_imports_apart(subject.workspace, test.result)
                for test in chosen
                if test.result
            }
            return Attempt(entry, results, _fault(entry) if outcome.has_own_fault else None, log)

    def _built(self, name: str) -> str:
        if name not in self._outputs and name not in self._unbuilt:
            try:
                self._outputs[name] = self._build(name)
            except Unbuilt as error:
                self._unbuilt[name] = error
        if name in self._unbuilt:
            raise self._unbuilt[name]
        return self._outputs[name]

    def _build(self, name: str) -> str:
        with self.subject(name) as subject:
            is_settled = not self.session.request.all and not self.session.outward_links
            if is_settled and (earlier := earlier_pass(subject)) and earlier.outputs:
                return earlier.outputs
            if self._run is None:
                raise Unbuilt(name)
            entry, outcome = self._run_gate(subject, [], unheard)
            if self._remembered:
                record(subject, entry, outcome)
        if entry.status is not Verdict.PASS or not outcome.outputs:
            raise Unbuilt(name, _fault(entry) if entry.status else None)
        return outcome.outputs

    def _run_gate(
        self, subject: Subject, chosen: Sequence[TestEntry], listener: Listener
    ) -> tuple[GateEntry, Outcome]:
        # An entry that stands for the other files makes the run partial, so that no coverage threshold applies.
        others = (
            [TestEntry(file="", action=Action.SKIP, reasons=(Reason(Why.UNREACHED),))]
            if chosen
            else []
        )
        entry = GateEntry(name=subject.name, action=Action.RUN, tests=[*chosen, *others])
        return entry, run_gate(subject, entry, self._cores, listener)


def _fault(entry: GateEntry) -> str:
    return entry.diagnostics[-1].message if entry.diagnostics else "it did not finish"
