import pytest

from scripts.toolchain import toolchain
from tests.support.project import Project


@pytest.fixture(scope="module")
def passed(request, tmp_path_factory):
    """The module's `FILES`, checked once. No commit has passed, so there is no base: only the ledger can help."""
    project = Project(tmp_path_factory.mktemp("reuse")).commit()
    if runner := getattr(request.module, "RUNNER", None):
        project.use(runner)
    if runner == "pytest":  # Older ones record no functions.
        project.env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    project.stage(request.module.FILES).check()
    return project


@pytest.fixture
def warm(passed):
    """That project with its files as they passed, for tests that only plan."""
    passed.git("checkout-index", "--all", "--force")
    passed.git("clean", "-qfd")
    return passed
