"""Finds the test gates of Python projects."""

import re
from collections.abc import Iterator, Sequence

from truegreen.config.gates import GateTable
from truegreen.project.detection.activities import Activity
from truegreen.project.detection.layout import Layout
from truegreen.runners.pytest import PYTEST
from truegreen.runners.pytest.detection import (
    STARTS_PYTEST,
    mentions_pytest,
    pytest_gate,
    test_files,
    tested_projects,
)
from truegreen.runners.unittest import UNITTEST
from truegreen.runners.unittest.detection import STARTS_UNITTEST, unittest_gate

# For each runner, a regex for the words that start it.
STARTS = {PYTEST.name: STARTS_PYTEST, UNITTEST.name: STARTS_UNITTEST}
_COVERAGE_REPORT = re.compile(r"\bcoverage report\b")
_COVERAGE_CONFIGS = r"pyproject\.toml|setup\.cfg|tox\.ini|\.coveragerc"
# What may bring in tests that a plain run passes over.
_CHOOSES_TESTS = re.compile(r"(?<!\S)(?:-m \w+|--doctest\S*|--run\S*|(?![\w/]*test_)\w[\w/]*\.py)")


def python_gates(layout: Layout) -> Iterator[GateTable]:
    """A gate for each project with tests. In doubt it is pytest's, which runs unittest's too."""
    projects = tested_projects(layout)
    for folder in projects:
        gate = None
        if not mentions_pytest(layout, folder):
            gate = unittest_gate(layout, folder, test_files(layout, folder, projects), projects)
        yield gate or pytest_gate(layout, folder, projects)


def is_run_by_tests(layout: Layout, activity: Activity, tests: Sequence[GateTable]) -> bool:
    """Whether it starts a Python runner on a gate's tests, or only reports on their coverage."""
    commands = " ".join(f"{gate.run} {' '.join(gate.args)}" for gate in tests)
    if _COVERAGE_REPORT.search(activity.text):
        return "coverage report" in commands or not _has_threshold(layout, activity)
    start = re.search(rf"(?:^|\s|bin/|\./)({'|'.join(STARTS.values())})(\s|$)", activity.text)
    if start is None or activity.is_script or not tests:
        return False
    is_measured = "--cov" in commands or "coverage report" in commands
    if "--cov" in activity.text and not is_measured and _has_threshold(layout, activity):
        return False
    choices = _CHOOSES_TESTS.findall(activity.text[start.end() :])
    return all(choice in commands for choice in choices)


def _has_threshold(layout: Layout, activity: Activity) -> bool:
    settings = layout.text_of_files(activity.folder, _COVERAGE_CONFIGS)
    return bool(re.search(r"fail[_-]under", f"{activity.text} {settings}"))
