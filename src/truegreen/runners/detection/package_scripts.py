"""Takes a package's script apart, and turns its test script into gates."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.project.detection.checkers import Check, read_check
from truegreen.project.detection.chores import is_idle
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell, Step, is_delegation
from truegreen.project.detection.workspace_scripts import is_taken_over, may_run_other_tests
from truegreen.runners.detection.file_runners import file_gates
from truegreen.runners.detection.invocations import gate_for

_NAMES_A_TEST_SCRIPT = re.compile(r"(^|[=,:])test")


class Parts(Struct):
    """A script, taken apart."""

    checks: list[Check] = []
    runners: list[GateTable] = []
    # From the first step that is neither, since that may prepare for all that follow it.
    rest: list[Step] = []


def parts_of(layout: Layout, folder: str, steps: Sequence[Step]) -> Parts:
    """Raises `NeedsShell` if a runner cannot stand alone."""
    parts = Parts()
    wanted = [step for step in steps if _does_work(layout, folder, step)]
    for index, step in enumerate(wanted):
        check = read_check(layout, folder, step)
        gates = _gates_for(layout, folder, step)
        if gates and parts.rest:
            raise NeedsShell
        if gates:
            parts.runners += gates
        elif parts.rest or not check or _builds_for(layout, folder, check, wanted[index + 1 :]):
            parts.rest.append(step)
        else:
            parts.checks.append(check)
    return parts


def script_gates(layout: Layout, package: Package) -> list[GateTable]:
    """A gate for each runner that the test script starts, and one for the steps after them.

    Raises `NeedsShell` unless each can stand alone.
    """
    parts = parts_of(layout, package.folder, package.test_steps())
    if not parts.rest:
        return parts.runners
    if not parts.runners:
        raise NeedsShell
    return [*parts.runners, gate_of_steps(package.folder, parts.rest)]


def gate_of_steps(folder: str, steps: Sequence[Step]) -> GateTable:
    """A gate that runs them in turn."""
    env = steps[0].env
    if any(step.env != env for step in steps):
        return GateTable(run=" && ".join(step.text for step in steps), dir=gate_dir(folder))
    command = " && ".join(step.command for step in steps)
    return GateTable(run=command, set_env=env, dir=gate_dir(folder))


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
    building = _steps_before_handover(layout)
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


def _steps_before_handover(layout: Layout) -> list[Step]:
    """The steps that matter, if other packages' tests follow them and nothing else does."""
    building = []
    has_handed_over = False
    for step in Package(layout, "").known_steps("test"):
        check = read_check(layout, "", step)
        if _does_work(layout, "", step) and (check is None or check.emits):
            if has_handed_over:
                return []
            building.append(step)
        elif is_delegation(step.words):
            has_handed_over = True
    if not has_handed_over:
        return []
    return building


def _builds_for(layout: Layout, folder: str, check: Check, later: Sequence[Step]) -> bool:
    """Whether it compiles, before a step that may use the result."""
    if not check.emits:
        return False
    checks = [read_check(layout, folder, step) for step in later]
    return any(one is None or one.checker.kind == "types" for one in checks)


def _does_work(layout: Layout, folder: str, step: Step) -> bool:
    """Other packages' tests get gates of their own. So does all that a workspace's tables run."""
    if is_taken_over(layout, folder, step):
        return False
    if is_delegation(step.words) and not may_run_other_tests(layout, step):
        return not any(_NAMES_A_TEST_SCRIPT.search(word) for word in step.words[1:])
    return not is_idle(step.command)
