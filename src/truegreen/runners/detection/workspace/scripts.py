"""The gates that the scripts of a workspace's packages call for."""

from collections.abc import Callable, Collection

from msgspec import Struct

from truegreen.config.gates import GateTable, Stage
from truegreen.config.workspace.tables import UPSTREAM, Member
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection import names
from truegreen.project.detection.findings import Proposal, Skipped
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.packages import Package
from truegreen.project.detection.script_order import BUILD, ScriptOrder
from truegreen.project.detection.task_settings import ROOT
from truegreen.project.detection.workspace_scripts import WorkspaceScripts, is_build
from truegreen.runners.detection.package import package_proposals
from truegreen.runners.detection.workspace.folding import Stemmed, stemmed
from truegreen.runners.registry import RUNNERS

_NOT_RUN_THERE = "the team's commands pass over the package"
# The stem for a script that checks nothing.
PLACEHOLDER = "placeholder"


class Fitting(Struct, frozen=True):
    """What is known of this machine."""

    why_it_cannot_pass: Callable[[Proposal], str | None]
    # Why a test gate's runner cannot be seen into.
    unsupported: Callable[[GateTable], Diagnostic | None]


class ScriptGates(Struct):
    """What one script comes to in the packages that have it."""

    wanted: list[tuple[Member, list[Stemmed]]] = []
    # Why each other package gets no gate for it, by its folder.
    left_out: dict[str, str] = {}


class PackageScripts:
    """Works that out for the scripts that the team runs, and for those that they wait for.

    `run_in` has the folders in which the team runs each script. Needs go by the scripts' names.
    """

    def __init__(
        self,
        layout: Layout,
        scripts: WorkspaceScripts,
        members: list[Member],
        run_in: dict[str, set[str]],
        fitting: Fitting,
    ) -> None:
        self._layout = layout
        self._members = members
        self._run_in = run_in
        self._fitting = fitting
        self._order = ScriptOrder(layout, scripts)
        self._known = {name for member in members for name in member.scripts}
        # The root's scripts that some package waits for.
        self.root_steps: set[str] = set()
        # The packages' scripts that something waits for.
        self._awaited: set[str] = set()
        if self._order.has_built_entries and BUILD in self._known:
            self._awaited.add(BUILD)
        self._follow_needs()
        # The gates as they stand in their packages.
        self.proposals: list[Proposal] = []
        self.skipped: list[Skipped] = []

    @property
    def must_build(self) -> bool:
        """Whether some package cannot be imported before it is built."""
        return self._order.has_built_entries

    def gates(self) -> dict[str, ScriptGates]:
        """By script, those that others wait for first."""
        found = {}
        for script in dict.fromkeys([*sorted(self._awaited), *self._run_in]):
            found[script] = ScriptGates()
            for member in self._having(script):
                self._add(found[script], member, script)
        return found

    def _follow_needs(self) -> None:
        waiting = [*self._run_in, *self._awaited]
        for script in waiting:  # It grows as it is read.
            members = self._having(script)
            needs = {need for member in members for need in self._order.needs(member, script)}
            for need in sorted(needs):
                name = need.removeprefix(UPSTREAM)
                if need.startswith(ROOT):
                    self.root_steps.add(need.partition("#")[2])
                    continue
                if name not in self._known:
                    name = name.rpartition(":")[0]
                if name in self._known:
                    self._awaited.add(name)
                    waiting += {name}.difference(waiting)

    def _having(self, script: str) -> list[Member]:
        return [member for member in self._members if script in member.scripts]

    def _add(self, gates: ScriptGates, member: Member, script: str) -> None:
        is_run = member.folder in self._run_in.get(script, ())
        is_awaited = script in self._awaited
        needs = self._order.needs(member, script)
        if is_awaited or (is_run and is_build(script)):
            stage: Stage = "commit" if is_run else "manual"
            outputs = self._order.outputs(member, script) if is_awaited else ()
            build = stemmed(self._whole(member, script), needs=needs, outputs=outputs, stage=stage)
            gates.wanted.append((member, [build]))
            return
        if not is_run:
            gates.left_out[member.folder] = _NOT_RUN_THERE
            return
        proposals = self._checks(member, script)
        if isinstance(proposals, str):
            gates.left_out[member.folder] = proposals
            return
        self.proposals += proposals
        tables = [stemmed(one, needs=needs, stage=_stage_of(script, one)) for one in proposals]
        gates.wanted.append((member, tables))

    def _checks(self, member: Member, script: str) -> list[Proposal] | str:
        """The gates for a script, or why it gets none."""
        found = package_proposals(self._layout, member.folder, [script])
        if not found.proposals and found.skipped:
            return found.skipped[0].reason
        if not found.proposals:
            # Such a script often ends in `exit 1`. Once it is edited, it runs.
            return [Proposal(PLACEHOLDER, GateTable(run="true", dir=member.folder))]
        if found.skipped or any(self._fitting.unsupported(one.gate) for one in found.proposals):
            return [self._whole(member, script)]
        causes = [self._fitting.why_it_cannot_pass(proposal) for proposal in found.proposals]
        if any(causes) and self._may_lack_tests(member, script):
            return [self._whole(member, script)]
        if all(causes):
            return str(causes[0])
        for proposal, cause in zip(found.proposals, causes, strict=True):
            if cause:
                self.skipped.append(Skipped(f"{proposal.stem} in {member.folder}", cause))
        return [one for one, cause in zip(found.proposals, causes, strict=True) if not cause]

    def _may_lack_tests(self, member: Member, script: str) -> bool:
        """Such a script runs whole, and so finds the package's first test."""
        configs = self._layout.text_of_files(member.folder, r".*\.config\.\w+")
        return "passWithNoTests" in member.scripts[script] + configs

    def _whole(self, member: Member, script: str) -> Proposal:
        command = Package(self._layout, member.folder).command(script)
        return Proposal(script, GateTable(run=command, dir=gate_dir(member.folder)))


def usual_scripts(
    layout: Layout, scripts: WorkspaceScripts, tested: Collection[str]
) -> dict[str, set[str]]:
    """Where to run the usual scripts of which the root says nothing.

    `tested` has the folders whose own tests would get gates, were there no workspace.
    """
    root = Package(layout, "")
    projects = set(layout.folders_with("package.json"))
    lints = any(map(names.names_linting, [*root.scripts, *scripts.folders]))
    found: dict[str, set[str]] = {}
    for member in scripts.members:
        for name in member.scripts:
            is_test = name == "test" and member.folder in tested and not scripts.runs_tests
            is_lint = names.is_usual_check(name) and member.folder in projects and not lints
            if is_test or is_lint:
                found.setdefault(name, set()).add(member.folder)
    return found


def _stage_of(script: str, proposal: Proposal) -> Stage:
    """No commit waits for a browser."""
    runner = proposal.gate.runner
    if "e2e" in script or (runner and RUNNERS[runner].launches_browsers):
        return "full"
    return proposal.gate.stage
