"""Takes every gate of a check through planning and, if there is a run, through running."""

import copy
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.check.planning import plan_gate, plan_id
from truegreen.check.policy import unmatched_globs
from truegreen.check.recording import note_proof, proved_here, record
from truegreen.check.records import all_filtered
from truegreen.check.request import Role
from truegreen.check.roles import all_needs, cast, chosen_guards, leaves_out_on_trust, with_needs
from truegreen.check.running import run_gate
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.schedule import schedule
from truegreen.features.coverage.builds import hold_to_build
from truegreen.model.events import GateFinished, Listener
from truegreen.model.globs import literal
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action, GateEntry, Plan, Reason, TestEntry, Why
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict

if TYPE_CHECKING:
    from truegreen.features.guards.stage import Guards


class Gates:
    """Plans each gate when the gates that it needs are done, and runs it if there is a run."""

    def __init__(self, session: Session, run: RunDirectory | None, listener: Listener) -> None:
        self._session, self._run, self._listener = session, run, listener
        self._roles, self._left_out = cast(session)
        self._cores = Cores(session.cancel, serial=session.request.serial)
        self._outputs = session.built
        self.entries = {
            name: GateEntry(name=name, action=Action.PENDING, reasons=(Reason(Why.WAITING),))
            for name in self._roles
        }
        self._absent = session.share.absent(self._roles) if session.share else set()
        for name in self._absent:
            self.entries[name] = GateEntry(
                name=name, action=Action.SKIP, reasons=(Reason(Why.ELSEWHERE),)
            )
        self._planned = dict(self.entries)
        self.proved = session.share is None and session.request.guards is None
        self.proved &= not leaves_out_on_trust(session, self._roles)
        self.guards: Guards | None = None
        if chosen := chosen_guards(session):
            from truegreen.features.guards import stage as guards

            self.guards = guards.Guards(session, chosen, run)

    def go(self) -> None:
        gates = self._session.policy.gates
        needs = {name: gates[name].needs for name in self._roles}
        needs |= (
            {name: gate.needs for name, gate in self.guards.gates.items()} if self.guards else {}
        )
        schedule(needs, self._take_turn, self._session.cancel)

    def plan(self) -> Plan:
        session, gates = self._session, list(self._planned.values())
        rules = session.policy.rules if session.request.leads else {}
        return Plan(
            tree=session.tree.id,
            diagnostics=[*self.problems, *session.warnings],
            base=session.base.commit if session.base else None,
            plan_id=session.share.plan_id if session.share else plan_id(session.tree.id, gates),
            changes=session.base.changes if session.base else {},
            partial=session.request.partial,
            left_out=self._left_out,
            gates=gates,
            rules=[RuleEntry(name=name, why=rule.why) for name, rule in rules.items()],
            guards=list(self.guards.planned.values()) if self.guards else [],
            terms=session.terms,
            shard=session.share.shard if session.share else None,
        )

    @cached_property
    def problems(self) -> list[Diagnostic]:
        """What makes the check as a whole incomplete. Ask only after `go`."""
        return list(self._problems())

    def _problems(self) -> Iterator[Diagnostic]:
        session, select = self._session, self._session.policy.select
        if session.request.guards is not None and not self.guards:
            hint = "Add a [guards.NAME] table to the config."
            yield Diagnostic("nothing-to-check", "there is no guard to check", hint)
        elif not self.entries and not self.guards and not session.policy.rules:
            hint = "Run `truegreen init`, and give truegreen.toml a gate of the commit stage."
            yield Diagnostic("nothing-to-check", "there is no gate to check", hint)
        globs = {
            "shared": select.shared,
            "always": select.always,
            "quarantine": tuple(map(literal, select.quarantine)),
        }
        yield from unmatched_globs("select", dict(globs), session.tree, session.config_path)
        yield from session.share.lost_gates(self.entries) if session.share else ()
        entries = self.entries.values()
        if (
            session.request.only
            and not self._absent
            and all(gate.action is not Action.PENDING for gate in entries)
        ):
            yield from all_filtered(entries)

    def _take_turn(self, name: str) -> None:
        session, gates = self._session, self._session.policy.gates
        if name in self._absent:
            return
        if self.guards and name in self.guards.gates:
            self._take_guards_turn(self.guards, name)
            return
        needs = all_needs(session, name)
        if waiting := [other for other in needs if not self._ready(other)]:
            self.entries[name].reasons = (Reason(Why.WAITING, detail=", ".join(waiting)),)
            return
        if session.cancel.is_set():
            return
        clock = time.monotonic()
        upstream = {other: self._outputs[other] for other in needs if other in self._outputs}
        with Subject(session, name, gates[name], upstream, self._run) as subject:
            entry, reused = plan_gate(subject, self._roles[name])
            if session.cancel.is_set():
                return
            self.entries[name], self._planned[name] = entry, _as_planned(entry)
            if reused and reused.outputs and entry.action is Action.REUSE:
                self._outputs[name] = reused.outputs
            if self._run:
                self._run.note_time("plan", time.monotonic() - clock, name)
                self._carry_out(subject, entry, self._run)
                entry.seconds = round(time.monotonic() - clock, 3)
                self._run.note_time("gate", entry.seconds, name)
                self._listener(GateFinished(entry))

    def _take_guards_turn(self, guards: "Guards", name: str) -> None:
        needs = with_needs(self._session, guards.gates[name].needs)
        if waiting := [other for other in needs if not self._ready(other)]:
            guards.wait(name, waiting)
        elif not self._session.cancel.is_set():
            upstream = {other: self._outputs[other] for other in needs if other in self._outputs}
            guards.take_turn(name, upstream, self._cores, self._listener, self._note_proof)

    def _ready(self, needed: str) -> bool:
        """A plan can go past a gate that has yet to run, unless it takes that gate's outputs."""
        entry = self.entries[needed]
        will_run = self._run is None and entry.action is Action.RUN and entry.status is None
        ahead = will_run and not self._session.policy.gates[needed].outputs
        return entry.status is Verdict.PASS or entry.action is Action.SKIP or ahead

    def _carry_out(self, subject: Subject, entry: GateEntry, run: RunDirectory) -> None:
        session = self._session
        if entry.action is Action.RUN and entry.status is None:
            try:
                outcome = run_gate(subject, entry, self._cores, self._listener)
            except Cancelled:
                return
            record(subject, entry, outcome)
            self._outputs |= {subject.name: outcome.outputs} if outcome.outputs else {}
        elif entry.tests:
            record(subject, entry, None)
        hold_to_build(session, entry)
        if subject.opened:
            entry.log = str(subject.workspace.log.relative_to(run.path))
        if entry.status is Verdict.FAIL and not session.request.keep_going:
            session.cancel.after_failure()
        if entry.status in (Verdict.FAIL, Verdict.INCOMPLETE):
            from truegreen.check.evidence import keep_failure

            keep_failure(subject, entry, run)
        else:
            self._note_proof(subject, entry)

    def _note_proof(self, subject: Subject, entry: GateEntry) -> None:
        if not self._roles.get(subject.name, Role()).triggers and not proved_here(subject, entry):
            self.proved = False
        note_proof(subject, entry)


def _as_planned(entry: GateEntry) -> GateEntry:
    tests: list[TestEntry] = [copy.copy(test) for test in entry.tests]
    return structs.replace(entry, tests=tests, diagnostics=list(entry.diagnostics))
