"""What a test depends on, and which tests depend on a file."""

import os
from functools import cache
from pathlib import Path

from truegreen.check.gates import Gates
from truegreen.check.listing import suite_of
from truegreen.check.recorded import recorded_uses
from truegreen.check.request import Request
from truegreen.check.scopes import scopes_of
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.faults import nearest
from truegreen.config.gates import EachGate, TestGate
from truegreen.model.explanation import Explanation, GateExplanation, TestExplanation
from truegreen.model.plan import Action, GateEntry, Reason, TestEntry, Why
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.plan.affected import Scopes, affected
from truegreen.runners.protocol import NoListing


def explain(request: Request, typed: str) -> Explanation:
    """`typed` is a path from the current folder, or from the root."""
    session = Session(request)
    blobs = session.tree.blobs
    absolute = Path(os.path.abspath(typed))
    here = os.path.relpath(absolute.parent.resolve() / absolute.name, session.repository.root)
    path = next((candidate for candidate in (here, typed) if candidate in blobs), None)
    if path is None:
        similar = [candidate for candidate in blobs if absolute.stem in candidate][:200]
        raise Refusal(
            Diagnostic(
                "path-unknown",
                f"the tree has no file {here!r}",
                nearest(here, similar) if similar else None,
            )
        )
    explanation = Explanation(tree=session.tree.id, path=path)
    gates = Gates(session, None, lambda _event: None)
    gates.go()
    for name, gate in (
        session.policy.gates | dict(gates.guards.gates if gates.guards else {})
    ).items():
        with Subject(session, name, gate, {}, None) as subject:
            try:
                explanation.gates.append(_in_gate(subject, path, gates.entries.get(name)))
            except NoListing as error:
                explanation.diagnostics.append(error.diagnostic)
    return explanation


def _in_gate(subject: Subject, path: str, entry: GateEntry | None) -> GateExplanation:
    found = GateExplanation(subject.name)
    if not isinstance(subject.gate, EachGate | TestGate):
        found.reasons = [Reason(Why.INPUT, path, (path,))] if subject.kinds.inputs()(path) else []
        return found
    suite = suite_of(subject)
    found.recorded = recorded_uses(subject.session, (entry and entry.key) or subject.key, path)
    found.planned = (
        [test for test in entry.tests if path in (test.file, _cause(test))] if entry else []
    )
    scopes: Scopes = cache(lambda: scopes_of(subject, suite, subject.session.tree))
    reached = affected({path: "M"}, subject.kinds, scopes, scopes)
    if isinstance(reached, Reason):
        found.reasons = [reached]
    elif not any(path in project.tests for project in suite.projects):
        found.tests = [
            TestExplanation(test.file, test.project, [reason])
            for test, reason in sorted(reached.items())
        ]
        if subject.gate.is_internal:  # Each is open only until it has a record.
            found.tests = [test for test in found.tests if test.reasons[0].kind is not Why.OPEN]
    for scope in scopes() if any(path in project.tests for project in suite.projects) else ():
        if path in scope.project.tests:
            chains = scope.dependencies(path)
            found.depends_on += (
                Reason(Why.REACHES, node, chains.to(node)[::-1]) for node in chains if node != path
            )
            found.depends_on += filter(None, [scope.open_tests(None).get(path)])
            found.is_test = True
    return found


def _cause(test: TestEntry) -> str | None:
    return test.reasons[0].path if test.action is Action.RUN else None
