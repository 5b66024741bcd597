"""Finds the changes that bring a `full` gate into a commit check."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from truegreen.config.gates import CommandGate, TestGate
from truegreen.config.globs import matcher
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.model.suite import Suite
from truegreen.plan.scopes import scopes_of

# The gate of a name with its files, or None if its runner cannot list them.
ListFiles = Callable[[str], tuple[ResolvedGate, Suite] | None]


class _Files(Struct, frozen=True):
    """A gate's test files, and the changed paths that they import."""

    tests: set[str]
    imported: set[str]


def default_triggers(context: TreeContext, name: str, list_files: ListFiles) -> Mapping[str, str]:
    """The changes to the gate's test files, and to what only they and no commit gate import."""
    config = context.policy.gates[name]
    assert not isinstance(config, CommandGate)
    changes = context.changes
    files = _files_of(context, name, list_files)
    if files is None:
        return changes
    is_declared = matcher(config.file_globs)
    removed = {path for path, how in changes.items() if how == "D" and is_declared(path)}
    tests = files.tests | removed
    helpers = files.imported - tests
    for other, candidate in context.policy.gates.items():
        if not helpers or candidate.stage != "commit" or not isinstance(candidate, TestGate):
            continue
        if theirs := _files_of(context, other, list_files):
            helpers -= theirs.imported
    return {path: how for path, how in changes.items() if path in tests or path in helpers}


def _files_of(context: TreeContext, name: str, list_files: ListFiles) -> _Files | None:
    listed = list_files(name)
    if listed is None:
        return None
    gate, suite = listed
    scopes = scopes_of(gate, suite, context.tree)
    if context.base and "D" in context.changes.values():
        # Only the base knows who imported a file that is gone.
        scopes.extend(scopes_of(gate, suite, context.base.tree))
    imported = set()
    for path in context.changes:
        if any(path in scope.imported for scope in scopes):
            imported.add(path)
    return _Files({test.file for test in suite.test_files}, imported)
