"""How the tests do without any edit. Only a test that passes there can catch an edit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from threading import Lock

from truegreen.check.turns import Turn
from truegreen.config.gates import TestGate
from truegreen.features.controls.tree_runner import GateRun, TreeRunner
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.model.verdict import Verdict


class Baseline:
    """The plans and results of gates on the unedited tree, each worked out when it is needed.

    `checked` holds the turns of the check that came before, whose results are not sought again.
    Wherever a method takes a gate with no tests, that stands for its command.
    """

    def __init__(self, runner: TreeRunner, checked: Iterable[Turn] = ()) -> None:
        self.runner = runner
        self._context = runner.context
        self._turns: dict[str, Turn] = {}
        self._files: dict[tuple[str, TestFile], FileResult] = {}
        # The verdicts of commands, and of gates that could not be planned.
        self._whole_gates: dict[str, Verdict] = {}
        # For each set of files that has run apart from the rest, the doubt that this raised.
        self._apart: dict[tuple[str, frozenset[TestFile]], str | None] = {}
        self._apart_lock = Lock()
        for turn in checked:
            self._note_turn(turn)

    def turn(self, gate: str) -> Turn:
        """The gate's plan, with what the ledger knows of it. Raises `MissingBuild`."""
        if gate not in self._turns:
            self._turns[gate] = self.runner.plan(gate)
            self._note_turn(self._turns[gate])
        return self._turns[gate]

    def tests_of(self, gate: str) -> list[TestFile]:
        """All of a gate's files. It has none if it cannot run. Raises `MissingBuild`."""
        return [decision.test for decision in self.turn(gate).plan.tests]

    def has_result(self, gate: str, test: TestFile) -> bool:
        """Whether a file of a planned gate has run on this tree, or has a pass that holds."""
        return (gate, test) in self._files

    def run_unseen(self, wanted: Mapping[str, Sequence[TestFile]]) -> None:
        """Run those of each gate's files that have no result yet.

        A test that a base vouches for may still fail on this machine.
        """
        for gate, tests in wanted.items():
            if self.turn(gate).plan.blockers:
                continue
            if not tests:
                self._run_command(gate)
            elif unseen := [test for test in tests if not self.has_result(gate, test)]:
                self._run_files(gate, unseen)

    def doubt(self, gate: str, tests: Iterable[TestFile]) -> str | None:
        """Why a failure of these would prove nothing. What has not run yet raises no doubt."""
        if blockers := self.turn(gate).plan.blockers:
            return f"the gate {gate} cannot run: {blockers[-1].message}"
        if self._whole_gates.get(gate, Verdict.PASS) is not Verdict.PASS:
            return f"the gate {gate} does not pass without the edit"
        for test in tests:
            if doubt := self._doubt_about_file(gate, test):
                return doubt
        return None

    def doubt_apart(self, gate: str, tests: Sequence[TestFile]) -> str | None:
        """Why a run of just these files fails whatever is edited.

        It may have to run them. Any thread may ask.
        """
        key = (gate, frozenset(tests))
        with self._apart_lock:
            if key not in self._apart and self._may_depend_on_others(gate, tests):
                self._apart[key] = _doubt_from_run_apart(tests, self.runner.run(gate, tests))
            return self._apart.get(key)

    def seconds(self, gate: str, tests: Iterable[TestFile]) -> float | None:
        """How long these files take, if that is known for all."""
        history = self._context.ledger.history(gate)
        total = 0.0
        for test in tests:
            result = self._files.get((gate, test))
            if result and result.seconds:
                total += result.seconds
            elif test in history:
                total += history[test].seconds
            else:
                return None
        return total

    def _note_turn(self, turn: Turn) -> None:
        """What is known first stands."""
        gate = turn.gate.name
        decisions = turn.final_plan.tests
        if turn.status and not decisions:
            self._whole_gates.setdefault(gate, turn.status)
        if turn.result:
            for test, result in turn.result.files.items():
                self._files.setdefault((gate, test), result)
        for decision in decisions:
            if decision.action is Action.REUSE:
                reused = FileResult(decision.test, Verdict.PASS)
                self._files.setdefault((gate, decision.test), reused)

    def _run_command(self, gate: str) -> None:
        if gate in self._whole_gates:
            return
        if status := self.runner.run(gate, ()).status:
            self._whole_gates[gate] = status

    def _run_files(self, gate: str, tests: Sequence[TestFile]) -> None:
        run = self.runner.run(gate, tests)
        for test in tests:
            if run.problem:
                self._files[gate, test] = FileResult(test, Verdict.INCOMPLETE, problem=run.problem)
            elif test in run.files:
                self._files[gate, test] = run.files[test]
        if run.status is Verdict.PASS:
            self._apart[gate, frozenset(tests)] = None

    def _doubt_about_file(self, gate: str, test: TestFile) -> str | None:
        if test.file in self._context.policy.select.quarantine:
            return f"{test.file} is quarantined"
        result = self._files.get((gate, test))
        if result is None:
            return None
        if result.status is Verdict.PASS and not result.flaky:
            return None
        doubt = f"{test.file} does not pass cleanly without the edit"
        if result.problem:
            return f"{doubt} ({result.problem})"
        if result.failures and result.failures[0].title:
            return f"{doubt} ({result.failures[0].title})"
        return doubt

    def _may_depend_on_others(self, gate: str, tests: Collection[TestFile]) -> bool:
        """Whether another file of the gate may leave something behind that these need."""
        others = set(self.tests_of(gate)).difference(tests)
        if not others:
            return False
        turn = self.turn(gate)
        config = turn.gate.config
        if isinstance(config, TestGate) and config.runner.files_interact:
            return True
        assert turn.files
        passes = turn.files.stored.latest
        if not others <= passes.keys():
            return True
        return any(_may_leave_something(passes[test].usage) for test in others)


def _may_leave_something(usage: Usage | None) -> bool:
    if usage is None or usage.opaque:
        return True
    return bool(usage.written or usage.leaves)


def _doubt_from_run_apart(tests: Sequence[TestFile], run: GateRun) -> str | None:
    for test in tests:
        result = run.files.get(test)
        if result is None or result.status is not Verdict.PASS:
            return (
                f"{test.file} does not pass without the edit"
                " when it runs apart from the other tests"
            )
    return None
