"""Which of the changed files are the change itself, and which are there to test it."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from truegreen.check.turns import Turn
from truegreen.context.tree import TreeContext
from truegreen.model.naming import is_named_for_tests
from truegreen.plan.only_tests import imported_by, inline_test_lines, only_tests
from truegreen.syntax.dialects import is_module


class ChangedSources(Struct, frozen=True, kw_only=True):
    """The changed files, by the part that they play."""

    # What is neither only a test, nor there for the tests, nor a manifest, a config or a document.
    paths: set[str]
    # The files that are tests and nothing else.
    tests: set[str]
    # For each source that holds tests, their lines.
    test_lines: dict[str, set[int]]


class _Roles:
    """What the test gates say that each file is for."""

    def __init__(self, context: TreeContext, turns: Iterable[Turn]) -> None:
        self._kinds = []
        # The files that a runner lists.
        self.listed: set[str] = set()
        # The runners' configs and set-up files.
        self._support: set[str] = set()
        for turn in turns:
            self._kinds.append(turn.inputs.kinds)
            if turn.files is None:
                continue
            self._support.update(turn.files.suite.configs)
            for project in turn.files.suite.projects:
                self.listed.update(project.tests)
                self._support.update(project.setup)
        self.tests = only_tests(context.tree, self.listed)

    def looks_like_source(self, path: str) -> bool:
        if path in self._support:
            return False
        if any(kinds.shared(path) or kinds.harmless(path) for kinds in self._kinds):
            return False
        if path in self.listed:
            return path not in self.tests
        return not is_named_for_tests(path)


def changed_sources(
    context: TreeContext, turns: Iterable[Turn], changed: Collection[str]
) -> ChangedSources:
    """Sort the changed files by what the planned test gates know of them.

    Whatever a module looks like, it is a source if a source imports it.
    """
    tree = context.tree
    roles = _Roles(context, turns)
    paths = set(filter(roles.looks_like_source, changed))
    other_modules = set(filter(is_module, changed)) - paths
    if other_modules:
        modules = filter(is_module, tree.blobs)
        all_sources = list(filter(roles.looks_like_source, modules))
        paths.update(other_modules & imported_by(context, all_sources))
    with_tests_inside = paths & roles.listed & tree.blobs.keys()
    return ChangedSources(
        paths=paths,
        tests=roles.tests - paths,
        test_lines=inline_test_lines(tree, with_tests_inside),
    )
