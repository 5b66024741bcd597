"""The table of JavaScript runners' detections, and the test gate for a command that starts one."""

import re

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.model.paths import ancestors, basename
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.scripts import NeedsShell, Step
from truegreen.runners.deno import detection as deno
from truegreen.runners.flags import Flags
from truegreen.runners.invocation import Detection, Invocation, without_modes
from truegreen.runners.jest import detection as jest
from truegreen.runners.mocha import detection as mocha
from truegreen.runners.node import detection as node
from truegreen.runners.playwright import detection as playwright
from truegreen.runners.vitest import detection as vitest

# Where several could fit a package, the first is taken.
_IN_ORDER = (
    deno.DETECTION,
    vitest.DETECTION,
    jest.DETECTION,
    mocha.DETECTION,
    node.DETECTION,
    playwright.DETECTION,
)
DETECTIONS = {detection.runner: detection for detection in _IN_ORDER}

_COVERAGE_TOOLS = ("c8", "nyc")
_COVERAGE_CONFIGS = r"\.(c8|nyc)rc(\.\w+)?|(c8|nyc)\.config\.\w+"
_CONFIG_OPTIONS = ("--config", "--nycrc-path")
_THRESHOLD = re.compile(r"""(?i)(check-?coverage|["']100["']|\bextends)(?!["']?\s*[:=]\s*false)""")


def gate_for(layout: Layout, folder: str, step: Step) -> GateTable | None:
    """None if the command starts no runner that has an adapter. It may raise `NeedsShell`."""
    if _checks_coverage(layout, folder, step.words):
        raise NeedsShell
    words = _without_coverage_tool(step.words)
    gate = _through_program(layout, folder, words) or _through_wrapper(words)
    if gate is None:
        return None
    return structs.replace(gate, set_env=step.env, dir=gate_dir(folder))


def only_measures_tests(layout: Layout, folder: str, words: list[str]) -> bool:
    """Whether it runs the `test` script under a coverage tool that has no threshold."""
    if words[0] not in _COVERAGE_TOOLS or words[-1] != "test":
        return False
    return words[-2] in ("run", "npm", "pnpm", "yarn") and not _checks_coverage(
        layout, folder, words
    )


def _through_program(layout: Layout, folder: str, words: list[str]) -> GateTable | None:
    for index, word in enumerate(words):
        detection = _detection_of(word)
        if detection is None:
            continue
        invocation = Invocation(layout, folder, _program_name(word), words[index + 1 :])
        gate = detection.read(invocation)
        if gate is None:
            continue
        launcher = words[:index]
        if launcher in ([], ["pnpm"], ["yarn"], ["yarn", "run"]):
            return gate
        return structs.replace(gate, command=(*launcher, word, *detection.subcommand))
    return None


def _through_wrapper(words: list[str]) -> GateTable | None:
    command = tuple(words[:2])
    for detection in DETECTIONS.values():
        if command in detection.wrappers:
            args = without_modes(words[2:])
            return GateTable(runner=detection.runner, command=command, args=args)
    return None


def _program_name(word: str) -> str:
    return re.sub(r"\.m?js$", "", basename(word))


def _detection_of(word: str) -> Detection | None:
    program = _program_name(word)
    for detection in DETECTIONS.values():
        if program in detection.programs:
            return detection
    return None


def _checks_coverage(layout: Layout, folder: str, words: list[str]) -> bool:
    """Whether c8, nyc or borp holds the run to a threshold.

    Only the whole script can then stand for the tests.
    """
    if words[0] not in (*_COVERAGE_TOOLS, "borp"):
        return False
    if "--100" in words or any(_THRESHOLD.match(word.lstrip("-")) for word in words):
        return True
    if words[0] not in _COVERAGE_TOOLS:
        return False
    if Flags(words, _CONFIG_OPTIONS).values(*_CONFIG_OPTIONS):
        return True  # A config of another name may set one.
    return any(_THRESHOLD.search(_coverage_settings(layout, above)) for above in ancestors(folder))


def _coverage_settings(layout: Layout, folder: str) -> str:
    manifest = layout.manifest(folder)
    inline = [manifest.table(tool) for tool in _COVERAGE_TOOLS]
    return f"{inline} {layout.text_of_files(folder, _COVERAGE_CONFIGS)}"


def _without_coverage_tool(words: list[str]) -> list[str]:
    """Without a threshold, c8 and nyc only report."""
    if words[0] not in _COVERAGE_TOOLS:
        return words
    for index, word in enumerate(words):
        if _detection_of(word):
            return words[index:]
    return words
