"""The gates for a tree without a config: those that it calls for and this machine can run."""

from msgspec import Struct, structs

from truegreen.config.gates import GateTable, TestGate
from truegreen.config.schema import Sandbox
from truegreen.config.workspace.tables import Workspace
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection.findings import Proposal, Skipped
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell, steps_of_line
from truegreen.project.detection.uninstalled import is_passed_over
from truegreen.project.detection.version_files import version_files
from truegreen.project.extensions import Extension, build_gate, find_extensions
from truegreen.project.installed.toolchain import which
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.deno.detection import runs_workspace_member
from truegreen.runners.detection.javascript import lacks_tests
from truegreen.runners.detection.package_scripts import runner_within
from truegreen.runners.detection.proposals import (
    command_of,
    find_proposals,
    is_python,
    named,
    with_generators,
)
from truegreen.runners.detection.workspace.scripts import Fitting
from truegreen.runners.detection.workspace.tables import find_workspace
from truegreen.runners.registry import RUNNERS
from truegreen.runners.versions import plain_command, unsupported
from truegreen.sandbox.toolsets import HostToolsets
from truegreen.state.cache import Cache

_SHELL_BUILTINS = ("cd", "exit")


class LeftOut(Struct, frozen=True):
    """A gate that could not pass on this machine."""

    gate: GateTable
    cause: str


class RunsWhole(Struct, frozen=True):
    """Why a gate's tests run as one command, and the test gate that could take its place."""

    cause: str
    instead: GateTable | None = None
    # What the user must do before it can.
    remedy: str = ""


class Detected(Struct, frozen=True):
    """What `detect_gates` found. Each table goes by the gates' names."""

    gates: dict[str, GateTable]
    left_out: dict[str, LeftOut]
    runs_whole: dict[str, RunsWhole]
    # Where the project runs each gate's command, if that is known.
    sources: dict[str, str] = {}
    # The checks that get no gate on any machine.
    skipped: list[Skipped] = []
    # Ignored files that the gates need, for `sandbox.lend`.
    lend: tuple[str, ...] = ()
    # The gates of a workspace's packages.
    workspace: Workspace | None = None
    # Whether a commit hook of the project's rewrites files.
    hook_fixes: bool = False

    @property
    def offers_fixing(self) -> bool:
        """Whether `hooks.fix` would do what the project's own hook has done."""
        gates = list(self.gates.values())
        if self.workspace:
            gates += self.workspace.gates.values()
        return self.hook_fixes and any(gate.fix for gate in gates)

    def warnings(self) -> list[Diagnostic]:
        """What a check with no config must say, since nothing else shows that a gate is missing."""
        hint = "Mend that, or run `truegreen init` and choose the gates in the config."
        return [
            Diagnostic("gate-left-out", f"the gate {name} is left out: {left_out.cause}", hint)
            for name, left_out in self.left_out.items()
        ]


def detect_gates(repository: Repository, tree: Tree, *, for_config: bool = False) -> Detected:
    """Tests that exist always get a gate. A further check gets one if its programs are there.

    A config, where all can see it, also leaves out the packages that are not installed.
    """
    return _Detector(repository, tree, for_config=for_config).detect()


