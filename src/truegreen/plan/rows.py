"""What may be left out of a run. For each test, the first row that applies decides."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from msgspec import Struct

from truegreen.config.schema import Select
from truegreen.model.globs import matcher
from truegreen.model.plan import Action, Reason, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.plan.affected import Affected


class Known(Struct, frozen=True):
    """What is known of a gate's tests before any graph is built."""

    # Why every test must run whatever else is known, if that is so.
    forced: Reason | None
    # A pass of each of these once proved wrong.
    distrusted: Collection[TestFile]
    # The cases that passed and were skipped, for each test with a pass that holds.
    passes: Mapping[TestFile, tuple[int, int]]
    # What a test's record shows to have changed for it. That outranks the graph.
    evidence: Callable[[TestFile], Reason | None]
    failed_last: Collection[TestFile]
    only: tuple[str, ...]
    # Why a test that is not affected is skipped.
    unaffected: Reason


def choose(
    tests: Sequence[TestFile], known: Known, select: Select, find_affected: Callable[[], Affected]
) -> list[TestEntry]:
    find_once = cache(find_affected)
    entries = []
    for test in tests:
        action, reason = _row(test, known, select, find_once)
        if reason.chain and reason.chain[-1] != test.file:
            reason = Reason(reason.kind, reason.path, (*reason.chain, test.file), reason.detail)
        entry = TestEntry(file=test.file, project=test.project, action=action, reasons=(reason,))
        entry.quarantined = select.quarantine.get(test.file)
        if action is Action.REUSE:
            entry.status, (entry.passed, entry.skipped) = Verdict.PASS, known.passes[test]
        entries.append(entry)
    return entries


def _row(
    test: TestFile, known: Known, select: Select, find_affected: Callable[[], Affected]
) -> tuple[Action, Reason]:
    if known.only and not matcher(known.only)(test.file):
        return Action.SKIP, Reason(Why.FILTERED)
    if known.forced:
        return Action.RUN, known.forced
    if matcher(select.always)(test.file):
        return Action.RUN, Reason(Why.ALWAYS)
    if test in known.distrusted:
        return Action.RUN, Reason(Why.DISTRUSTED)
    if test in known.passes:
        return Action.REUSE, Reason(Why.PASSED)
    if evidence := known.evidence(test):
        return Action.RUN, evidence
    affected = find_affected()
    if reason := affected if isinstance(affected, Reason) else affected.get(test):
        return Action.RUN, reason
    if test in known.failed_last:
        return Action.RUN, Reason(Why.FAILED_LAST)
    return Action.SKIP, known.unaffected


def run_after_all(entries: Sequence[TestEntry], reasons: Mapping[TestFile, Reason]) -> None:
    for entry in entries if reasons else ():
        if reason := reasons.get(entry.test):
            entry.action, entry.reasons = Action.RUN, (reason,)
            entry.status, entry.passed, entry.skipped = None, 0, 0
            entry.awaits = entry.loaders = ()


def gate_action(tests: Sequence[TestEntry]) -> Action:
    actions = {test.action for test in tests}
    return next((action for action in (Action.RUN, Action.REUSE) if action in actions), Action.SKIP)
