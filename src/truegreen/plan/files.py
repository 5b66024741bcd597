"""Decides whether each file of a gate runs. For each file, the first rule that applies decides.

This gives the first draft of a plan. `plan.widening` may then add files, and never removes one.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from msgspec import Struct, structs

from truegreen.config.globs import matcher
from truegreen.model.gate import Basis, TestDecision
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.suite import TestFile


class CaseCounts(Struct, frozen=True):
    """How many of a file's cases passed, and how many were skipped."""

    passed: int
    skipped: int


class FileRules(Struct, frozen=True, kw_only=True):
    """What the request, the config and the ledger say of a gate's files, with no graph built."""

    # `--only`
    only: tuple[str, ...] = ()
    # `--all`
    run_all: bool = False
    # `select.always`
    always: tuple[str, ...] = ()
    # `select.quarantine`
    quarantine: Mapping[str, str] = {}
    # A pass of each of these once proved wrong.
    distrusted: Collection[TestFile] = ()
    # These may follow a symlink out of the tree, to something that is in no key.
    outside: Mapping[TestFile, Reason] = {}
    # The files with a pass that holds on this tree.
    passes: Mapping[TestFile, CaseCounts] = {}
    # The files that failed when they last ran in this worktree.
    failed_last: Collection[TestFile] = ()


class ChangeFacts(Protocol):
    """What has changed for a file that has no pass. These are costly, and are asked for last."""

    def changed_installation(self, test: TestFile) -> Reason | None:
        """An installed file that its latest pass used, and that has changed since."""

    def changed_usage(self, test: TestFile) -> Reason | None:
        """Something in the tree that its latest pass used, and that has changed since."""

    def reached_by_change(self, test: TestFile) -> Reason | None:
        """How the import graph leads from a change to it. With no base, every file is reached."""

    def skip_basis(self) -> Basis:
        """On whose word a file that no change reaches is green."""


def decide_files(
    tests: Sequence[TestFile], rules: FileRules, facts: ChangeFacts
) -> tuple[TestDecision, ...]:
    """A decision on each file, in the same order."""
    decisions = []
    for test in tests:
        decision = _decide(test, rules, facts)
        if why := rules.quarantine.get(test.file):
            decision = structs.replace(decision, quarantined=why)
        decisions.append(decision)
    return tuple(decisions)


def _decide(test: TestFile, rules: FileRules, facts: ChangeFacts) -> TestDecision:
    if rules.only and not matcher(rules.only)(test.file):
        return _skip(test, Why.FILTERED, Basis.FILTER)
    if reason := _why_never_reused(test, rules):
        return _run(test, reason, is_required=True)
    if counts := rules.passes.get(test):
        return _reuse(test, counts)
    if reason := facts.changed_installation(test):
        return _run(test, reason, is_required=True)

    # What a file was seen to use outranks what the graph says that it may use.
    reason = facts.changed_usage(test) or facts.reached_by_change(test) or rules.outside.get(test)
    if reason:
        return _run(test, reason, is_required=test in rules.outside)
    if test in rules.failed_last:
        return _run(test, Reason(Why.FAILED_LAST), is_required=False)

    basis = facts.skip_basis()
    if basis is Basis.LATER_STAGE:
        return _skip(test, Why.STAGE, basis)
    return _skip(test, Why.UNREACHED, basis)


def _why_never_reused(test: TestFile, rules: FileRules) -> Reason | None:
    if rules.run_all:
        return Reason(Why.ALL)
    if matcher(rules.always)(test.file):
        return Reason(Why.ALWAYS)
    if test in rules.distrusted:
        return Reason(Why.DISTRUSTED)
    return None


def _run(test: TestFile, reason: Reason, *, is_required: bool) -> TestDecision:
    if reason.chain and reason.chain[-1] != test.file:
        reason = structs.replace(reason, chain=(*reason.chain, test.file))
    return TestDecision(
        test=test,
        action=Action.RUN,
        reasons=(reason,),
        basis=Basis.OBSERVED,
        is_required=is_required,
    )


def _reuse(test: TestFile, counts: CaseCounts) -> TestDecision:
    return TestDecision(
        test=test,
        action=Action.REUSE,
        reasons=(Reason(Why.PASSED),),
        basis=Basis.OBSERVED,
        passed=counts.passed,
        skipped=counts.skipped,
    )


def _skip(test: TestFile, why: Why, basis: Basis) -> TestDecision:
    return TestDecision(test=test, action=Action.SKIP, reasons=(Reason(why),), basis=basis)
