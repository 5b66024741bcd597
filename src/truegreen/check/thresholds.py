"""A runner's own coverage threshold can be judged only by a run of all its tests. This says when one is due."""

from collections.abc import Iterable, Sequence

from truegreen.check.recall import Recall
from truegreen.check.subject import Subject
from truegreen.config.gates import Gate, TestGate
from truegreen.model.plan import Action, Reason, TestEntry, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.syntax.dialects import is_module


def holds_to_threshold(subject: Subject, suite: Suite) -> bool:
    """Whether this check answers for the threshold. A run that collects coverage turns the runner's own off."""
    request = subject.session.request
    if not suite.has_threshold or request.only or subject.collects:
        return False
    return _always_applies(subject.gate) or request.all or request.stage == "full"


def _always_applies(gate: Gate) -> bool:
    return not isinstance(gate, TestGate) or gate.thresholds == "always"


def for_threshold(
    subject: Subject, recall: Recall, entries: Sequence[TestEntry]
) -> dict[TestFile, Reason]:
    """The tests that run only so that the threshold applies. Their reason says what that costs."""
    left_out = [entry.test for entry in entries if entry.action is not Action.RUN]
    if not left_out:
        return {}
    if len(left_out) == len(entries) and _is_known_to_be_met(subject, recall):
        return {}
    history = subject.session.ledger.history(subject.name)
    seconds = sum(history[test].seconds for test in left_out if test in history)
    cost = f"{seconds:.1f} s of tests" if history.keys() >= set(left_out) else "their time"
    return dict.fromkeys(left_out, Reason(Why.THRESHOLD, detail=cost))


def _is_known_to_be_met(subject: Subject, recall: Recall) -> bool:
    """It was met on a tree from which this one differs in nothing that coverage counts."""
    if not _always_applies(subject.gate):
        return False  # Such a gate also passes without it.
    if recall.gate_passed_here:
        return True
    if subject.base and not _may_move_coverage(subject, subject.base.changes):
        return True
    session = subject.session
    earned_on = {found.tree for found in recall.holding.values()}
    green = session.ledger.gate_passes(subject.key, earned_on)
    return any(
        not _may_move_coverage(subject, changes)
        for changes in session.tree.changes_from(green).values()
    )


def _may_move_coverage(subject: Subject, changed: Iterable[str]) -> bool:
    """Any source may count, even one that no test loads, and so may its comments."""
    kinds = subject.kinds
    return any(
        not kinds.is_foreign_code(path) and (is_module(path) or not kinds.harmless(path))
        for path in changed
    )
