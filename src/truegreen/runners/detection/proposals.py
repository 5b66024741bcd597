"""Names the gates that a tree's files call for, whatever this machine has installed."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.project.detection.activities import ci_activities
from truegreen.project.detection.checkers import PYTHON_PROGRAMS
from truegreen.project.detection.findings import Findings, Proposal, Skipped
from truegreen.project.detection.generated import generators
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.names import is_usual_check
from truegreen.project.detection.offers import NOT_REQUIRED
from truegreen.project.detection.packages import Package
from truegreen.project.detection.workspace_scripts import workspace_scripts
from truegreen.project.manifests import JS_MANIFESTS
from truegreen.runners.detection.javascript import javascript_gates
from truegreen.runners.detection.own_build import own_build
from truegreen.runners.detection.package import ONLY_SET_UP, further_checks, is_outermost, stem_of
from truegreen.runners.detection.python import python_gates
from truegreen.runners.detection.suites import drives_browser, with_threshold
from truegreen.runners.registry import RUNNERS


def find_proposals(layout: Layout) -> Findings:
    """The tests of every project, and the further checks of those that the team checks."""
    tests = [*javascript_gates(layout), *python_gates(layout)]
    tests = [with_threshold(layout, gate) for gate in tests]
    if not all(map(drives_browser, tests)):
        tests = list(map(_later_if_in_browser, tests))
    in_ci = {activity.folder for activity in ci_activities(layout)}
    outermost = [one for one in layout.folders_with(*JS_MANIFESTS) if is_outermost(layout, one)]
    if build := own_build(layout, tests):
        tests.insert(0, build)
    found = Findings()
    for folder in sorted({"", *in_ci, *outermost, *(gate.folder for gate in tests)}):
        found.add(further_checks(layout, folder, tests))
    suites = [one.gate for one in found.proposals if one.gate.runner]
    if suites and (build := own_build(layout, [*tests, *suites])):
        tests.insert(0, build)
        found.skipped = [one for one in found.skipped if one.what != build.run]
    found.skipped += _inner_checks(layout, outermost)
    found.proposals = _without_covered(found.proposals)
    found.proposals += [Proposal(stem_of(gate), gate) for gate in tests]
    if all(one.gate.stage != "commit" for one in found.proposals):
        found.proposals = list(map(_for_commits, found.proposals))
    return found


def named(proposals: Iterable[Proposal], taken: Collection[str] = ()) -> dict[str, Proposal]:
    """Adds each gate's folder to the stem of its name, and a number if that name is taken."""
    found: dict[str, Proposal] = {}
    for proposal in sorted(proposals, key=lambda one: one.is_further):
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", f"{proposal.stem} {proposal.gate.dir}").strip("-")
        name = stem
        number = 1
        while name in found or name in taken:
            number += 1
            name = f"{stem}-{number}"
        found[name] = proposal
    return dict(sorted(found.items(), key=lambda item: item[1].gate.runner is not None))


def with_generators(layout: Layout, gates: dict[str, GateTable]) -> dict[str, GateTable]:
    """Has each JavaScript gate need the workspace's build, and what its framework generates.

    The builds come first in the result, and then the new gates that generate.
    """
    builds = {name: gate for name, gate in gates.items() if gate.outputs}
    users = [name for name in gates if name not in builds]
    users = [name for name in users if not is_python(gates[name])]
    users = [name for name in users if not gates[name].self_contained]
    folders = {gates[name].folder for name in users}
    proposals = named(Proposal("prepare", gate) for gate in generators(layout, folders))
    generating = {name: proposal.gate for name, proposal in proposals.items()}

    result = dict(builds)
    for name, gate in generating.items():
        result[name] = structs.replace(gate, needs=tuple(builds))
    result |= gates
    for name in users:
        own = [other for other in generating if generating[other].dir == gates[name].dir]
        result[name] = structs.replace(gates[name], needs=(*builds, *own))
    return result


def is_python(gate: GateTable) -> bool:
    """Whether a detected gate runs in the project's Python environment."""
    if gate.runner:
        return RUNNERS[gate.runner].language == "python"
    return command_of(gate).split()[0] in ("python3", *PYTHON_PROGRAMS)


def command_of(gate: GateTable) -> str:
    """What a gate without a runner runs, as a line for a shell."""
    if isinstance(gate.run, tuple):
        return shlex.join(gate.run)
    return gate.run or ""


def _inner_checks(layout: Layout, outermost: Collection[str]) -> Iterator[Skipped]:
    """The usual checks of the packages for which neither CI nor a workspace speaks."""
    members = [member.folder for member in workspace_scripts(layout).members]
    in_ci = {(activity.folder, activity.name) for activity in ci_activities(layout)}
    for folder in layout.folders_with(*JS_MANIFESTS):
        if folder in outermost or folder in members:
            continue
        package = Package(layout, folder)
        for name in filter(is_usual_check, package.scripts):
            if (folder, name) not in in_ci:
                yield Skipped(f"{package.command(name)} in {folder}", NOT_REQUIRED)


def _later_if_in_browser(gate: GateTable) -> GateTable:
    if drives_browser(gate):
        return structs.replace(gate, stage="full")
    return gate


def _for_commits(proposal: Proposal) -> Proposal:
    """With no gate in the commit stage, every commit would be incomplete."""
    return structs.replace(proposal, gate=structs.replace(proposal.gate, stage="commit"))


def _without_covered(proposals: list[Proposal]) -> list[Proposal]:
    """A Python tool that is only set up in a folder is run by the root's gate for it."""
    at_root = {one.stem for one in proposals if not one.gate.folder}
    return [
        one
        for one in proposals
        if not (one.source == ONLY_SET_UP and one.gate.folder and one.stem in at_root)
    ]
