"""Finds the changes that bring a `full` gate into a commit check."""

from truegreen.check.listing import suite_of
from truegreen.check.scopes import scopes_of
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.gates import EachGate, TestGate
from truegreen.model.globs import matcher
from truegreen.runners.protocol import NoListing


def changed_triggers(session: Session, name: str) -> dict[str, str]:
    """By default a gate's triggers are its test files, and what they alone import."""
    gate = session.policy.gates[name]
    changes = session.changes
    if gate.triggers is not None:
        return {path: how for path, how in changes.items() if matcher(gate.triggers)(path)}
    if not changes or not isinstance(gate, EachGate | TestGate):
        return {}
    found = _files(session, name, changes)
    if found is None:
        return changes
    tests, used = found
    declared = matcher(gate.file_globs)
    tests |= {path for path, how in changes.items() if how == "D" and declared(path)}
    for other, candidate in session.policy.gates.items():
        if used - tests and candidate.stage == "commit" and isinstance(candidate, TestGate):
            used -= (_files(session, other, changes) or (set(), set()))[1]
    return {path: how for path, how in changes.items() if path in tests or path in used}


def _files(
    session: Session, name: str, changes: dict[str, str]
) -> tuple[set[str], set[str]] | None:
    """A gate's test files, and the changed paths that they import; nothing if its runner cannot say."""
    with Subject(session, name, session.policy.gates[name], {}, None) as subject:
        try:
            suite = suite_of(subject)
        except NoListing:
            return None
        trees = [
            session.tree,
            *([session.base.tree] if session.base and "D" in changes.values() else []),
        ]
        scopes = [scope for tree in trees for scope in scopes_of(subject, suite, tree)]
    tests = {file for project in suite.projects for file in project.tests}
    return tests, {path for path in changes if any(path in scope.imported for scope in scopes)}
