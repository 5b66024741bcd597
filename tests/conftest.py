import compileall
from pathlib import Path

import pytest

import truegreen
from tests.support.project import ENGINE, Project


def pytest_sessionstart(session):
    """Hundreds of tests start the command, and PYTHONDONTWRITEBYTECODE would have each of them compile it."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(Path(truegreen.__file__).parent, quiet=2)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=[ENGINE] if ENGINE else ["bubblewrap", "none"])
def each_engine(request, project):
    """The project, once for each engine."""
    project.env["TRUEGREEN_ENGINE"] = request.param
    return project
