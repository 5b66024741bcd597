"""Which tests a set of changed paths can reach."""

from collections.abc import Callable, Collection, Sequence

from truegreen.model.plan import Reason, Why
from truegreen.model.suite import TestFile
from truegreen.plan.kinds import Kinds
from truegreen.plan.scope import Scope
from truegreen.syntax.dialects import is_module

# One reason for the whole gate, or a reason for each test that is reached.
Affected = Reason | dict[TestFile, Reason]
# Graphs are costly, so they are asked for only when they can change the answer.
Scopes = Callable[[], Sequence[Scope]]


def affected(changes: dict[str, str], kinds: Kinds, now: Scopes, before: Scopes) -> Affected:
    """`before` gives the base's scopes, which alone know who used a file that is gone."""
    if not changes:
        return {}
    if shared := next(filter(kinds.shared, changes), None):
        return Reason(Why.SHARED, shared, (shared,))
    scopes = [*(before() if "D" in changes.values() else ()), *now()]
    inputs = list(filter(kinds.inputs(), changes))
    # What checks types, and any command, may read a module that nothing imports, such as one with global types.
    reads_any_module = any(scope.project.checks_types for scope in scopes)
    for path in inputs:
        if changes[path] == "A" and any(scope.may_hide_another(path) for scope in now()):
            return Reason(Why.SHADOWED, path, (path,))
        is_idle = kinds.harmless(path) or (is_module(path) and not reads_any_module)
        if not is_idle and not any(path in scope.named for scope in scopes):
            return Reason(Why.UNKNOWN, path, (path,))
    unforeseen = open_tests(now(), inputs[0]) | served(now(), inputs) if inputs else {}
    return unforeseen | reaching(scopes, changes)


def served(scopes: Sequence[Scope], paths: Sequence[str]) -> dict[TestFile, Reason]:
    """A browser test imports nothing of its app. Any path may be of that, unless it is a test or mapped to one."""
    tests = [
        (scope, test) for scope in scopes if scope.project.browses for test in scope.project.tests
    ]
    placed = {path for scope, test in tests for path in (test, *scope.mapped(test))}
    path = next((path for path in paths if path not in placed), None)
    return {
        TestFile(test, scope.project.name): Reason(Why.SERVED, path, (path,))
        for scope, test in tests
        if path
    }


def reaching(
    scopes: Sequence[Scope], paths: Collection[str], kind: Why = Why.REACHES
) -> dict[TestFile, Reason]:
    return {
        TestFile(file, scope.project.name): reason
        for scope in scopes
        for file, reason in scope.reaching(paths, kind).items()
    }


def open_tests(scopes: Sequence[Scope], changed: str | None) -> dict[TestFile, Reason]:
    return {
        TestFile(file, scope.project.name): reason
        for scope in scopes
        for file, reason in scope.open_tests(changed).items()
    }


def triggered(triggers: dict[str, str], scopes: Sequence[Scope]) -> Affected:
    """The tests of a `full` gate that reach its changed triggers; all, if one is gone or none reaches it."""
    for path, how in triggers.items():
        if how == "D" or not any(path in scope.named for scope in scopes):
            return Reason(Why.TRIGGER, path, (path,))
    return reaching(scopes, triggers, Why.TRIGGER)
