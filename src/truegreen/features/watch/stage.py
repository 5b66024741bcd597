"""Lets a check give way to a newer one, gate by gate."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from msgspec import structs

from truegreen.check.stage import Stage
from truegreen.check.turns import Turn, Turns
from truegreen.context.gate import ResolvedGate
from truegreen.execute.cancel import Cancel
from truegreen.execute.job import GateJob
from truegreen.execute.logs import tail
from truegreen.execute.rundir import RunDirectory
from truegreen.execute.running import Executor
from truegreen.model.events import Event, FileFinished
from truegreen.model.gate import Round
from truegreen.model.outcome import Cancelled
from truegreen.model.suite import TestFile
from truegreen.report.run import file_failure_lines
from truegreen.report.text import indented, quoted
from truegreen.state.codec import digest
from truegreen.state.locks import wait_for_lock

_LOG_LINES = 20

# Says of a gate, and of its files that have yet to end, whether that work is of no more use.
IsOutdated = Callable[[ResolvedGate, list[TestFile]], bool]


class _GateAtWork:
    """One gate, from the start of its turn to the end."""

    def __init__(self, gate: ResolvedGate, cancel: Cancel) -> None:
        self.gate = gate
        self.cancel = cancel
        self.is_running = False
        self.unfinished: set[TestFile] = set()


class GivingWay(Stage):
    """A gate is at work in one of a watch's checks at a time, so that none repeats another."""

    def __init__(self, locks: Path, show: Callable[[list[str]], None]) -> None:
        self._locks = locks
        self._show = show
        self._lock = Lock()
        self._at_work: dict[str, _GateAtWork] = {}
        self._is_superseded = False
        # Stops the parts that follow the gates, once it is their turn.
        self._after_gates = Cancel()
        # The ignored paths that the gates were lent.
        self.lent: set[str] = set()

    def give_way(self, is_outdated: IsOutdated) -> None:
        """Stop every gate, but for those that are running and whose work is still of use."""
        with self._lock:
            self._is_superseded = True
            self._after_gates.after_failure()
            at_work = list(self._at_work.values())
        for one in at_work:
            if not one.is_running or is_outdated(one.gate, list(one.unfinished.copy())):
                one.cancel.after_failure()

    def take(self, event: Event) -> None:
        """Keep up with the files that end, and show at once why one has failed."""
        if not isinstance(event, FileFinished) or event.gate not in self._at_work:
            return
        self._at_work[event.gate].unfinished.discard(TestFile(event.file, event.project))
        if event.failures:
            self._show(file_failure_lines(event.file, event.failures))

    @contextmanager
    def around_turn(self, gate: ResolvedGate, executor: Executor) -> Iterator[Executor]:
        """Wait for the same gate of an older check, whose passes this one may then reuse."""
        cancel = executor.cancel.part()
        with self._lock:
            if self._is_superseded:
                raise Cancelled
            self._at_work[gate.name] = _GateAtWork(gate, cancel)
        self.lent.update(gate.toolset.dependencies.paths)
        try:
            with wait_for_lock(self._locks / digest(gate.name), cancel):
                yield structs.replace(executor, cancel=cancel)
        finally:
            with self._lock:
                del self._at_work[gate.name]

    @contextmanager
    def around_round(self, job: GateJob, this_round: Round) -> Iterator[GateJob]:
        """Note what the gate is running."""
        at_work = self._at_work[job.workspace.gate.name]
        at_work.unfinished = {decision.test for decision in this_round.tests}
        at_work.is_running = True
        yield job

    def after_turn(self, turn: Turn, run: RunDirectory) -> None:
        """Show at once why a command has failed, though other gates are still running."""
        if turn.blocks and turn.log and turn.files is None:
            printed = tail(run.path / turn.log, _LOG_LINES)
            self._show([f"x {turn.gate.name}", *indented(quoted(printed, _LOG_LINES))])

    def after_gates(self, turns: Turns, executor: Executor) -> None:
        """What follows the gates, such as controls, gives way to any newer check."""
        with self._lock:
            self._after_gates = executor.cancel
            if self._is_superseded:
                executor.cancel.after_failure()
