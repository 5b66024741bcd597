"""Asks each of a control's catchers what it makes of the edited tree."""

from collections.abc import Mapping
from pathlib import Path

from truegreen.config.gates import TestGate
from truegreen.execute.logs import tail
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.declared.control import ResolvedControl
from truegreen.features.controls.declared.soundness import Soundness
from truegreen.features.controls.declared.targets import GateTarget, RuleTarget, Target
from truegreen.features.controls.effects import new_words
from truegreen.features.controls.other_features import OtherFeatures
from truegreen.features.controls.reactions import (
    NOT_REPEATED,
    accepting,
    in_doubt,
    reaction_of_command,
    reaction_of_group,
    reaction_of_rule,
    reaction_of_script,
    reaction_of_test,
)
from truegreen.features.controls.tree_runner import GateRun, MissingBuild, TreeRunner
from truegreen.model.controls import Reaction
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.syntax.dialects import Dialect, dialect_of

_LOG_LINES = 400

_ByFile = dict[TestFile, Reaction]


class Catchers:
    """The catchers of one control. Each gate runs once on the tree of `edited`, for all of them.

    `timeouts` has one for each gate, in place of its own.
    """

    def __init__(
        self,
        control: ResolvedControl,
        baseline: Baseline,
        edited: TreeRunner,
        soundness: Soundness,
        timeouts: Mapping[str, float],
        features: OtherFeatures,
    ) -> None:
        self._control = control
        self._baseline = baseline
        self._edited = edited
        self._soundness = soundness
        self._timeouts = timeouts
        self._judge_rule = features.judge_rule
        self._gates = edited.context.policy.gates
        self._says = control.config.says
        self._new_words = new_words(control.originals, control.edited)
        self._runs: dict[str, GateRun] = {}
        self._repeats: dict[tuple[str, TestFile], GateRun] = {}
        # For each target that did as the control expects, the results that show it.
        self.evidence: dict[GateTarget, list[FileResult]] = {}

    def reactions(self) -> list[Reaction]:
        """One for each entry of `caught_by`. Raises `Cancelled`."""
        reactions = []
        for catcher in self._control.config.catchers:
            own = []
            for target in self._control.targets_of(catcher):
                own.extend(self._ask(target))
            reactions.append(reaction_of_group(catcher.written, own))
        return reactions

    def first_log(self) -> Path | None:
        """The log of the first gate that ran."""
        return next((run.log for run in self._runs.values()), None)

    def _ask(self, target: Target) -> list[Reaction]:
        if isinstance(target, RuleTarget):
            return [self._ask_rule(target)]
        try:
            run = self._run_of(target.gate)
        except MissingBuild as error:
            if error.cause is None:
                raise Cancelled from error
            return [in_doubt(target.catcher.written, str(error))]
        if target.tests:
            return self._ask_files(target, run)
        return [self._ask_command(target, run)]

    def _ask_rule(self, target: RuleTarget) -> Reaction:
        rule = target.catcher.name
        before = self._judge_rule(self._baseline.runner.context.tree, rule)
        after = self._judge_rule(self._edited.context.tree, rule)
        return self._soundness.checked(reaction_of_rule(before, after, self._says), target)

    def _ask_command(self, target: GateTarget, run: GateRun) -> Reaction:
        reaction = self._reaction_of_command(target.catcher.written, run)
        reaction = self._soundness.checked(reaction, target)
        if self._is_expected(reaction):
            self.evidence[target] = []
        return reaction

    def _ask_files(self, target: GateTarget, run: GateRun) -> list[Reaction]:
        if run.problem:
            return [_run_went_wrong(target.catcher.written, run.problem)]
        reactions = {}
        for test, reaction in self._reactions_that_count(target, run).items():
            reactions[test] = self._soundness.checked(reaction, target, run.files.get(test))
        if self._control.must_be_caught:
            reactions = self._with_one_failure_confirmed(target, reactions)
        self.evidence[target] = [
            run.files[test] for test, reaction in reactions.items() if self._is_expected(reaction)
        ]
        have_passed = all(reaction.status is Verdict.PASS for reaction in reactions.values())
        if have_passed and not self._may_have_met_the_edit(target, run):
            return [self._never_met_the_edit(target)]
        return list(reactions.values())

    def _run_of(self, gate: str) -> GateRun:
        if gate not in self._runs:
            tests = self._control.tests_by_gate[gate]
            run = self._edited.run(gate, tests, records="all", timeout=self._timeouts[gate])
            self._runs[gate] = self._unless_cancelled(run)
        return self._runs[gate]

    def _repeat_of(self, gate: str, test: TestFile) -> GateRun:
        if (gate, test) not in self._repeats:
            runner = self._edited.logging_in("again")
            run = runner.run(gate, [test], timeout=self._timeouts[gate])
            self._repeats[gate, test] = self._unless_cancelled(run)
        return self._repeats[gate, test]

    def _unless_cancelled(self, run: GateRun) -> GateRun:
        if run.status is None or self._edited.executor.cancel.is_set():
            raise Cancelled
        return run

    def _is_expected(self, reaction: Reaction) -> bool:
        if self._control.must_be_caught:
            return reaction.status is Verdict.FAIL
        return reaction.status is Verdict.PASS

    def _reaction_of_command(self, name: str, run: GateRun) -> Reaction:
        if run.status is Verdict.PASS:
            return accepting(name)
        ending = _ending(run)
        if run.status is Verdict.INCOMPLETE:
            return _run_went_wrong(name, ending)
        report = f"{ending}\n{tail(run.log, _LOG_LINES)}"
        return reaction_of_command(name, report, self._says, self._control.edited, self._new_words)

    def _reactions_that_count(self, target: GateTarget, run: GateRun) -> _ByFile:
        """Among several files, one that lacks the title or is wholly skipped has no say."""
        every = {test: self._reaction_of_file(target, run, test) for test in target.tests}
        counting = {}
        for test, reaction in every.items():
            is_idle = reaction.status is Verdict.INCOMPLETE and _passed_cleanly(run, test)
            if not is_idle:
                counting[test] = reaction
        return counting or every

    def _reaction_of_file(self, target: GateTarget, run: GateRun, test: TestFile) -> Reaction:
        result = run.files.get(test)
        if result is None:
            return in_doubt(target.catcher.written, "it reported no result")
        if isinstance(self._gates[target.gate], TestGate) or not result.failures:
            return reaction_of_test(result, target.catcher.title, self._says, self._new_words)
        report = result.failures[0].message
        return reaction_of_script(test.file, report, self._says, self._new_words)

    def _with_one_failure_confirmed(self, target: GateTarget, reactions: _ByFile) -> _ByFile:
        """One file's failure is enough, once it is shown to be no accident.

        The failures before that one are put in doubt, and those after it are dropped.
        """
        failed = [test for test, reaction in reactions.items() if reaction.status is Verdict.FAIL]
        kept = {test: reaction for test, reaction in reactions.items() if test not in failed}
        for test in failed:
            doubt = self._doubt_about_failure(target, test)
            if doubt is None:
                kept[test] = reactions[test]
                break
            kept[test] = in_doubt(test.file, doubt)
        return kept

    def _doubt_about_failure(self, target: GateTarget, test: TestFile) -> str | None:
        """Run on its own, the file must fail again with the edit, and pass without it."""
        again = self._reaction_of_file(target, self._repeat_of(target.gate, test), test)
        if again.status is not Verdict.FAIL:
            return NOT_REPEATED
        return self._baseline.doubt_apart(target.gate, [test])

    def _may_have_met_the_edit(self, target: GateTarget, run: GateRun) -> bool:
        """Records show only which code was used. They do not show what went into a build."""
        edited = self._control.edited.keys()
        if self._gates[target.gate].needs:
            return True
        if any(dialect_of(path) in (None, Dialect.STYLE) for path in edited):
            return True
        for test in run.files.keys() & target.tests:
            usage = run.files[test].usage
            if usage is None or usage.opaque:
                return True
            if edited & {*usage.modules, *usage.read}:
                return True
        return False

    def _never_met_the_edit(self, target: GateTarget) -> Reaction:
        """Such tests have let the edit survive, but have not accepted it."""
        detail = f"it passed, and never loaded {next(iter(self._control.edited))}"
        if self._control.must_be_caught:
            return Reaction(target.catcher.written, Verdict.PASS, detail)
        return in_doubt(target.catcher.written, detail)


def _passed_cleanly(run: GateRun, test: TestFile) -> bool:
    result = run.files.get(test)
    return result is not None and result.status is Verdict.PASS and not result.flaky


def _ending(run: GateRun) -> str:
    """How a command that did not pass came to its end."""
    for diagnostic in run.diagnostics:
        if diagnostic.id in ("exit-status", "signal"):
            return diagnostic.message
    return run.problem or ""


def _run_went_wrong(name: str, problem: str) -> Reaction:
    if problem.startswith(("timed", "exited", "was ")):
        return in_doubt(name, f"the run {problem}")
    return in_doubt(name, f"the run went wrong: {problem}")
