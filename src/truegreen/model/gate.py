"""One gate's plan, which says what runs and on whose word the rest does not, and its result."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, structs

from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action, Reason
from truegreen.model.suite import TestFile
from truegreen.model.trace import LintTrace, RoundTrace, Trace
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.model.verdict import Diagnostic, Verdict


class Basis(StrEnum):
    """What a decision rests on. `plan.trust` says what may be stored on each basis."""

    # It runs here, or this machine's ledger shows that it need not.
    OBSERVED = "observed"
    # No change reaches it since a commit that the user says is green.
    NAMED_BASE = "named-base"
    # It is left to a full run.
    LATER_STAGE = "later-stage"
    # A plan from another machine leaves it out.
    SAVED_PLAN = "saved-plan"
    # Another shard answers for it.
    OTHER_SHARD = "other-shard"
    # The user asked for only a part of the check.
    FILTER = "filter"


class Decision(Struct, frozen=True, kw_only=True):
    """Whether a command or a test file runs. The reasons are only for display."""

    action: Action
    reasons: tuple[Reason, ...]
    basis: Basis
    # Its pass is never reused here, or something outside the tree has changed for it.
    # So no other machine's word can spare it from running.
    is_required: bool = False
    # Another shard owns it. This one has it only because its own work needs it.
    is_guest: bool = False

    @property
    def runs(self) -> bool:
        """Whether it is to be run, as opposed to reused or skipped."""
        return self.action is Action.RUN


class ReusedCases(Struct, frozen=True, kw_only=True):
    """The cases that a file leaves out when it runs."""

    # By name, whether each passed or was skipped.
    passed: Mapping[str, bool]
    # How many other cases the file had then, and how long it took with all of them.
    others: int
    seconds: float
    # They are reused only if some test is seen to load these changed modules.
    awaits: frozenset[ModuleLoad] = frozenset()


class TestDecision(Decision, frozen=True, kw_only=True):
    """The decision on one test file."""

    test: TestFile
    # The cases that passed and that were skipped in the pass that it reuses.
    passed: int = 0
    skipped: int = 0
    # Why its failure does not block, if the config says so.
    quarantined: str | None = None
    # It is reused only if some test is seen to load these changed modules.
    awaits: frozenset[ModuleLoad] = frozenset()
    # It is known to leave something behind that other test files can meet.
    affects_others: bool = False
    # Set if only some of its cases run.
    reused_cases: ReusedCases | None = None

    def run_instead(self, reason: Reason) -> "TestDecision":
        """The decision to run this file, whatever was decided before."""
        return structs.replace(
            self,
            action=Action.RUN,
            reasons=(reason,),
            basis=Basis.OBSERVED,
            passed=0,
            skipped=0,
            awaits=frozenset(),
            reused_cases=None,
        )


class GatePlan(Struct, frozen=True, kw_only=True):
    """All the decisions of one gate. It has a `command`, or `tests`, or else `blockers`."""

    command: Decision | None = None
    tests: tuple[TestDecision, ...] = ()
    # Why the gate cannot be judged on this machine.
    blockers: tuple[Diagnostic, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    # The commit that the tests were chosen against, if that took one.
    base: str | None = None
    # The name of the outputs that come with the command's earlier pass.
    outputs: str | None = None
    # The check has `--only`. That counts even for a gate whose files all match.
    is_filtered: bool = False
    # Only a run of all its files together can judge it, so no shards may divide them.
    is_indivisible: bool = False
    # The changed modules that a saved plan expects its running files to load. It saves choosing a
    # witness for them, and the run is held to it afterwards.
    promised_modules: frozenset[str] = frozenset()

    @property
    def action(self) -> Action:
        """The gate runs if any part does. A blocked gate counts as one that should have run."""
        if self.command:
            return self.command.action
        actions = {decision.action for decision in self.tests}
        if self.blockers or Action.RUN in actions:
            return Action.RUN
        if Action.REUSE in actions:
            return Action.REUSE
        return Action.SKIP

    @property
    def has_work(self) -> bool:
        """Whether something must be run, and can be."""
        return self.action is Action.RUN and not self.blockers

    @property
    def bases(self) -> set[Basis]:
        """All that the gate's verdict will rest on."""
        bases = {decision.basis for decision in self.tests}
        if self.command:
            bases.add(self.command.basis)
        if self.is_filtered:
            bases.add(Basis.FILTER)
        return bases

    @property
    def running(self) -> list[TestDecision]:
        """The decisions on the files that run."""
        return [decision for decision in self.tests if decision.runs]

    def blocked_by(self, problem: Diagnostic) -> "GatePlan":
        """The plan of a gate that turns out not to be able to run. Its decisions are dropped."""
        blockers = (*self.blockers, problem)
        return GatePlan(blockers=blockers, warnings=self.warnings, is_filtered=self.is_filtered)

    def with_tests(self, changed: Iterable[TestDecision]) -> "GatePlan":
        """The plan with these decisions in place of the earlier ones on the same files."""
        by_test = {decision.test: decision for decision in changed}
        if not by_test:
            return self
        tests = tuple(by_test.get(decision.test, decision) for decision in self.tests)
        return structs.replace(self, tests=tests)

    def also_running(self, reasons: Mapping[TestFile, Reason]) -> "GatePlan":
        """The plan in which these files run too, each for the given reason."""
        if not reasons:
            return self
        return self.with_tests(
            decision.run_instead(reasons[decision.test])
            for decision in self.tests
            if decision.test in reasons
        )


