"""Takes the declared controls through planning and, if there is a run, through running."""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import chain, starmap
from pathlib import Path

from msgspec import structs

from truegreen.check.session import Session
from truegreen.context.request import Request
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.schedule import in_parallel
from truegreen.features.controls.baseline import Baseline, Part, Unowned
from truegreen.features.controls.bench import Bench, Unbuilt
from truegreen.features.controls.case import Case, regular_files
from truegreen.features.controls.edits import StaleControl, unified_diff
from truegreen.features.controls.limits import lanes, time_limit
from truegreen.features.controls.proofs import Proofs
from truegreen.model.controls import ControlOutcome
from truegreen.model.events import GateFinished, GateStarted, Listener
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action, ControlEntry, GateEntry, Reason, Why
from truegreen.model.verdict import Diagnostic, Verdict


class Controls:
    """Those of a check, or else those that have `names`. Once there are names, no control is skipped by its base."""

    def __init__(
        self,
        session: Session,
        run: RunDirectory | None,
        listener: Listener,
        names: Collection[str] | None = None,
    ) -> None:
        self._session, self._run, self._listener, self._names = session, run, listener, names
        self._cores = Cores(session.cancel, serial=session.request.serial)
        waiting = (
            Reason(Why.WAITING, detail="its tests")
            if session.request.leads
            else Reason(Why.ELSEWHERE)
        )
        action = Action.PENDING if session.request.leads else Action.SKIP
        self.entries = [
            ControlEntry(name=name, action=action, reasons=(waiting,), expect=control.expect)
            for name, control in session.policy.controls.items()
            if not names or name in names
        ]
        self.planned = self._as_planned()
        # None rests on the user's word alone.
        self.proved = True

    def go(self, checked: Mapping[str, GateEntry] | None = None) -> None:
        """`checked` holds the check's gates, which have had their turn."""
        session, self._checked, clock = self._session, checked or {}, time.monotonic()
        if not session.request.leads or session.cancel.is_set():
            return
        request = Request(all=session.request.all and checked is None, keep_going=True)
        run = self._run and self._run.within("baseline")
        bench = Bench(
            session.on(session.tree, request), run, self._cores, session.built, remembered=True
        )
        baseline = Baseline(bench, self._checked, self._wants)
        controls = [session.policy.controls[entry.name] for entry in self.entries]
        originals = regular_files(
            session.tree, (edit.file for control in controls for edit in control.all_edits)
        )
        with suppress(Cancelled):
            chosen = [
                (entry, *found)
                for entry in self.entries
                if (found := self._plan(entry, baseline, originals))
            ]
            self.planned = self._as_planned()
            if self._run:
                self._carry_out(chosen, baseline, self._run)
                self._run.note_time("controls", time.monotonic() - clock)

    def _as_planned(self) -> list[ControlEntry]:
        return [structs.replace(entry) for entry in self.entries]

    def _wants(self, gate: str) -> bool:
        if self._names is None:
            return gate in self._checked
        return bool(self._names) or self._session.policy.gates[gate].stage != "manual"

    def _plan(
        self, entry: ControlEntry, baseline: Baseline, originals: dict[str, bytes]
    ) -> tuple[Case, Proofs] | None:
        control = self._session.policy.controls[entry.name]
        try:
            parts = [part for catcher in control.catchers for part in baseline.parts_of(catcher)]
            if left_out := next(filter(None, map(self._left_out, parts)), None):
                entry.action, entry.reasons = Action.SKIP, (left_out,)
                return None
            case = Case(entry.name, control, parts, originals)
            if doubt := next(filter(None, map(baseline.doubt, parts)), None):
                _block(entry, ControlOutcome.INCONCLUSIVE, _baseline_failed(doubt))
                return None
            proofs = Proofs(self._session, baseline, case)
        except StaleControl as error:
            _block(entry, ControlOutcome.STALE, error.diagnostic)
        except Unowned as error:
            self._without_owner(entry, error)
        except Unbuilt as error:
            entry.reasons = (Reason(Why.WAITING, detail=error.gate),)
            if error.cause:
                _block(entry, ControlOutcome.INCONCLUSIVE, _baseline_failed(str(error)))
        else:
            entry.action, reason = proofs.choose(may_skip=self._names is None)
            entry.reasons = (reason,)
            self.proved &= not proofs.is_on_trust
            if entry.action is Action.REUSE:
                entry.conclude(ControlOutcome(control.expect))
            return case, proofs
        return None

    def _left_out(self, part: Part) -> Reason | None:
        """A control has the stage of its tests."""
        request = self._session.request
        if part.gate is None:
            return Reason(Why.FILTERED) if request.only else None
        if not self._wants(part.gate):
            return self._unwanted(part.gate)
        reasons = part.reasons_in(self._checked[part.gate]) if part.gate in self._checked else []
        return next(
            (reason for reason in reasons if reason.kind in (Why.STAGE, Why.FILTERED)), None
        )

    def _unwanted(self, gate: str) -> Reason:
        request = self._session.request
        return Reason(
            Why.FILTERED if request.gates or request.no_browser else Why.STAGE, detail=gate
        )

    def _without_owner(self, entry: ControlEntry, error: Unowned) -> None:
        path = error.catcher.name
        if elsewhere := next((gate for gate in error.doubtful if not self._wants(gate)), None):
            entry.action, entry.reasons = Action.SKIP, (self._unwanted(elsewhere),)
        elif error.doubtful:
            doubt = f"the gate {error.doubtful[0]}, which may run {path}, cannot run"
            _block(entry, ControlOutcome.INCONCLUSIVE, _baseline_failed(doubt))
        else:
            kind = "test gate" if error.catcher.title else "test gate or `each` gate"
            hint = (
                "Correct `caught_by`. `truegreen plan --format json` lists the files of each gate."
            )
            found = Diagnostic(
                "control-stale", f"no {kind} runs {path}", hint, self._session.config_path
            )
            _block(entry, ControlOutcome.STALE, found)

    def _carry_out(
        self, chosen: list[tuple[ControlEntry, Case, Proofs]], baseline: Baseline, run: RunDirectory
    ) -> None:
        """In a check, the gates answer for the unedited tests of a control that is reused. Alone, nothing else does."""
        session, clock = self._session, time.monotonic()
        is_alone = self._names is not None
        baseline.prove(
            part
            for entry, case, proofs in chosen
            if entry.action is Action.RUN or (is_alone and not proofs.stood_alone_here)
            for part in case.parts
        )
        work: list[Callable[[int], None]] = []
        for entry, case, proofs in chosen:
            apart = starmap(
                baseline.doubt_apart, case.tests.items() if entry.action is Action.RUN else ()
            )
            doubt = next(filter(None, chain(map(baseline.doubt, case.parts), apart)), None)
            if session.cancel.is_set():
                return
            if doubt:
                _block(entry, ControlOutcome.INCONCLUSIVE, _baseline_failed(doubt))
                continue
            if is_alone:
                proofs.note_unedited_passed()
            if entry.action is Action.RUN:
                work.append(self._work(entry, case, proofs, baseline, run))
            else:
                proofs.settle()
        run.note_time("baseline", time.monotonic() - clock)
        gates = {
            gate for entry, case, _ in chosen if entry.action is Action.RUN for gate in case.tests
        }
        in_parallel(work, lanes(session, gates), session.cancel)

    def _work(
        self, entry: ControlEntry, case: Case, proofs: Proofs, baseline: Baseline, run: RunDirectory
    ) -> Callable[[int], None]:
        from truegreen.features.controls.reactions import outcome_of
        from truegreen.features.controls.trial import Trial
        from truegreen.git.edits import with_contents

        session, own = self._session, case.control.timeout
        timeouts = {
            gate: own or time_limit(session, baseline, gate, tests)
            for gate, tests in case.tests.items()
        }

        def work(_lane: int) -> None:
            shown, clock = (
                GateEntry(name=f"control {entry.name}", action=Action.RUN),
                time.monotonic(),
            )
            self._listener(GateStarted(shown))
            tree = with_contents(session.repository.store, session.tree, case.edited)
            bench = Bench(
                session.on(tree, Request(keep_going=True)),
                run.within(f"controls/{entry.name}"),
                self._cores,
            )
            trial = Trial(session, baseline, bench, case, timeouts)
            with suppress(Cancelled):
                entry.reactions = trial.reactions()
                entry.conclude(outcome_of(case.control.expect, entry.reactions))
                entry.tree, entry.diff = tree.id, unified_diff(case.originals, case.edited)
                entry.path, entry.line = case.place
                entry.log = trial.log and str(Path(trial.log).relative_to(run.path))
                entry.seconds = round(time.monotonic() - clock, 3)
                with session.lock:
                    if entry.status is Verdict.PASS:
                        proofs.keep(trial.shown, entry.seconds)
                    else:
                        proofs.void(entry.seconds)
                run.note_time("control", entry.seconds, entry.name)
            self._listener(
                GateFinished(structs.replace(shown, status=entry.status, seconds=entry.seconds))
            )
            if entry.status is Verdict.FAIL and not session.request.keep_going:
                session.cancel.after_failure()

        return work


def _baseline_failed(doubt: str) -> Diagnostic:
    hint = "A control proves something only where its tests pass without the edit. Run `truegreen check`."
    return Diagnostic("control-baseline", doubt, hint)


def _block(entry: ControlEntry, outcome: ControlOutcome, diagnostic: Diagnostic) -> None:
    entry.action, entry.reasons = Action.RUN, (Reason(Why.BLOCKED, detail=diagnostic.id),)
    entry.diagnostics = [diagnostic]
    entry.conclude(outcome)
