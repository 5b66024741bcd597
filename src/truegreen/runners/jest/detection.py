"""How to tell that a package uses Jest, and with which arguments."""

from truegreen.config.gates import GateTable
from truegreen.runners.invocation import Detection, Invocation, without_modes
from truegreen.runners.jest import JEST


def _read(invocation: Invocation) -> GateTable:
    return GateTable(runner=JEST.name, args=without_modes(invocation.arguments))


DETECTION = Detection(
    runner=JEST.name,
    programs=("jest",),
    read=_read,
    wrappers=(("react-scripts", "test"), ("craco", "test")),
    config_pattern=r"jest\.config\.\w+",
    is_implied_by_setup=True,
    source_pattern=r"""["']@jest/globals["']""",
    search_config_pattern=r"jest\.(config|workspace|projects)\.\w+",
)
