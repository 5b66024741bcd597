"""Stores the passes of a gate's files, and takes back those that a run has proved wrong."""

from collections.abc import Collection, Sequence

from truegreen.check.company import Company
from truegreen.check.file_planning import distrust_of, reusable
from truegreen.check.recall import Recall
from truegreen.check.running import Outcome
from truegreen.check.subject import Subject
from truegreen.check.witnessing import still_unproved
from truegreen.ledger.passes import FilePass, LastRun, Settled
from truegreen.model.plan import Action, GateEntry, TestEntry, Why, is_elsewhere
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict


def record_files(subject: Subject, entry: GateEntry, outcome: Outcome) -> None:
    session, recall = subject.session, subject.recall
    if recall is None:
        return
    chosen = [test for test in entry.tests if test.action is Action.RUN]
    ran = [test for test in chosen if test.status]
    doubtful = {test.test for test in ran if test.status is not Verdict.PASS or test.flaky}
    suspects = {test.test for test in chosen} if outcome.has_own_fault else doubtful
    if suspects:
        _take_back(subject, recall, entry, suspects, outcome)
    runs = {
        test.test: LastRun(test.test in suspects, test.seconds, test.affects_others) for test in ran
    }
    session.ledger.add_history(subject.name, runs)
    if not subject.reuses or session.request.only or outcome.has_own_fault:
        return
    is_green = entry.status is Verdict.PASS or not chosen
    passes = _store(subject, recall, chosen, outcome, is_green) if ran else []
    if is_green and (ran or recall.searched):
        _settle(subject, recall, entry, passes)


def _store(
    subject: Subject, recall: Recall, chosen: Sequence[TestEntry], outcome: Outcome, is_green: bool
) -> list[FilePass]:
    from truegreen.check.keeping import standing
    from truegreen.check.passes import passes_of

    passed = [test for test in chosen if test.status is Verdict.PASS and not test.flaky]
    kept = passed if is_green else standing(subject, recall.suite, chosen, outcome.usages)
    passes = passes_of(subject.session, recall, kept, outcome.usages)
    subject.session.ledger.add_file_passes(subject.key, passes)
    return passes


def _settle(subject: Subject, recall: Recall, entry: GateEntry, fresh: list[FilePass]) -> None:
    """The lent files of skipped tests count too: a change to one ends the base's say about them."""
    ledger = subject.session.ledger
    reused = [
        test
        for test in entry.tests
        if test.action is Action.REUSE and test.reasons[0].kind is not Why.PLANNED
    ]
    held = [recall.holding[test.test] for test in reused if test.test in recall.holding]
    skipped = [
        test.test for test in entry.tests if test.action is Action.SKIP and not is_elsewhere(test)
    ]
    lent = dict(recall.settled.lent) if recall.settled else {}
    for found in (
        *held,
        *fresh,
        *(recall.latest[test] for test in skipped if test in recall.latest),
    ):
        lent |= found.lent
    tests = [(test.test, test.passed, test.skipped) for test in reused]
    tests += ((found.test, found.passed, found.skipped) for found in fresh)
    ledger.renew_file_passes(subject.key, held)
    recall.settled = Settled(tests, lent)
    if (
        not subject.session.share
    ):  # A shard's is only a part, which `merge --publish` joins with the others.
        ledger.settle(subject.key, subject.session.tree.id, recall.settled)


def _take_back(
    subject: Subject,
    recall: Recall,
    entry: GateEntry,
    suspects: Collection[TestFile],
    outcome: Outcome,
) -> None:
    """A pass that holds on a tree where its test fails is no good on any tree."""
    session = subject.session
    held = set(recall.holding).union(
        test for test, _, _ in (recall.settled.tests if recall.settled else ())
    )
    if session.request.all:
        held = set(reusable(subject, recall, [test.test for test in entry.tests]))
        _raise_alarms(subject, recall, entry, held, outcome)
    session.ledger.void_file_passes(subject.key, held.intersection(suspects))
    session.ledger.void_file_passes(subject.key, suspects, session.tree.id)
    session.ledger.unsettle(subject.key, session.tree.id)


def _raise_alarms(
    subject: Subject, recall: Recall, entry: GateEntry, held: set[TestFile], outcome: Outcome
) -> None:
    """It is no miss if a test would have run after all: to load a changed module, or after a file that reaches it."""
    failed = [
        t.test
        for t in entry.tests
        if t.status is Verdict.FAIL and not t.quarantined and t.test in held
    ]
    unproved = still_unproved(recall, recall.unproved(failed), outcome.usages)
    company = Company(subject, recall, entry.tests, outcome.usages).next_round({})
    for test in failed:
        if test not in unproved and test not in company:
            distrust_of(subject).add(subject.name, test)
            message = "MISSED FAILURE: this test fails, yet without --all its earlier pass would have been reused"
            hint = (
                "It is flaky, or uses something that truegreen cannot see: declare that in `select.map`. "
                "It now runs in every check, until `truegreen gc --trust-again`."
            )
            entry.diagnostics.append(Diagnostic("reuse-missed-failure", message, hint, test.file))
