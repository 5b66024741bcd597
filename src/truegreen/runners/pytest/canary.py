"""The self-test of the probe under pytest."""

from truegreen.runners.ways import python
from truegreen.runners.ways.canary import Canary

CANARY = Canary(
    command=("-m", "pytest"),
    # The project's own plugins need the project's files.
    env={"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    configs={"pytest.ini": "[pytest]\n"},
    file_name="test_{}.py",
    head=python.OPEN_TEST,
    ways=python.WAYS,
    places=python.PLACES,
)
