import gc

import pytest

from scripts.bytecode import compile_source
from tests.support.project import ENGINE, Project


def pytest_sessionstart(session):
    """Hundreds of tests start the command, and PYTHONDONTWRITEBYTECODE would have each of them compile it."""
    if not hasattr(session.config, "workerinput"):
        compile_source()


def pytest_collection_finish():
    """The collector would otherwise go through all the collected tests again and again."""
    gc.freeze()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=[ENGINE] if ENGINE else ["bubblewrap", "none"])
def each_engine(request, project):
    """The project, once for each engine."""
    project.env["TRUEGREEN_ENGINE"] = request.param
    return project
