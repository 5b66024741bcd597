"""Plans the files of a test gate or an `each` gate."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from truegreen.check.listing import suite_of
from truegreen.check.recall import Recall
from truegreen.check.request import Role
from truegreen.check.scopes import scopes_of
from truegreen.check.subject import Subject
from truegreen.check.thresholds import for_threshold, holds_to_threshold
from truegreen.check.witnessing import note_awaited, witnesses
from truegreen.config.gates import EachGate, TestGate
from truegreen.ledger.distrust import Distrust
from truegreen.model.globs import matcher, unmatched
from truegreen.model.plan import Action, GateEntry, Reason, TestEntry, Why, is_elsewhere
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.affected import (
    Affected,
    Scopes,
    affected,
    open_tests,
    reaching,
    served,
    triggered,
)
from truegreen.plan.rows import Known, choose, gate_action, run_after_all
from truegreen.runners.protocol import NoListing
from truegreen.state.folders import state_home


def plan_files(subject: Subject, role: Role, entry: GateEntry) -> Diagnostic | None:
    """Fill in `entry`, or return why there can be no plan."""
    session = subject.session
    try:
        suite = suite_of(subject)
    except NoListing as error:
        return error.diagnostic
    tests = [TestFile(file, project.name) for project in suite.projects for file in project.tests]
    gate = subject.gate
    assert isinstance(gate, EachGate | TestGate)
    finder = gate.runner.name if isinstance(gate, TestGate) else None
    if not tests:
        hint = "Add a test, correct `tests` or the runner's config, or remove the gate."
        return Diagnostic("no-tests", f"{finder} finds no test file", hint)
    for glob in unmatched(gate.file_globs if finder else (), [test.file for test in tests]):
        message = f"gates.{subject.name}.tests: {glob!r} matches no file that {finder} runs"
        return Diagnostic("glob-unmatched", message, "Correct or remove it.", session.config_path)
    now: Scopes = cache(lambda: scopes_of(subject, suite, session.tree))
    subject.recall = Recall(subject, suite, now)
    if share := session.share:
        if mismatch := share.mismatch(subject.name, tests):
            return mismatch
        own = share.tests_here(subject.name, tests, undivided=holds_to_threshold(subject, suite))
        entry.tests = share.with_others(tests, _choose(subject, role, subject.recall, own, entry))
    else:
        entry.tests = _choose(subject, role, subject.recall, tests, entry)
    entry.action = gate_action(entry.tests)
    entry.status = Verdict.PASS if entry.action is Action.REUSE else None
    entry.reasons = _main_reasons(entry)
    return None


def reusable(
    subject: Subject,
    recall: Recall,
    tests: list[TestFile],
    wanted: Callable[[TestFile], bool] = lambda _test: True,
) -> dict[TestFile, tuple[int, int]]:
    """The tests whose passes may be reused. Only a `wanted` one that did not fail last can rest on another tree."""
    outside, always = (
        _through_links(subject, recall.scopes),
        matcher(subject.session.policy.select.always),
    )
    barred = distrust_of(subject).among(subject.name, tests)
    candidates = [
        test
        for test in tests
        if test not in outside and test not in barred and not always(test.file)
    ]
    return recall.reusable(candidates, lambda test: test not in recall.failed_last and wanted(test))


def distrust_of(subject: Subject) -> Distrust:
    return Distrust(state_home(), subject.session.repository.common_dir)


def _choose(
    subject: Subject, role: Role, recall: Recall, tests: list[TestFile], entry: GateEntry
) -> list[TestEntry]:
    request = subject.session.request

    @cache
    def find_affected() -> Affected:
        found = (
            triggered(role.triggers, recall.scopes())
            if role.triggers
            else _since_base(subject, recall, entry)
        )
        return (
            found if isinstance(found, Reason) else _through_links(subject, recall.scopes) | found
        )

    def is_wanted(test: TestFile) -> bool:
        if request.only and not matcher(request.only)(test.file):
            return False
        return not role.triggers or isinstance(found := find_affected(), Reason) or test in found

    known = Known(
        forced=Reason(Why.ALL) if request.all else None,
        distrusted=distrust_of(subject).among(subject.name, tests),
        passes={} if request.all else reusable(subject, recall, tests, is_wanted),
        evidence=lambda test: None if role.triggers else recall.evidence(test),
        failed_last=recall.failed_last,
        only=request.only,
        unaffected=Reason(Why.STAGE if role.triggers else Why.UNREACHED),
    )
    entries = choose(tests, known, subject.session.policy.select, find_affected)
    if share := subject.session.share:
        share.mark_affecting(subject.name, entries)
        share.follow_tests(subject, entries, recall.failed_last)
    is_left_to_full_run = any(test.reasons[0].kind is Why.STAGE for test in entries)
    if holds_to_threshold(subject, recall.suite) and not is_left_to_full_run:
        run_after_all(entries, for_threshold(subject, recall, entries))
    run_after_all(entries, witnesses(recall, entries, follows_plan=request.plan is not None))
    is_settled = recall.gate_passed_here and all(test.action is not Action.RUN for test in entries)
    if isinstance(subject.gate, TestGate) and not is_settled:
        from truegreen.check.company import Company
        from truegreen.check.influence import unrecorded_company

        run_after_all(entries, unrecorded_company(recall, entries))
        run_after_all(entries, Company(subject, recall, entries, {}).more_to_plan())
    if not request.shard and all(
        test.action is Action.REUSE and not test.passed for test in entries
    ):
        # Passes in which every case was skipped prove nothing. A run will say so.
        run_after_all(entries, dict.fromkeys(tests, Reason(Why.FAILED_LAST)))
    note_awaited(recall, entries)
    return entries


def _since_base(subject: Subject, recall: Recall, entry: GateEntry) -> Affected:
    session = subject.session
    if recall.gate_passed_here:
        return {}
    if (base := subject.base) is None:
        shared = (
            next(filter(subject.kinds.shared, session.base.changes), None) if session.base else None
        )
        return Reason(Why.SHARED, shared, (shared,)) if shared else subject.without_base()
    entry.base = base.commit
    before: Scopes = lambda: scopes_of(subject, recall.suite, base.tree)  # noqa: E731
    return subject.rebuilt_upstream(base) or affected(
        base.changes, subject.kinds, recall.scopes, before
    )


def _through_links(subject: Subject, now: Scopes) -> dict[TestFile, Reason]:
    """The tests that may follow a symlink out of the tree. What they find there is in no key."""
    links = subject.session.outward_links
    if not links:
        return {}
    link = next(filter(subject.kinds.inputs(), links), None)
    unforeseen = (
        open_tests(now(), link) | served(now(), list(filter(subject.kinds.inputs(), links)))
        if link
        else {}
    )
    maybe = {test: Reason(Why.OUTSIDE, link, (link,)) for test in unforeseen if link}
    return maybe | reaching(now(), links, Why.OUTSIDE)


def _main_reasons(entry: GateEntry) -> tuple[Reason, ...]:
    """The commonest causes of the gate's action, without the chains to single tests."""
    reasons = (
        test.reasons[0]
        for test in entry.tests
        if test.action is entry.action and not is_elsewhere(test)
    )
    causes = Counter(
        Reason(r.kind, r.path, (), None if r.kind is Why.OPEN else r.detail) for r in reasons
    )
    return tuple(reason for reason, _ in causes.most_common(5))