class _Detector:
    """Takes the proposed gates through the steps that fit them to this machine."""

    def __init__(self, repository: Repository, tree: Tree, *, for_config: bool) -> None:
        self._tree = tree
        self._for_config = for_config
        self._layout = Layout(tree, repository.root)
        self._repository = repository
        self._findings = find_proposals(self._layout)
        self._proposals = named(self._findings.proposals)
        self._toolsets = HostToolsets(repository, tree, Sandbox(), Cache.shared())
        self._gates: dict[str, GateTable] = {}
        self._left_out: dict[str, LeftOut] = {}
        self._runs_whole: dict[str, RunsWhole] = {}

    def detect(self) -> Detected:
        fitting = Fitting(self._why_it_cannot_pass, self._unsupported)
        found = find_workspace(
            self._layout, self._findings, fitting, skips_uninstalled=self._for_config
        )
        self._proposals = named(found.findings.proposals)
        self._leave_out_what_cannot_pass()
        self._gates = found.after_builds(self._layout, with_generators(self._layout, self._gates))
        self._add_extension_builds()
        for name, gate in list(self._gates.items()):
            if gate.runner:
                self._fall_back_if_unsupported(name, gate)
            else:
                self._explain_if_whole_script(name, gate)
        return Detected(
            self._gates,
            self._left_out,
            self._runs_whole,
            sources={name: proposal.source for name, proposal in self._proposals.items()},
            skipped=found.findings.skipped,
            lend=self._version_files(),
            workspace=found.workspace,
            hook_fixes=self._findings.hook_fixes,
        )

    def _version_files(self) -> tuple[str, ...]:
        paths = list(dict.fromkeys(version_files(self._layout)))
        if not paths:
            return ()
        return tuple(sorted(self._repository.ignored(paths)))

    def _leave_out_what_cannot_pass(self) -> None:
        for name, proposal in self._proposals.items():
            if cause := self._why_it_cannot_pass(proposal):
                self._left_out[name] = LeftOut(proposal.gate, cause)
            else:
                self._gates[name] = proposal.gate

    def _why_it_cannot_pass(self, proposal: Proposal) -> str | None:
        gate = proposal.gate
        is_further = proposal.is_further
        if self._for_config and not is_python(gate) and is_passed_over(self._layout, gate.folder):
            return f"the dependencies of {gate.folder} are not installed"
        if gate.each and not is_further:
            return None
        if gate.runner:
            if gate.folder and lacks_tests(self._layout, gate):
                return f"{gate.folder} holds no test file"
            return None
        if not is_further and not self._has_test_gate(gate.folder):
            return None  # The command is all that runs these tests, so it must stay.
        if program := self._missing_program(gate):
            return f"{program} is not installed"
        return None

    def _has_test_gate(self, folder: str) -> bool:
        """Whether a gate with a runner runs this folder's tests."""
        for gate in (one.gate for one in self._proposals.values() if not one.is_further):
            if gate.runner and gate.folder == folder:
                return True
            if runs_workspace_member(self._layout, gate, folder):
                return True
        return False

    def _missing_program(self, gate: GateTable) -> str | None:
        toolset = self._toolset(gate)
        path = list(toolset.path)
        if is_python(gate) and toolset.python:
            # Another environment's mypy would not see the project's packages.
            path = toolset.python.script_folders
        for program in _programs(command_of(gate), Package(self._layout, gate.folder)):
            if "/" not in program and not which(program, path):
                return program
        return None

    def _add_extension_builds(self) -> None:
        """Has the test gates need a build of each native extension that can be built here."""
        builds: dict[str, GateTable] = {}
        for extension in find_extensions(self._tree):
            users = [name for name, gate in self._gates.items() if _may_load(gate, extension)]
            build = build_gate(self._tree, extension)
            if not build or not users:
                continue
            name = "extension"
            if builds:
                name = f"extension-{len(builds) + 1}"
            if tool := _missing_build_tool(extension, self._toolset(build)):
                self._left_out[name] = LeftOut(build, f"{tool} is not installed")
                continue
            builds[name] = build
            for user in users:
                gate = self._gates[user]
                self._gates[user] = structs.replace(gate, needs=(*gate.needs, name))
        self._gates = builds | self._gates

    def _fall_back_if_unsupported(self, name: str, table: GateTable) -> None:
        """A runner that is too old for our probe can still run its tests as a command."""
        problem = self._unsupported(table)
        if problem is None:
            return
        gate = table.resolve(RUNNERS)
        assert isinstance(gate, TestGate)
        self._gates[name] = GateTable(
            run=plain_command(gate), set_env=table.set_env, dir=table.dir, needs=table.needs
        )
        self._runs_whole[name] = RunsWhole(problem.message, table, "Upgrade it")

    def _explain_if_whole_script(self, name: str, gate: GateTable) -> None:
        package = Package(self._layout, gate.folder)
        if gate.run == package.test_command:
            self._runs_whole[name] = self._why_whole(package)

    def _why_whole(self, package: Package) -> RunsWhole:
        inner = runner_within(self._layout, package)
        if inner is None:
            return RunsWhole("the script starts no runner that truegreen can see into")
        remedy = (
            "Give its other steps gates of their own,"
            " with `outputs` and `needs` where they build for the tests"
        )
        if problem := self._unsupported(inner):
            cause = f"the script does more than start its runner; {problem.message}"
            return RunsWhole(cause, inner, f"Upgrade it. {remedy}")
        return RunsWhole(f"the script does more than start {inner.runner}", inner, remedy)

    def _unsupported(self, gate: GateTable) -> Diagnostic | None:
        return unsupported(gate.resolve(RUNNERS), self._toolset(gate))

    def _toolset(self, gate: GateTable) -> Toolset:
        return self._toolsets.for_gate(gate.resolve(RUNNERS))


def _may_load(gate: GateTable, extension: Extension) -> bool:
    return gate.runner is not None and RUNNERS[gate.runner].language == extension.language


def _missing_build_tool(extension: Extension, toolset: Toolset) -> str | None:
    if not which("cc", toolset.path):
        return "a C compiler"
    if extension.language == "javascript":
        missing = [program for program in ("npm", "make") if not which(program, toolset.path)]
    else:
        packages = ["setuptools"]
        if any(path.endswith(".pyx") for path in extension.sources):
            packages.append("Cython")
        missing = [name for name in packages if not _has_python_package(toolset, name)]
    return next(iter(missing), None)


def _has_python_package(toolset: Toolset, name: str) -> bool:
    if toolset.python is None:
        return False
    return any((site / name).is_dir() for site in toolset.python.sites)


def _programs(command: str, package: Package) -> list[str]:
    """What a command starts, by way of the package's scripts. None is sure if it needs a shell."""
    try:
        found = steps_of_line(package.scripts, command)
    except NeedsShell:
        return []
    return [step.words[0] for step in found if step.words[0] not in _SHELL_BUILTINS]
