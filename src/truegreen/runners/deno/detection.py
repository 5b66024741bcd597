"""How to tell that a project uses `deno test`, and with which arguments."""

from truegreen.config.gates import GateTable
from truegreen.model.paths import contains
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.operands import operand_globs
from truegreen.project.manifests import DENO_CONFIG_PATTERN
from truegreen.runners.deno import DENO
from truegreen.runners.deno.config import VALUED, split_arguments
from truegreen.runners.flags import Flags
from truegreen.runners.invocation import MODES, SCRIPT_ENDINGS, Detection, Invocation

_TESTS_IN_A_FOLDER = [
    f"**/{{*_,*.,}}test.{SCRIPT_ENDINGS}",
    f"**/__tests__/**/*.{SCRIPT_ENDINGS}",
]


def runs_workspace_member(layout: Layout, gate: GateTable, folder: str) -> bool:
    """Whether the gate tests a whole Deno workspace, of which the folder is a member."""
    if gate.runner != DENO.name or gate.tests or not contains(gate.folder, folder):
        return False
    return bool(layout.files_in(folder, DENO_CONFIG_PATTERN))


def _read(invocation: Invocation) -> GateTable | None:
    if invocation.arguments[:1] != ["test"]:
        return None
    own, for_the_tests = split_arguments(invocation.arguments[1:])
    flags = Flags(own, VALUED)
    return GateTable(
        runner=DENO.name,
        args=(*flags.without(None, *MODES), *for_the_tests),
        tests=operand_globs(
            invocation.layout, invocation.folder, flags.operands, _TESTS_IN_A_FOLDER
        ),
    )


DETECTION = Detection(
    runner=DENO.name,
    programs=("deno",),
    read=_read,
    config_pattern=DENO_CONFIG_PATTERN,
    owns_configured_folders=True,
    source_pattern=r"Deno\.test",
)
