"""Plans the files of a test gate or an `each` gate."""

from collections import Counter
from functools import cache

from truegreen.check.listing import suite_of
from truegreen.check.request import Role
from truegreen.check.scopes import scopes_of
from truegreen.check.subject import Subject
from truegreen.model.globs import unmatched
from truegreen.model.plan import Action, GateEntry, Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.runners.protocol import NoListing
from truegreen.select.affected import Affected, Scopes, affected, open_tests, reaching, triggered
from truegreen.select.rows import Known, choose, gate_action


def plan_files(subject: Subject, role: Role, entry: GateEntry) -> Diagnostic | None:
    """Fill in `entry`, or return why there can be no plan."""
    session = subject.session
    try:
        suite = suite_of(subject)
    except NoListing as error:
        return error.diagnostic
    tests = [TestFile(file, project.name) for project in suite.projects for file in project.tests]
    if not tests:
        hint = "Add a test, correct `tests` or the runner's config, or remove the gate."
        return Diagnostic("no-tests", f"{subject.gate.runner} finds no test file", hint)
    for glob in unmatched(subject.gate.tests or (), [test.file for test in tests]):
        message = f"gates.{subject.name}.tests: {glob!r} matches no file that {subject.gate.runner} runs"
        return Diagnostic("glob-unmatched", message, "Correct or remove it.", session.config_path)
    now: Scopes = cache(lambda: scopes_of(subject, suite, session.tree))
    outside = _through_links(subject, now)
    passes = session.ledger.file_passes(subject.key, session.tree.id) if subject.reuses else {}
    known = Known(
        forced=Reason(Why.ALL) if session.request.all else None,
        passes={test: (found.passed, found.skipped) for test, found in passes.items() if test not in outside},
        failed_last={test for test, last in session.ledger.history(subject.name).items() if last.failed},
        only=session.request.only,
        unaffected=Reason(Why.STAGE if role.triggers else Why.UNREACHED),
    )

    def find_affected() -> Affected:
        found = triggered(role.triggers, now()) if role.triggers else _since_base(subject, suite, now, entry)
        return found if isinstance(found, Reason) else outside | found

    entry.tests = choose(tests, known, session.policy.select, find_affected)
    entry.action = gate_action(entry.tests)
    entry.status = Verdict.PASS if entry.action is Action.REUSE else None
    entry.reasons = _main_reasons(entry)
    return None


def _since_base(subject: Subject, suite: Suite, now: Scopes, entry: GateEntry) -> Affected:
    session = subject.session
    if subject.reuses and session.ledger.gate_passes(subject.key, [session.tree.id]):
        return {}
    if (base := subject.base) is None:
        shared = next(filter(subject.kinds.shared, session.base.changes), None) if session.base else None
        return Reason(Why.SHARED, shared, (shared,)) if shared else subject.without_base()
    entry.base = base.commit
    before: Scopes = lambda: scopes_of(subject, suite, base.tree)  # noqa: E731
    return subject.rebuilt_upstream(base) or affected(base.changes, subject.kinds, now, before)


def _through_links(subject: Subject, now: Scopes) -> dict[TestFile, Reason]:
    """The tests that may follow a symlink out of the tree. What they find there is in no key."""
    links = subject.session.outward_links
    if not links:
        return {}
    link = next(filter(subject.kinds.inputs(), links), None)
    maybe = {test: Reason(Why.OUTSIDE, link, (link,)) for test in open_tests(now(), link)} if link else {}
    return maybe | reaching(now(), links, Why.OUTSIDE)


def _main_reasons(entry: GateEntry) -> tuple[Reason, ...]:
    """The commonest causes of the gate's action, without the chains to single tests."""
    reasons = (test.reasons[0] for test in entry.tests if test.action is entry.action)
    causes = Counter(Reason(r.kind, r.path, (), None if r.kind is Why.OPEN else r.detail) for r in reasons)
    return tuple(reason for reason, _ in causes.most_common(5))
