"""Works out what a gate's plan and result add to the ledger, and what they take out of it.

Nothing here writes. `plan.trust` says how much may be stored, and `check.storing` stores it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Protocol

from msgspec import Struct, structs

from truegreen.ledger.passes import CommandPass, FilePass, GatePass, LastRun, Settled
from truegreen.model.gate import Basis, GatePlan, GateResult, TestDecision
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Action
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.plan.trust import Storable, may_store


class Losses(Struct, frozen=True, kw_only=True):
    """What a run has disproved, and its history. These hold on any basis, and only add work."""

    # The whole gate did not pass. This newer evidence outranks an older pass.
    gate_pass: bool = False
    # The trees of a command's passes that held on this tree, and were wrong.
    command_passes: tuple[str, ...] = ()
    # These files did not pass cleanly, so they lose their passes on this tree.
    doubted: frozenset[TestFile] = frozenset()
    # A pass of each of these held on this tree and was wrong, so they lose all their passes.
    disproved: frozenset[TestFile] = frozenset()
    # These failed under `--all` where a usual check would have let them through.
    distrusted: tuple[TestFile, ...] = ()
    # How long things took, and what failed.
    file_runs: Mapping[TestFile, LastRun] = {}
    command_run: LastRun | None = None


class Gains(Struct, frozen=True, kw_only=True):
    """What a gate has proved. Each of these lets a later check leave something out."""

    file_passes: tuple[FilePass, ...] = ()
    # The passes that were reused, and so are kept longest.
    renewed: tuple[FilePass, ...] = ()
    # The files that are known to pass on this tree.
    summary: Settled | None = None
    # The same, even for a plan of which no summary may be stored. A shard hands it on.
    partial_summary: Settled | None = None
    gate_pass: GatePass | None = None
    # A command's pass with its trace: a new one, or the one that was reused.
    command_pass: CommandPass | None = None


class LedgerUpdate(Struct, frozen=True):
    """All that one gate's turn changes in the ledger."""

    losses: Losses
    gains: Gains


class PassFacts(Protocol):
    """What is asked about a gate's passes once it has run."""

    @property
    def holding(self) -> Mapping[TestFile, FilePass]:
        """The passes that were found to hold, beyond the summary."""

    @property
    def latest(self) -> Mapping[TestFile, FilePass]:
        """Each file's latest pass from before this run."""

    @property
    def summary(self) -> Settled | None:
        """This tree's summary from before this run."""

    @property
    def has_searched(self) -> bool:
        """Whether the plan took more than that summary."""

    def would_be_reused(self) -> Collection[TestFile]:
        """The files with a pass that holds, even if this check did not look for one."""

    def missed_failures(self, plan: GatePlan, result: GateResult) -> list[TestFile]:
        """The files that failed in this run, and that only `--all` made it run."""


def command_losses(result: GateResult, holding: Callable[[], Iterable[CommandPass]]) -> Losses:
    """What the run of a command has disproved. One that was cancelled says nothing.

    `holding` gives the passes of other trees by which the command would have been left out.
    """
    if result.status is None:
        return Losses()
    if result.status is Verdict.PASS:
        return Losses(command_run=LastRun(False, result.seconds))
    return Losses(
        gate_pass=True,
        command_passes=tuple(found.tree for found in holding()),
        command_run=LastRun(True, result.seconds),
    )


def command_gains(plan: GatePlan, result: GateResult, tree: str, *, reuses: bool) -> Gains:
    """What the run of a command on `tree` has proved."""
    if result.status is not Verdict.PASS or _storable(plan, reuses) is not Storable.WHOLE_PASS:
        return Gains()
    traced = None
    if result.trace:
        traced = CommandPass(tree, result.trace.whole, result.outputs)
    return Gains(gate_pass=GatePass(result.outputs), command_pass=traced)


def reused_command_gains(plan: GatePlan, reused: CommandPass | None) -> Gains:
    """What is proved of a command that did not run, if it `reused` the pass of another tree."""
    if reused is None or plan.action is not Action.REUSE:
        return Gains()
    if _storable(plan, reuses=True) is not Storable.WHOLE_PASS:
        return Gains()
    return Gains(gate_pass=GatePass(reused.outputs), command_pass=reused)


