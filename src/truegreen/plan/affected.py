"""Which tests a change can reach, going by the import graph alone."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from msgspec import Struct

from truegreen.model.plan import Reason, Why
from truegreen.model.suite import TestFile
from truegreen.plan.kinds import Kinds
from truegreen.plan.scope import Scope
from truegreen.syntax.dialects import is_module

# Graphs are costly, so they are asked for only when they can change the answer.
Scopes = Callable[[], Sequence[Scope]]


class Affected(Struct, frozen=True, kw_only=True):
    """The tests that a change reaches."""

    # Why it reaches all of them, if it does.
    everyone: Reason | None = None
    tests: Mapping[TestFile, Reason] = {}

    def reason_for(self, test: TestFile) -> Reason | None:
        """How the change reaches this test. None if it does not."""
        return self.everyone or self.tests.get(test)


def affected(
    changes: Mapping[str, str],
    kinds: Kinds,
    now: Scopes,
    before: Scopes,
    same_manifests: Collection[str] = (),
) -> Affected:
    """The tests that these changes reach. A change that nothing accounts for reaches them all.

    `before` gives the base's scopes, which alone know who used a file that is gone.
    `same_manifests` have changed in nothing that the gate's tools heed, so they are mere data.
    """
    data = [path for path in same_manifests if _shows_all_readers(path, now())]
    others = {path: how for path, how in changes.items() if path not in data}
    found = _affected_by(others, kinds, now, before)
    if found.everyone or not data:
        return found
    return Affected(tests={**_readers(now(), data), **found.tests})


def _affected_by(changes: Mapping[str, str], kinds: Kinds, now: Scopes, before: Scopes) -> Affected:
    if not changes:
        return Affected()
    before = cache(before)
    # Those that need no graph come first.
    for path in sorted(kinds.shared_among(changes), key=kinds.shared_only_by_name):
        if not kinds.shared_only_by_name(path) or not _is_elsewhere(path, changes, now, before):
            return Affected(everyone=Reason.about(Why.SHARED, path))
    scopes: list[Scope] = []
    if "D" in changes.values():
        scopes.extend(before())
    scopes.extend(now())
    inputs = list(filter(kinds.is_input, changes))
    for path in inputs:
        if any(scope.may_mock_unasked(path) for scope in now()):
            return Affected(everyone=Reason.about(Why.SHARED, path))
        if any(scope.surroundings.is_compiler_config(path) for scope in scopes):
            return Affected(everyone=Reason.about(Why.SHARED, path))
        if changes[path] == "A" and any(scope.may_hide_another(path) for scope in now()):
            return Affected(everyone=Reason.about(Why.SHADOWED, path))
        if _is_accounted_for(path, kinds, scopes):
            continue
        if not _is_elsewhere(path, changes, now, before):
            return Affected(everyone=Reason.about(Why.UNKNOWN, path))
    return Affected(tests=unforeseen(now(), inputs) | reaching(scopes, changes))


def triggered(triggers: Mapping[str, str], scopes: Sequence[Scope]) -> Affected:
    """The tests of a `full` gate that reach its changed triggers.

    That is all of them if a trigger is gone, or if no test reaches it.
    """
    for path, how in triggers.items():
        if how == "D" or not any(path in scope.named for scope in scopes):
            return Affected(everyone=Reason.about(Why.TRIGGER, path))
    return Affected(tests=reaching(scopes, triggers, Why.TRIGGER))


def reaching(
    scopes: Sequence[Scope], paths: Collection[str], kind: Why = Why.REACHES
) -> dict[TestFile, Reason]:
    """The tests from which the graph leads to any of these paths."""
    found = {}
    for scope in scopes:
        for file, reason in scope.reaching(paths, kind).items():
            found[TestFile(file, scope.project.name)] = reason
    return found


def unforeseen(scopes: Sequence[Scope], paths: Sequence[str]) -> dict[TestFile, Reason]:
    """The tests that may use any of these paths although the graph does not show it."""
    if not paths:
        return {}
    found = {}
    for scope in scopes:
        for file, reason in scope.open_tests(paths[0]).items():
            found[TestFile(file, scope.project.name)] = reason
    return found | _browser_tests(scopes, paths)


def _shows_all_readers(manifest: str, scopes: Sequence[Scope]) -> bool:
    return not any(scope.configs_may_read(manifest) for scope in scopes)


def _readers(scopes: Sequence[Scope], manifests: Sequence[str]) -> dict[TestFile, Reason]:
    """The tests whose own code may read these files."""
    found = unforeseen(scopes, manifests)
    for scope in scopes:
        for file, reason in scope.reaching_by_code(manifests).items():
            found[TestFile(file, scope.project.name)] = reason
    return found


def _is_accounted_for(path: str, kinds: Kinds, scopes: Sequence[Scope]) -> bool:
    """Whether the graph shows every test that can depend on this path."""
    if kinds.harmless(path):
        return True
    # What checks types may read a module that nothing imports, such as one with global types.
    reads_any_module = any(scope.project.checks_types for scope in scopes)
    if is_module(path) and not reads_any_module:
        return True
    if any(path in scope.named for scope in scopes):
        return True
    return all(scope.surroundings.is_passive(path) for scope in scopes)


def _is_elsewhere(path: str, changes: Mapping[str, str], now: Scopes, before: Scopes) -> bool:
    """Whether no tool of the gate gets into this file's package, in any tree that has the file."""
    if changes[path] != "D" and not all(scope.surroundings.is_elsewhere(path) for scope in now()):
        return False
    return changes[path] == "A" or all(scope.surroundings.is_elsewhere(path) for scope in before())


def _browser_tests(scopes: Sequence[Scope], paths: Sequence[str]) -> dict[TestFile, Reason]:
    """A browser test imports nothing of its app.

    Any path may be a part of that app, unless it is such a test or is mapped to one.
    """
    tests = []
    placed = set()
    for scope in scopes:
        if not scope.project.browses:
            continue
        for file in scope.project.tests:
            tests.append(TestFile(file, scope.project.name))
            placed.add(file)
            placed.update(scope.mapped(file))
    for path in paths:
        if path not in placed:
            return dict.fromkeys(tests, Reason.about(Why.SERVED, path))
    return {}
