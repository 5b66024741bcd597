import pytest

from tests.support.fixing import CONFIG, TEXT


@pytest.fixture
def fixing(project):
    """A repository in which `ugly` fails the check, and the fixer writes `neat` in its place."""
    project.env["TRUEGREEN_ENGINE"] = "none"
    return project.configure(CONFIG).commit({"a.txt": TEXT, "b.txt": TEXT})


@pytest.fixture
def hooked(fixing):
    assert fixing.truegreen("hook", "install").code == 0
    return fixing