class Round(Struct, frozen=True):
    """One start of a gate's runner: the whole plan as it then stands, and the files to run now."""

    plan: GatePlan
    # There are none for a command.
    tests: tuple[TestDecision, ...]


def first_round(plan: GatePlan) -> Round:
    """The round that runs all that the plan has chosen."""
    return Round(plan, tuple(plan.running))


def further_round(plan: GatePlan, reasons: Mapping[TestFile, Reason]) -> Round | None:
    """A round of these files, if there are any. They run whole, each for its first reason."""
    if not reasons:
        return None
    have_run = {decision.test for decision in plan.running}
    newcomers = {test: reason for test, reason in reasons.items() if test not in have_run}
    again = [decision for decision in plan.running if decision.test in reasons]
    whole = [structs.replace(decision, reused_cases=None) for decision in again]
    wider = plan.with_tests(whole).also_running(newcomers)
    return Round(wider, tuple(decision for decision in wider.tests if decision.test in reasons))


class GateResult(Struct, frozen=True, kw_only=True):
    """What came of running a gate, over all of its rounds so far."""

    # None if the check was cancelled before the gate had a verdict.
    status: Verdict | None = None
    # The latest result of each file that has one.
    files: Mapping[TestFile, FileResult] = {}
    # For each file that was watched, whether it left something that other files can meet.
    affects_others: Mapping[TestFile, bool] = {}
    diagnostics: tuple[Diagnostic, ...] = ()
    # Something is wrong that is no one file's doing.
    has_own_fault: bool = False
    # The name under which the files that it built are kept.
    outputs: str | None = None
    seconds: float = 0.0
    rounds: int = 0
    # The check was cancelled at some time before the gate ended, whether or not that stopped it.
    was_cancelled: bool = False
    # What its children printed.
    log: Path | None = None
    # What was opened in its latest round, if that is known.
    trace: RoundTrace | None = None
    # The same for a linter.
    lint_trace: LintTrace | None = None
    # All that was opened by a round which has shown an assumed list of files to be right.
    listing_trace: Trace | None = None

    def status_of(self, test: TestFile) -> Verdict | None:
        """One file's verdict. None if it has no result."""
        result = self.files.get(test)
        if result is None:
            return None
        return result.status

    @property
    def clean_passes(self) -> list[FileResult]:
        """The results of the files that passed as a whole, and without a retry."""
        passed = (result for result in self.files.values() if result.status is Verdict.PASS)
        return [result for result in passed if not result.flaky and not result.is_part]

    @property
    def parts(self) -> list[TestFile]:
        """The files that passed without some cases, for which they cannot vouch."""
        passed = (result for result in self.files.values() if result.status is Verdict.PASS)
        return [result.test for result in passed if result.is_part]

    @property
    def usages(self) -> dict[TestFile, Usage]:
        """What each file that passed was seen to use."""
        usages = {}
        for test, result in self.files.items():
            if result.usage and result.status is Verdict.PASS:
                usages[test] = result.usage
        return usages

    def before_round(self, next_round: Round) -> "GateResult":
        """The result as a round begins: no verdict, and nothing of the files that run again."""
        again = {decision.test for decision in next_round.tests}
        files = {test: result for test, result in self.files.items() if test not in again}
        return structs.replace(self, status=None, files=files, trace=None, rounds=self.rounds + 1)

    def with_notes(self, notes: Iterable[Diagnostic]) -> "GateResult":
        """The result with those of these warnings that it does not have yet."""
        new = [note for note in notes if note not in self.diagnostics]
        return structs.replace(self, diagnostics=(*self.diagnostics, *new))

    def with_usages(self, usages: Mapping[TestFile, Usage]) -> "GateResult":
        """The result with these usages in place of those that the files had."""
        files = dict(self.files)
        for test, usage in usages.items():
            files[test] = structs.replace(files[test], usage=usage)
        return structs.replace(self, files=files)
