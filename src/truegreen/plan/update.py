"""Works out what a gate's plan and result add to the ledger, and what they take out of it.

Nothing here writes. `plan.trust` says how much may be stored, and `check.storing` stores it.
"""

from collections.abc import Collection, Mapping
from typing import Protocol

from msgspec import Struct, structs

from truegreen.ledger.passes import FilePass, GatePass, LastRun, Settled
from truegreen.model.gate import Basis, GatePlan, GateResult
from truegreen.model.plan import Action
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.plan.trust import Storable, may_store


class LedgerUpdate(Struct, frozen=True, kw_only=True):
    """All that one gate's turn changes in the ledger. What is taken out goes first."""

    # The tree, or the digest of the part of it, under which the whole gate's pass is filed.
    inputs: str

    # The whole gate did not pass. This newer evidence outranks an older pass.
    voids_gate_pass: bool = False
    # These files did not pass cleanly, so they lose their passes on this tree.
    doubted: frozenset[TestFile] = frozenset()
    # A pass of each of these held on this tree and was wrong, so they lose all their passes.
    disproved: frozenset[TestFile] = frozenset()
    # These failed under `--all` where a usual check would have let them through.
    distrusted: tuple[TestFile, ...] = ()

    # How long things took, and what failed. This only ever adds work to a later check.
    file_runs: Mapping[TestFile, LastRun] = {}
    command_run: LastRun | None = None

    file_passes: tuple[FilePass, ...] = ()
    # The passes that were reused, and so are kept longest.
    renewed: tuple[FilePass, ...] = ()
    # The files that are known to pass on this tree.
    summary: Settled | None = None
    # The same for a plan of which no summary may be stored. A shard hands it on, to be joined.
    partial_summary: Settled | None = None
    gate_pass: GatePass | None = None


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

    def earned(self, plan: GatePlan, result: GateResult) -> list[FilePass]:
        """The passes that the files which ran have earned."""


def command_update(
    plan: GatePlan, result: GateResult | None, inputs: str, *, reuses: bool
) -> LedgerUpdate:
    """The update of a command gate. `result` is None if it did not run."""
    if result is None or result.status is None:
        return LedgerUpdate(inputs=inputs)
    has_passed = result.status is Verdict.PASS
    update = LedgerUpdate(
        inputs=inputs,
        voids_gate_pass=not has_passed,
        command_run=LastRun(not has_passed, result.seconds),
    )
    if has_passed and _storable(plan, reuses) is Storable.WHOLE_PASS:
        return structs.replace(update, gate_pass=GatePass(result.outputs))
    return update


def files_update(
    plan: GatePlan, result: GateResult | None, tree: str, facts: PassFacts, *, reuses: bool
) -> LedgerUpdate:
    """The update of a gate that has files. `result` is None if none had to run."""
    is_green = result is None or result.status is Verdict.PASS
    if result is None:
        result = GateResult()
    update = _losses(plan, result, tree, facts)
    storable = _storable(plan, reuses)
    if storable is Storable.NOTHING or result.has_own_fault:
        return update

    earned = []
    if result.files:
        earned = facts.earned(plan, result)
    update = structs.replace(update, file_passes=tuple(earned))
    if not is_green:
        return update

    if result.files or facts.has_searched:
        renewed = _reused_passes(plan, facts)
        summary = _summary(plan, renewed, earned, facts)
        update = structs.replace(update, renewed=renewed, partial_summary=summary)
        if storable >= Storable.SUMMARY:
            update = structs.replace(update, summary=summary)
    if storable is Storable.WHOLE_PASS:
        update = structs.replace(update, gate_pass=GatePass())
    return update


def _storable(plan: GatePlan, reuses: bool) -> Storable:
    if not reuses:
        return Storable.NOTHING
    return may_store(plan.bases)


def _losses(plan: GatePlan, result: GateResult, tree: str, facts: PassFacts) -> LedgerUpdate:
    """What the run takes out of the ledger, and its history. These hold on any basis."""
    if result.has_own_fault:
        doubted = frozenset(decision.test for decision in plan.running)
    else:
        doubted = frozenset(result.files) - {passed.test for passed in result.clean_passes}
    file_runs = {}
    for decision in plan.running:
        if ran := result.files.get(decision.test):
            affects_others = result.affects_others.get(decision.test, decision.affects_others)
            seconds = round(ran.seconds, 3)
            file_runs[decision.test] = LastRun(decision.test in doubted, seconds, affects_others)
    update = LedgerUpdate(
        inputs=tree,
        voids_gate_pass=result.status in (Verdict.FAIL, Verdict.INCOMPLETE),
        doubted=doubted,
        file_runs=file_runs,
    )
    if not doubted:
        return update
    return structs.replace(
        update,
        disproved=doubted.intersection(facts.would_be_reused()),
        distrusted=tuple(facts.missed_failures(plan, result)),
    )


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
