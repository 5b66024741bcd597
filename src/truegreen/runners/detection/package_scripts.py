"""Turns a package's `test` script into gates."""

import re
import shlex
from collections.abc import Collection

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell, Step, is_delegation
from truegreen.runners.detection.file_runners import file_gates
from truegreen.runners.detection.invocations import gate_for

# Commands that judge nothing that a gate could, and make nothing that a test needs.
_IRRELEVANT = re.compile(
    r"(echo|exit|true|:|rimraf|rm|codecov|coveralls)( |$)"
    r"|(c8|nyc) report(?!.*(check-coverage|--100))"
)
_NAMES_A_TEST_SCRIPT = re.compile(r"(^|[=,:])test")


def script_gates(layout: Layout, package: Package) -> list[GateTable]:
    """A gate for each runner that the script starts, and one for the steps after them.

    Raises `NeedsShell` unless each can stand alone: a step before a runner may prepare for it.
    """
    runners = []
    later: list[Step] = []
    for step in package.test_steps():
        if not _matters(package, step):
            continue
        gates = _gates_for(layout, package.folder, step)
        if not gates:
            later.append(step)
        elif later:
            raise NeedsShell
        else:
            runners.extend(gates)
    if not later:
        return runners
    env = later[0].env
    if not runners or any(step.env != env for step in later):
        raise NeedsShell
    command = " && ".join(shlex.join(step.words) for step in later)
    return [*runners, GateTable(run=command, set_env=env, dir=gate_dir(package.folder))]


def runner_within(layout: Layout, package: Package) -> GateTable | None:
    """The first runner that a `test` script starts, whatever comes before it."""
    try:
        for step in package.test_steps():
            if gate := gate_for(layout, package.folder, step):
                return gate
    except NeedsShell:
        return None
    return None


def workspace_build(layout: Layout, folders: Collection[str]) -> GateTable | None:
    """The build, where the root's script builds the packages and then hands over to their tests.

    Those tests get gates of their own.
    """
    building = _steps_before_handover(Package(layout, ""))
    if not building:
        return None
    built = []
    for folder in folders:
        built += [literal(path) for path in Package(layout, folder).built_folders()]
    if not built or any(_runs_tests(layout, step) for step in building):
        return None
    # One glob, since each must match and the script need not build every package.
    glob = ",".join(sorted(built))
    if len(built) > 1:
        glob = "{" + glob + "}"
    return GateTable(run=" && ".join(step.text for step in building), outputs=(f"{glob}/**",))


def _gates_for(layout: Layout, folder: str, step: Step) -> list[GateTable]:
    if gate := gate_for(layout, folder, step):
        return [gate]
    return file_gates(layout, folder, step)


def _runs_tests(layout: Layout, root_step: Step) -> bool:
    try:
        return gate_for(layout, "", root_step) is not None
    except NeedsShell:  # It starts a runner in a way that no test gate can.
        return True


def _steps_before_handover(root: Package) -> list[Step]:
    """The steps that matter, if other packages' tests follow them and nothing else does."""
    building = []
    has_handed_over = False
    for step in root.known_steps("test"):
        if _matters(root, step):
            if has_handed_over:
                return []
            building.append(step)
        elif is_delegation(step.words):
            has_handed_over = True
    if not has_handed_over:
        return []
    return building


def _matters(package: Package, step: Step) -> bool:
    """Linters and other packages' tests get gates of their own. Other packages' builds do not."""
    if is_delegation(step.words):
        return not any(_NAMES_A_TEST_SCRIPT.search(word) for word in step.words[1:])
    return not package.is_check(step) and not _IRRELEVANT.match(" ".join(step.words))
