"""Which of the changed files are the change itself, and which are there to test it."""

from collections.abc import Collection

from msgspec import Struct

from truegreen.check.session import Session
from truegreen.features.controls.baseline import Baseline
from truegreen.model.naming import is_named_for_tests
from truegreen.plan.only_tests import imported_by, inline_test_lines, only_tests
from truegreen.syntax.dialects import is_module


class ChangedSources(Struct, frozen=True):
    # What is neither only a test, nor there for the tests, nor a manifest, a config or a document.
    paths: set[str]
    # The changed files that are tests and nothing else.
    tests: set[str]
    # For each source that holds tests, their lines.
    test_lines: dict[str, set[int]]


def changed_sources(
    session: Session, baseline: Baseline, gates: Collection[str], changed: Collection[str]
) -> ChangedSources:
    """Whatever a module looks like, it is a source if a source imports it."""
    tree = session.tree
    subjects = [baseline.planned(gate)[0] for gate in gates]
    suites = [subject.recall.suite for subject in subjects if subject.recall]
    projects = [project for suite in suites for project in suite.projects]
    listed = {path for project in projects for path in project.tests}
    tests = only_tests(tree, listed)
    aids = {path for project in projects for path in project.setup}
    aids.update(path for suite in suites for path in suite.configs)

    def looks_like_source(path: str) -> bool:
        if path in aids or any(
            subject.kinds.shared(path) or subject.kinds.harmless(path) for subject in subjects
        ):
            return False
        if path in listed:
            return path not in tests
        return not is_named_for_tests(path)

    paths = set(filter(looks_like_source, changed))
    if doubtful := {path for path in changed if path not in paths and is_module(path)}:
        modules = [path for path in tree.blobs if is_module(path) and looks_like_source(path)]
        paths |= doubtful & imported_by(session, modules)
    return ChangedSources(
        paths, tests - paths, inline_test_lines(tree, paths & listed & tree.blobs.keys())
    )
