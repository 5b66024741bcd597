"""Tries faults, several at once, each until a test fails."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from threading import Event

from truegreen.check.controls.bench import Bench, Unbuilt
from truegreen.check.controls.declared import lanes
from truegreen.check.controls.suspects import Suspect, Suspects
from truegreen.check.request import Request
from truegreen.check.session import Session
from truegreen.controls.faults import Fault
from truegreen.controls.reactions import of_test
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.schedule import in_parallel
from truegreen.model.controls import ControlOutcome, FaultEntry, Reaction
from truegreen.model.events import GateFinished, GateStarted, Listener
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.plan import Action, GateEntry
from truegreen.model.verdict import Verdict
from truegreen.snapshot.edits import with_contents

_OUTCOMES = {
    Verdict.FAIL: ControlOutcome.CAUGHT,
    Verdict.PASS: ControlOutcome.SURVIVED,
    Verdict.INCOMPLETE: ControlOutcome.INCONCLUSIVE,
}
# What a runner is taken to need for starting, until it has been seen to.
_FIRST_START_SECONDS = 6.0
_SLOWDOWN, _SPARE_SECONDS = 4, 2


class Patience(Event):
    """It is set with the whole run's `cancel`, or when no file has ended for too long."""

    def __init__(self, cancel: Event, seconds: float) -> None:
        super().__init__()
        self._cancel, self.seconds, self._deadline = cancel, seconds, math.inf

    def renew(self, _event: object = None) -> None:
        if not self.has_run_out:
            self._deadline = time.monotonic() + self.seconds

    @property
    def has_run_out(self) -> bool:
        return time.monotonic() > self._deadline

    def is_set(self) -> bool:
        return self._cancel.is_set() or self.has_run_out


class Hunt:
    def __init__(self, session: Session, suspects: Suspects, run: RunDirectory, listener: Listener) -> None:
        self._session, self._suspects, self._run, self._listener = session, suspects, run, listener
        # For each gate, the most time that a run took beside its files.
        self._start_seconds: dict[str, float] = {}

    def go(self, work: Sequence[tuple[Fault, FaultEntry, list[Suspect]]]) -> None:
        count = lanes(self._session, {one.gate for *_, suspects in work for one in suspects})
        pieces = [partial(self._try, number, *piece) for number, piece in enumerate(work, 1)]
        in_parallel(pieces, count, self._session.cancel)

    def _try(self, number: int, fault: Fault, entry: FaultEntry, suspects: list[Suspect], _lane: int) -> None:
        entry.tests = len(suspects)
        if not suspects:
            entry.outcome, entry.detail = ControlOutcome.SURVIVED, "no test runs this code"
            return
        shown, clock = GateEntry(name=f"fault {number}", action=Action.RUN), time.monotonic()
        self._listener(GateStarted(shown))
        with suppress(Cancelled):
            reaction = self._reaction(fault, suspects, self._run.within(f"faults/{number}"))
            entry.outcome, entry.detail = _OUTCOMES[reaction.status], reaction.detail
            if reaction.status is Verdict.FAIL:
                entry.caught_by = reaction.name
            elif reaction.name:
                entry.detail = f"{reaction.name}: {reaction.detail}"
        shown.status = entry.outcome and entry.outcome.verdict
        shown.seconds = entry.seconds = round(time.monotonic() - clock, 3)
        self._listener(GateFinished(shown))

    def _reaction(self, fault: Fault, suspects: list[Suspect], run: RunDirectory) -> Reaction:
        ordered = self._suspects.in_order(fault, suspects)
        reactions = []
        for gate in dict.fromkeys(one.gate for one in ordered):
            own = [one for one in ordered if one.gate == gate]
            patience = Patience(self._session.cancel, self._allowance(gate, own))
            results, doubt = self._run_cold(fault, own, patience, run)
            if self._session.cancel.is_set():
                raise Cancelled
            if patience.has_run_out:
                doubt = f"timed out: no test file ended for {patience.seconds:.0f} s"
            if doubt:
                reactions.append(Reaction("", Verdict.INCOMPLETE, doubt))
                continue
            for result in results:
                reaction = of_test(result, None, None)
                if reaction.status is Verdict.FAIL:
                    self._suspects.note_catch(fault, result.test)
                    return reaction
                reactions += [reaction] if result.status is not Verdict.PASS or result.flaky else []
        return next(iter(reactions), Reaction("", Verdict.PASS))

    def _allowance(self, gate: str, suspects: list[Suspect]) -> float:
        usual = self._start_seconds.get(gate, _FIRST_START_SECONDS) + max(one.seconds for one in suspects)
        return self._session.policy.change.timeout or _SPARE_SECONDS + _SLOWDOWN * usual

    def _run_cold(
        self, fault: Fault, suspects: list[Suspect], patience: Patience, run: RunDirectory
    ) -> tuple[list[FileResult], str | None]:
        """The files' results, and what went wrong beside them."""
        session, gate = self._session, suspects[0].gate
        edited = session.on(
            with_contents(session.repository.store, session.tree, {fault.path: fault.edited}), Request()
        )
        edited.cancel = patience
        bench, clock = Bench(edited, run, Cores(patience, serial=True)), time.monotonic()
        try:
            attempt = bench.attempt(gate, [one.test for one in suspects], listener=patience.renew)
        except Unbuilt as error:
            return [], str(error)
        results = list(attempt.results.values())
        if results and not patience.has_run_out:
            beside = time.monotonic() - clock - sum(result.seconds for result in results)
            self._start_seconds[gate] = max(beside, self._start_seconds.get(gate, 0.0))
        return results, attempt.fault
