"""How to tell that a package uses Vitest, and with which arguments."""

from truegreen.config.gates import GateTable
from truegreen.runners.invocation import Detection, Invocation, without_modes
from truegreen.runners.vitest import VITEST

_RUNS_THE_TESTS = ("run", "watch", "dev")
_DOES_SOMETHING_ELSE = ("bench", "related", "list", "typecheck")


def _read(invocation: Invocation) -> GateTable | None:
    arguments = invocation.arguments
    subcommand = next(iter(arguments), "")
    if subcommand in _DOES_SOMETHING_ELSE:
        return None
    if subcommand in _RUNS_THE_TESTS:
        arguments = arguments[1:]
    # The subcommand may also follow the options.
    arguments = [word for word in arguments if word != "run"]
    return GateTable(runner=VITEST.name, args=without_modes(arguments))


DETECTION = Detection(
    runner=VITEST.name,
    programs=("vitest",),
    read=_read,
    config_pattern=r"vitest\.(config|workspace|projects)\.\w+",
    is_implied_by_setup=True,
    source_pattern=r"""["']vitest["']""",
    search_config_pattern=r"(vite|vitest)\.(config|workspace|projects)\.\w+",
)