def files_losses(plan: GatePlan, result: GateResult, facts: PassFacts) -> Losses:
    """What a run of some of a gate's files has disproved."""
    if result.has_own_fault:
        doubted = frozenset(decision.test for decision in plan.running)
    else:
        doubted = frozenset(result.files) - {passed.test for passed in result.clean_passes}
        doubted -= {test for test in result.parts if not result.files[test].flaky}
    file_runs = {}
    for decision in plan.running:
        if ran := result.files.get(decision.test):
            affects_others = result.affects_others.get(decision.test, decision.affects_others)
            seconds = round(whole_seconds(decision, ran), 3)
            file_runs[decision.test] = LastRun(decision.test in doubted, seconds, affects_others)
    losses = Losses(
        gate_pass=result.status in (Verdict.FAIL, Verdict.INCOMPLETE),
        doubted=doubted,
        file_runs=file_runs,
    )
    if not doubted:
        return losses
    return structs.replace(
        losses,
        disproved=doubted.intersection(facts.would_be_reused()),
        distrusted=tuple(facts.missed_failures(plan, result)),
    )


def whole_seconds(decision: TestDecision, ran: FileResult) -> float:
    """How long a file would have taken with all of its cases."""
    if decision.reused_cases:
        return max(ran.seconds, decision.reused_cases.seconds)
    return ran.seconds


def files_gains(
    plan: GatePlan,
    result: GateResult | None,
    facts: PassFacts,
    earn: Callable[[GateResult], list[FilePass]],
    *,
    reuses: bool,
) -> Gains:
    """What a gate that has files has proved. `result` is None if none of them had to run.

    `earn` makes the passes of the files that ran.
    """
    storable = _storable(plan, reuses)
    if storable is Storable.NOTHING:
        return Gains()
    earned = []
    if result is None:
        assert not plan.running
    elif result.has_own_fault:
        return Gains()
    else:
        earned = earn(result)
        if result.status is not Verdict.PASS:
            return Gains(file_passes=tuple(earned))

    gains = Gains(file_passes=tuple(earned))
    if result or facts.has_searched:
        renewed = _reused_passes(plan, facts)
        summary = _summary(plan, renewed, earned, facts)
        gains = structs.replace(gains, renewed=renewed, partial_summary=summary)
        if storable >= Storable.SUMMARY:
            gains = structs.replace(gains, summary=summary)
    if storable is Storable.WHOLE_PASS:
        gains = structs.replace(gains, gate_pass=GatePass())
    return gains


def _storable(plan: GatePlan, reuses: bool) -> Storable:
    if plan.blockers or not reuses:
        return Storable.NOTHING
    return may_store(plan.bases)


def _reused_passes(plan: GatePlan, facts: PassFacts) -> tuple[FilePass, ...]:
    passes = []
    for decision in plan.tests:
        is_reused = decision.action is Action.REUSE and decision.basis is Basis.OBSERVED
        if is_reused and decision.test in facts.holding:
            passes.append(facts.holding[decision.test])
    return tuple(passes)


def _summary(
    plan: GatePlan, reused: Collection[FilePass], earned: Collection[FilePass], facts: PassFacts
) -> Settled:
    """The files that are seen to pass on this tree, and the installed files that they use."""
    tests = []
    lent = {}
    if facts.summary:
        lent.update(facts.summary.lent)
    for found in (*reused, *earned):
        lent.update(found.lent)
    for decision in plan.tests:
        if decision.action is Action.REUSE and decision.basis is Basis.OBSERVED:
            tests.append((decision.test, decision.passed, decision.skipped))
        is_skipped = decision.action is Action.SKIP and decision.basis is not Basis.OTHER_SHARD
        if is_skipped and decision.test in facts.latest:
            # A change to what a skipped file uses ends the base's say about it.
            lent.update(facts.latest[decision.test].lent)
    for found in earned:
        tests.append((found.test, found.passed, found.skipped))
    return Settled(tests, lent)
