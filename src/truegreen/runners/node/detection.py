"""How to tell that a package uses node:test, whether directly or through tsx or borp."""

from truegreen.config.gates import GateTable
from truegreen.config.globs import matching
from truegreen.project.detection.operands import operand_globs
from truegreen.project.detection.scripts import NeedsShell
from truegreen.project.detection.yaml_configs import read_yaml_config
from truegreen.runners import node_options
from truegreen.runners.flags import Flags
from truegreen.runners.invocation import MODES, SCRIPT_ENDINGS, Detection, Invocation
from truegreen.runners.node import NODE

_BORP_PATTERN = "**/*.test.{js,cjs,mjs}"
_BORP_VALUED = (
    "--reporter",
    "-r",
    "--concurrency",
    "-c",
    "--timeout",
    "-t",
    "--pattern",
    "-p",
    "--lines",
)


def _read(invocation: Invocation) -> GateTable | None:
    if invocation.program == "borp":
        return _read_borp(invocation)
    if "--test" not in invocation.arguments:
        return None
    flags = Flags(invocation.arguments, node_options.VALUED)
    command = None
    if invocation.program != "node":
        command = (invocation.program,)
    return GateTable(
        runner=NODE.name,
        command=command,
        args=tuple(flags.without(None, *MODES)),
        tests=operand_globs(
            invocation.layout, invocation.folder, flags.operands, [f"**/*.{SCRIPT_ENDINGS}"]
        ),
    )


def _read_borp(invocation: Invocation) -> GateTable:
    """Reads borp as node:test with a default pattern, unless it must compile TypeScript first."""
    layout = invocation.layout
    flags = Flags(invocation.arguments, _BORP_VALUED)
    has_typescript = layout.files_in(invocation.folder, r"tsconfig\.json")
    if has_typescript and not flags.values("--no-typescript", "-T"):
        raise NeedsShell
    patterns = flags.operands or flags.values("--pattern", "-p") or _borp_patterns(invocation)
    tests = operand_globs(invocation.layout, invocation.folder, patterns, [_BORP_PATTERN])
    if not tests or not matching(tests, layout.paths):
        raise NeedsShell
    args = [f"--test-concurrency={count}" for count in flags.values("--concurrency", "-c")]
    if flags.values("--expose-gc"):
        args.append("--expose-gc")
    return GateTable(runner=NODE.name, args=tuple(args), tests=tests)


def _borp_patterns(invocation: Invocation) -> list[str]:
    text = invocation.layout.text_of_files(invocation.folder, r"\.borp\.ya?ml")
    files = read_yaml_config(text).get("files")
    if isinstance(files, list):
        return [str(file) for file in files]
    return [_BORP_PATTERN]


DETECTION = Detection(
    runner=NODE.name,
    programs=("node", "tsx", "borp"),
    read=_read,
    source_pattern=r"""["']node:test["']""",
)
