"""Tries faults, several at once, each until a test fails."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct, structs

from truegreen.check.pipeline import Pipeline
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext
from truegreen.execute.cores import Cores
from truegreen.execute.running import Executor
from truegreen.features.controls.change.candidates import Candidate, by_gate, tests_by_gate
from truegreen.features.controls.change.faults import Fault
from truegreen.features.controls.change.ranking import Ranking
from truegreen.features.controls.change.warm import WarmRunners
from truegreen.features.controls.change.watchdog import Watchdog
from truegreen.features.controls.limits import lane_count
from truegreen.features.controls.reactions import NOT_REPEATED, in_doubt, reaction_of_test
from truegreen.features.controls.tree_runner import MissingBuild, TreeRunner, with_logs_in
from truegreen.git.edits import with_contents
from truegreen.model.controls import ControlOutcome, Reaction
from truegreen.model.events import GateFinished, GateStarted
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.state.parallel import map_parallel

# What a runner is taken to need for starting, until it has been seen to.
_FIRST_START_SECONDS = 10.0
_SLOWDOWN = 4
_SPARE_SECONDS = 2


class FaultJob(Struct, frozen=True):
    """A fault, with the tests that pass without it and may catch it. Faults count from 1."""

    number: int
    fault: Fault
    candidates: Sequence[Candidate]


class FaultResult(Struct, frozen=True):
    """What came of one fault."""

    outcome: ControlOutcome
    detail: str = ""
    # For a caught one: the case that failed, as `caught_by` would name it, and its file.
    caught_by: str | None = None
    file: str | None = None
    seconds: float = 0.0


class _Attempt(Struct, frozen=True, kw_only=True):
    """Some files of one gate, which are to run with a fault until one fails."""

    fault: Fault
    gate: str
    candidates: Sequence[Candidate]
    # The folder for its logs, and the lane whose warm runner it may use.
    logs: str
    lane: int

    @property
    def tests(self) -> list[TestFile]:
        return [candidate.test for candidate in self.candidates]


class _Ran(Struct, frozen=True):
    """The results of an attempt, and what went wrong beside them. Then they do not count."""

    results: Sequence[FileResult] = ()
    problem: str | None = None
    # A warm runner gives a failure only from a worker in which no other file has run.
    is_warm: bool = False


class FaultRunner:
    """Runs each job's candidates with its fault: in a warm runner if it can, or on a new tree."""

    def __init__(
        self, context: TreeContext, executor: Executor, ranking: Ranking, jobs: Sequence[FaultJob]
    ) -> None:
        self._context = context
        self._executor = executor
        self._ranking = ranking
        self._jobs = jobs
        self._tests = tests_by_gate(all_candidates(jobs))
        self._warm = WarmRunners(context, executor, self._tests)
        # For each gate, the most time that a run took beside its files.
        self._start_seconds: dict[str, float] = {}

    def run_all(self, on_end: Callable[[FaultJob, FaultResult], None]) -> None:
        """Try every fault. `on_end` is given the result of each that is not cancelled."""
        lanes = lane_count(self._context, self._tests)
        try:
            map_parallel(partial(self._take_turn, on_end), self._jobs, lanes, self._executor.cancel)
        finally:
            self._warm.close()

    def _take_turn(
        self, on_end: Callable[[FaultJob, FaultResult], None], job: FaultJob, lane: int
    ) -> None:
        if not job.candidates:
            on_end(job, FaultResult(ControlOutcome.SURVIVED, "no test runs this code"))
            return
        label = f"fault {job.number}"
        started = time.monotonic()
        self._executor.listener(GateStarted(label))
        try:
            result = self._try(job, lane)
        except Cancelled:
            self._executor.listener(GateFinished(label, None, time.monotonic() - started))
            return
        seconds = round(time.monotonic() - started, 3)
        on_end(job, structs.replace(result, seconds=seconds))
        outcome = result.outcome
        self._executor.listener(GateFinished(label, outcome.verdict, seconds, outcome))

    def _try(self, job: FaultJob, lane: int) -> FaultResult:
        """The first objection catches the fault. It survives only if nothing raised a doubt."""
        doubts = []
        ordered = self._ranking.in_order(job.fault, job.candidates)
        for gate, candidates in by_gate(ordered).items():
            logs = f"faults/{job.number}"
            attempt = _Attempt(
                fault=job.fault, gate=gate, candidates=candidates, logs=logs, lane=lane
            )
            ran = self._run(attempt)
            if ran.problem:
                doubts.append(ran.problem)
                continue
            for result in ran.results:
                reaction = self._confirmed_reaction(attempt, ran, result)
                if reaction.status is Verdict.FAIL:
                    self._ranking.note_catch(job.fault, result.test)
                    caught = ControlOutcome.CAUGHT
                    return FaultResult(caught, reaction.detail, reaction.name, result.test.file)
                if result.status is not Verdict.PASS or result.flaky:
                    doubts.append(f"{reaction.name}: {reaction.detail}")
        if doubts:
            return FaultResult(ControlOutcome.INCONCLUSIVE, doubts[0])
        return FaultResult(ControlOutcome.SURVIVED)

    def _confirmed_reaction(self, attempt: _Attempt, ran: _Ran, result: FileResult) -> Reaction:
        """A failure must come again if it decides a verdict, or if other files ran beside it."""
        reaction = reaction_of_test(result)
        if reaction.status is not Verdict.FAIL:
            return reaction
        ran_alone = len(ran.results) == 1 or ran.is_warm
        if ran_alone and not self._context.policy.change.is_gating:
            return reaction
        if self._fails_again(attempt, result.test):
            return reaction
        return in_doubt(result.test.file, NOT_REPEATED)

    def _fails_again(self, attempt: _Attempt, test: TestFile) -> bool:
        alone = [candidate for candidate in attempt.candidates if candidate.test == test]
        ran = self._run(structs.replace(attempt, candidates=alone, logs=f"{attempt.logs}/again"))
        if ran.problem:
            return False
        return any(reaction_of_test(result).status is Verdict.FAIL for result in ran.results)

    def _run(self, attempt: _Attempt) -> _Ran:
        """Raises `Cancelled`."""
        watchdog = Watchdog(self._executor.cancel, partial(self._timeout, attempt))
        ran = self._run_warm(attempt, watchdog)
        if ran is None:
            ran = self._run_cold(attempt, watchdog)
        if self._executor.cancel.is_set():
            raise Cancelled
        if watchdog.has_expired:
            return _Ran(problem=f"timed out: no test file ended for {watchdog.timeout():.0f} s")
        return ran

    def _run_warm(self, attempt: _Attempt, watchdog: Watchdog) -> _Ran | None:
        """None leaves the attempt to a runner of its own."""
        gate = attempt.gate
        if not self._warm.serves(gate):
            return None
        with Cores(serial=True).turn(self._context.policy.gates[gate], 1, self._executor.cancel):
            started = time.monotonic()
            runner = self._warm.runner_for(gate, attempt.lane)
            if runner is None:
                return None
            results = runner.try_fault(attempt.fault, attempt.tests, watchdog)
        if results:
            self._note_start(gate, started, results)
        if runner.is_spent:
            self._warm.discard(gate, attempt.lane)
        if results:
            return _Ran(results, is_warm=True)
        if watchdog.is_set():
            return _Ran()
        return None

    def _run_cold(self, attempt: _Attempt, watchdog: Watchdog) -> _Ran:
        context = self._context
        fault = attempt.fault
        tree = with_contents(context.repository.store, context.tree, {fault.path: fault.edited})
        executor = with_logs_in(self._executor, attempt.logs)
        # The lanes share the cores already, so each fault gets one worker.
        executor = structs.replace(executor, cancel=watchdog, cores=Cores(serial=True))
        runner = TreeRunner(context.for_tree(tree, Request()), Pipeline(executor))
        started = time.monotonic()
        try:
            run = runner.run(attempt.gate, attempt.tests, listener=watchdog.feed)
        except MissingBuild as error:
            return _Ran(problem=str(error))
        results = list(run.files.values())
        if results and not watchdog.has_expired:
            self._note_start(attempt.gate, started, results)
        return _Ran(results, run.problem)

    def _timeout(self, attempt: _Attempt) -> float:
        """How long an attempt may go without any file ending."""
        if timeout := self._context.policy.change.timeout:
            return timeout
        start = self._start_seconds.get(attempt.gate, _FIRST_START_SECONDS)
        slowest = max(candidate.seconds for candidate in attempt.candidates)
        return _SPARE_SECONDS + _SLOWDOWN * (start + slowest)

    def _note_start(self, gate: str, started: float, results: Sequence[FileResult]) -> None:
        seconds = time.monotonic() - started - sum(result.seconds for result in results)
        self._start_seconds[gate] = max(seconds, self._start_seconds.get(gate, 0.0))


def all_candidates(jobs: Sequence[FaultJob]) -> list[Candidate]:
    """The candidates of all of these jobs, in order and each once."""
    candidates: dict[Candidate, None] = {}
    for job in jobs:
        candidates.update(dict.fromkeys(job.candidates))
    return list(candidates)
