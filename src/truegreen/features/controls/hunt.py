"""Tries faults, several at once, each until a test fails."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from truegreen.check.session import Session
from truegreen.context.request import Request
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.schedule import in_parallel
from truegreen.features.controls.bench import Bench, Unbuilt
from truegreen.features.controls.faults import Fault
from truegreen.features.controls.limits import lanes
from truegreen.features.controls.reactions import NOT_REPEATED, reaction_of_test
from truegreen.features.controls.suspects import Suspect, Suspects
from truegreen.features.controls.warm import Warm, may_stay_up
from truegreen.features.controls.watchdog import Watchdog
from truegreen.git.edits import with_contents
from truegreen.model.controls import ControlOutcome, FaultEntry, Reaction
from truegreen.model.events import GateFinished, GateStarted, Listener
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.plan import Action, GateEntry
from truegreen.model.verdict import Verdict

_OUTCOMES = {
    Verdict.FAIL: ControlOutcome.CAUGHT,
    Verdict.PASS: ControlOutcome.SURVIVED,
    Verdict.INCOMPLETE: ControlOutcome.INCONCLUSIVE,
}
# What a runner is taken to need for starting, until it has been seen to.
_FIRST_START_SECONDS = 10.0
_SLOWDOWN, _SPARE_SECONDS = 4, 2

# The files' results, and what went wrong beside them.
_Results = tuple[list[FileResult], str | None]


class Hunt:
    def __init__(
        self, session: Session, suspects: Suspects, run: RunDirectory, listener: Listener
    ) -> None:
        self._session, self._suspects, self._run, self._listener = session, suspects, run, listener
        # For each gate, the most time that a run took beside its files.
        self._start_seconds: dict[str, float] = {}
        # For each gate whose runner may stay up, all the files that it may be asked for.
        self._standing: dict[str, list[Suspect]] = {}
        self._warm: dict[tuple[str, int], Warm] = {}

    def go(self, work: Sequence[tuple[Fault, FaultEntry, list[Suspect]]]) -> None:
        session, everyone = self._session, {one for *_, suspects in work for one in suspects}
        gates = {one.gate for one in everyone}
        self._standing = {
            g: [one for one in everyone if one.gate == g] for g in gates if may_stay_up(session, g)
        }
        pieces = [partial(self._try, number, *piece) for number, piece in enumerate(work, 1)]
        try:
            in_parallel(pieces, lanes(session, gates), session.cancel)
        finally:
            for warm in self._warm.values():
                warm.close()

    def _try(
        self, number: int, fault: Fault, entry: FaultEntry, suspects: list[Suspect], lane: int
    ) -> None:
        entry.tests = len(suspects)
        if not suspects:
            entry.outcome, entry.detail = ControlOutcome.SURVIVED, "no test runs this code"
            return
        shown, clock = GateEntry(name=f"fault {number}", action=Action.RUN), time.monotonic()
        self._listener(GateStarted(shown))
        with suppress(Cancelled):
            reaction = self._reaction(fault, suspects, number, lane)
            entry.outcome, entry.detail = _OUTCOMES[reaction.status], reaction.detail
            if reaction.status is Verdict.FAIL:
                entry.caught_by = reaction.name
            elif reaction.name:
                entry.detail = f"{reaction.name}: {reaction.detail}"
        shown.status = entry.outcome.verdict if entry.outcome else None
        shown.seconds = entry.seconds = round(time.monotonic() - clock, 3)
        self._listener(GateFinished(shown))

    def _reaction(self, fault: Fault, suspects: list[Suspect], number: int, lane: int) -> Reaction:
        ordered, doubts = self._suspects.in_order(fault, suspects), []
        for gate in dict.fromkeys(one.gate for one in ordered):
            own = [one for one in ordered if one.gate == gate]
            results, doubt = self._results(fault, own, f"faults/{number}", lane)
            # A runner that stays up gives a failure only from a worker in which no other file has run.
            is_alone = len(results) == 1 or gate in self._standing
            for result in () if doubt else results:
                reaction = reaction_of_test(result, None, None)
                if reaction.status is Verdict.FAIL and (
                    self._session.policy.change.is_gating or not is_alone
                ):
                    again = [one for one in own if one.test == result.test]
                    if not self._fails(fault, again, f"faults/{number}/again", lane):
                        reaction = Reaction(result.test.file, Verdict.INCOMPLETE, NOT_REPEATED)
                if reaction.status is Verdict.FAIL:
                    self._suspects.note_catch(fault, result.test)
                    return reaction
                doubts += [reaction] if result.status is not Verdict.PASS or result.flaky else []
            doubts += [Reaction("", Verdict.INCOMPLETE, doubt)] if doubt else []
        return next(iter(doubts), Reaction("", Verdict.PASS))

    def _fails(self, fault: Fault, suspects: list[Suspect], logs: str, lane: int) -> bool:
        results, doubt = self._results(fault, suspects, logs, lane)
        return not doubt and any(
            reaction_of_test(result, None, None).status is Verdict.FAIL for result in results
        )

    def _results(self, fault: Fault, suspects: list[Suspect], logs: str, lane: int) -> _Results:
        """Run some files of one gate until one fails. Raises `Cancelled`."""
        slowest = max(one.seconds for one in suspects)
        watchdog = Watchdog(
            self._session.cancel, partial(self._allowance, suspects[0].gate, slowest)
        )
        results, doubt = self._run_warm(fault, suspects, watchdog, lane) or self._run_cold(
            fault, suspects, watchdog, logs
        )
        if self._session.cancel.is_set():
            raise Cancelled
        if watchdog.has_expired:
            doubt = f"timed out: no test file ended for {watchdog.timeout():.0f} s"
        return results, doubt

    def _allowance(self, gate: str, slowest: float) -> float:
        usual = self._start_seconds.get(gate, _FIRST_START_SECONDS) + slowest
        return self._session.policy.change.timeout or _SPARE_SECONDS + _SLOWDOWN * usual

    def _note_start(self, gate: str, clock: float, results: list[FileResult]) -> None:
        seconds = time.monotonic() - clock - sum(result.seconds for result in results)
        self._start_seconds[gate] = max(seconds, self._start_seconds.get(gate, 0.0))

    def _run_cold(
        self, fault: Fault, suspects: list[Suspect], watchdog: Watchdog, logs: str
    ) -> _Results:
        session, gate = self._session, suspects[0].gate
        tree = with_contents(session.repository.store, session.tree, {fault.path: fault.edited})
        edited = session.on(tree, Request())
        edited.cancel = watchdog
        bench, clock = (
            Bench(edited, self._run.within(logs), Cores(watchdog, serial=True)),
            time.monotonic(),
        )
        try:
            attempt = bench.attempt(gate, [one.test for one in suspects], listener=watchdog.feed)
        except Unbuilt as error:
            return [], str(error)
        results = list(attempt.results.values())
        if results and not watchdog.has_expired:
            self._note_start(gate, clock, results)
        return results, attempt.fault

    def _run_warm(
        self, fault: Fault, suspects: list[Suspect], watchdog: Watchdog, lane: int
    ) -> _Results | None:
        """None leaves the fault to a runner of its own."""
        session, gate = self._session, suspects[0].gate
        if gate not in self._standing:
            return None
        with Cores(session.cancel, serial=True).turn(session.policy.gates[gate], 1):
            clock = time.monotonic()
            if (warm := self._warm_up(gate, lane)) is None:
                return None
            results = warm.results(fault, [one.test for one in suspects], watchdog)
        if results:
            self._note_start(gate, clock, results)
        if warm.spent:
            self._warm.pop((gate, lane)).close()
        return (results or [], None) if results or watchdog.is_set() else None

    def _warm_up(self, gate: str, lane: int) -> Warm | None:
        if (gate, lane) not in self._warm:
            tests = list(dict.fromkeys(one.test for one in self._standing.get(gate, ())))
            run = self._run.within(f"faults/lane-{lane}")
            warm = self._warm[gate, lane] = Warm(self._session, gate, tests, run)
            if not warm.start(self._session.cancel.is_set):
                self._standing.pop(gate, None)
                self._warm.pop((gate, lane)).close()
        return self._warm.get((gate, lane))
