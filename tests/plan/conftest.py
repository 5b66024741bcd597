import pytest

from tests.support.project import Project


@pytest.fixture(scope="module")
def committed(request, tmp_path_factory):
    """The module's `FILES`, committed and never checked."""
    return Project(tmp_path_factory.mktemp("committed")).commit(request.module.FILES)


@pytest.fixture
def repository(committed):
    committed.git("reset", "-q", "--hard")
    committed.git("clean", "-qfd")
    return committed
