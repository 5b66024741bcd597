"""Finds the test gates of Python projects."""

from collections.abc import Iterator

from truegreen.config.gates import GateTable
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


def python_gates(layout: Layout) -> Iterator[GateTable]:
    """A gate for each project with tests. In doubt it is pytest's, which runs unittest's too."""
    projects = tested_projects(layout)
    for folder in projects:
        gate = None
        if not mentions_pytest(layout, folder):
            gate = unittest_gate(layout, folder, test_files(layout, folder, projects), projects)
        yield gate or pytest_gate(layout, folder, projects)
