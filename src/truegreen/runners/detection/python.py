"""Finds the test gates of Python projects."""

from collections.abc import Iterator

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.runners.pytest.detection import mentions_pytest, pytest_gate, tested_projects


def python_gates(layout: Layout) -> Iterator[GateTable]:
    """A gate for each project with tests: Django's own command, or else pytest."""
    projects = tested_projects(layout)
    for folder in projects:
        if layout.files_in(folder, r"manage\.py") and not mentions_pytest(layout, folder):
            yield GateTable(run="python3 manage.py test", dir=gate_dir(folder))
        else:
            yield pytest_gate(layout, folder, projects)
