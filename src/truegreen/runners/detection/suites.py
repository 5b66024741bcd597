"""Compares the ways in which a project starts its runners, to tell a second suite from a rerun."""

import posixpath
import re
from collections.abc import Iterable

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.project.detection.activities import Activity, ci_activities
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell
from truegreen.runners.detection.invocations import DETECTIONS
from truegreen.runners.detection.package_scripts import parts_of
from truegreen.runners.flags import Flags
from truegreen.runners.registry import RUNNERS

# These shape a report or spread the work. The first kind may have its value as the next word.
_INCIDENTAL_WITH_VALUE = ("--reporter", "--reporters", "-R", "--maxWorkers", "--outputFile", "-w")
_INCIDENTAL = re.compile(
    r"--(no-)?(coverage|collectCoverage|experimental-test-coverage|junit-path|outputFile|colors?"
    r"|verbose|silent|bail|runInBand|parallel|retry|logHeapUsage).*|-i"
)
_INCIDENTAL_VARIABLES = ("CI", "FORCE_COLOR", "NO_COLOR", "DEBUG")
_CONFIG_OPTIONS = ("-c", "--config")
_THRESHOLD = re.compile(r"^[^/\n]*\b(coverageThreshold|thresholds)\b", re.M)
_SLOW = re.compile(r"e2e|end.to.end|integration|browser|smoke|acceptance|visual|bench|perf")


def repeats(gate: GateTable, others: Iterable[GateTable]) -> bool:
    """Whether one of the others runs the same tests in the same way, and maybe more."""
    return any(_is_part_of(gate, other) or _names_config_of(gate, other) for other in others)


def drives_browser(gate: GateTable) -> bool:
    """Whether its runner launches browsers."""
    return gate.runner is not None and RUNNERS[gate.runner].launches_browsers


def staged(gate: GateTable, activity: Activity) -> GateTable:
    """A second suite waits for the `full` stage if it drives a browser, or is named as slow."""
    if drives_browser(gate) or _SLOW.search(f"{activity.name} {gate.args} {gate.tests}"):
        return structs.replace(gate, stage="full")
    return gate


def runs_elsewhere(gate: GateTable, others: Iterable[GateTable]) -> bool:
    """Whether its runtime is not that of any of the package's own tests."""
    runtimes = {RUNNERS[one.runner].runtime for one in others if one.runner}
    return bool(runtimes and gate.runner and RUNNERS[gate.runner].runtime not in runtimes)


def has_other_launcher(gate: GateTable, others: Iterable[GateTable]) -> bool:
    """Whether it starts with a program that no other gate does, as `docker compose run` may be."""
    known = {"node", "tsx", *(other.command[0] for other in others if other.command)}
    return gate.command is not None and gate.command[0] not in known


def with_threshold(layout: Layout, gate: GateTable) -> GateTable:
    """Has a gate measure coverage if CI does, and the runner's config then sets a threshold."""
    detection = DETECTIONS.get(gate.runner or "")
    if detection is None or detection.search_config_pattern is None or _measures(gate):
        return gate
    inline = layout.manifest(gate.folder).table(detection.runner)
    config = layout.text_of_files(gate.folder, detection.search_config_pattern)
    if not _THRESHOLD.search(config) and "coverageThreshold" not in inline:
        return gate
    for activity in ci_activities(layout):
        for other in _runners_of(layout, activity):
            if _measures(other) and _is_part_of(gate, other):
                return structs.replace(gate, args=(*gate.args, "--coverage"))
    return gate


def _runners_of(layout: Layout, activity: Activity) -> list[GateTable]:
    try:
        return parts_of(layout, activity.folder, activity.steps or []).runners
    except NeedsShell:
        return []


def _measures(gate: GateTable) -> bool:
    return bool({"--coverage", "--collectCoverage", "--coverage.enabled"}.intersection(gate.args))


def _is_part_of(gate: GateTable, other: GateTable) -> bool:
    if _essentials(gate) != _essentials(other):
        return False
    if not _chosen_files(gate) <= _chosen_files(other):
        return False
    own = Flags(_telling_args(gate), ["--project"])
    others = Flags(_telling_args(other), ["--project"])
    projects = set(others.values("--project"))
    if projects and not set(own.values("--project") or ["*"]) <= projects:
        return False
    # Checking types only adds to a run.
    return own.without("--project") in (
        others.without("--project"),
        others.without("--project", "--typecheck"),
    )


def _names_config_of(gate: GateTable, other: GateTable) -> bool:
    """Whether it only names the config that a browser suite finds in its own folder."""
    if not drives_browser(gate) or gate.runner != other.runner or other.args:
        return False
    flags = Flags(gate.args, _CONFIG_OPTIONS)
    named = [posixpath.join(gate.folder, path) for path in flags.values(*_CONFIG_OPTIONS)]
    if len(named) != 1 or flags.without(*_CONFIG_OPTIONS):
        return False
    usual = rf"{re.escape(other.folder)}(/{gate.runner}\.config\.\w+)?"
    return bool(re.fullmatch(usual, posixpath.normpath(named[0])))


def _chosen_files(gate: GateTable) -> set[str]:
    """Its globs, where "" stands for the files that the runner finds by itself."""
    return {glob for glob in gate.tests or () if not glob.startswith("!")} or {""}


def _essentials(gate: GateTable) -> object:
    env = {name: gate.set_env[name] for name in gate.set_env if name not in _INCIDENTAL_VARIABLES}
    return gate.runner, gate.command, gate.run, gate.each, gate.dir, env


def _telling_args(gate: GateTable) -> list[str]:
    words = Flags(gate.args, _INCIDENTAL_WITH_VALUE).without(*_INCIDENTAL_WITH_VALUE)
    return [word for word in words if not _INCIDENTAL.fullmatch(word)]
