"""The gates that a tree's own files call for."""

from msgspec import Struct, structs

from truegreen.config.gates import GateTable, TestGate
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.linters import unsuited_linters
from truegreen.project.detection.packages import DENO_CONFIG, Package
from truegreen.project.detection.scripts import NeedsShell, steps
from truegreen.project.extensions import Extension, build_gate, find_extensions
from truegreen.project.installed.toolchain import which
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.detect import detect_linters, detect_test_gates, is_python, with_generators
from truegreen.runners.detection.javascript import lacks_tests, runner_within
from truegreen.runners.registry import RUNNERS
from truegreen.runners.versions import plain_command, unsupported
from truegreen.sandbox.toolsets import HostToolsets
from truegreen.state.cache import Cache


class Whole(Struct, frozen=True):
    """Why a gate's tests run as one command, and the test gate that could take its place."""

    cause: str
    instead: GateTable | None = None
    remedy: str = ""


class Detected(Struct, frozen=True):
    gates: dict[str, GateTable]
    # Gates that could not pass here, each with the cause.
    dormant: dict[str, tuple[GateTable, str]]
    whole: dict[str, Whole]

    def warnings(self) -> list[Diagnostic]:
        """What a check with no config must say, since nothing else shows that a gate is missing."""
        hint = "Mend that, or run `truegreen init` and choose the gates in the config."
        return [
            Diagnostic("gate-left-out", f"the gate {name} is left out: {cause}", hint)
            for name, (_, cause) in self.dormant.items()
        ]


def detect_gates(repository: Repository, tree: Tree) -> Detected:
    """Tests that exist always get a gate. A further check gets one if its programs are installed."""
    layout = Layout(tree)
    tests = detect_test_gates(layout)
    linters = detect_linters(layout, tests)
    toolsets = HostToolsets(repository, tree, Sandbox(), Cache.shared())
    unsuited = {
        name: gate for name, gate in unsuited_linters(layout).items() if name not in linters
    }
    dormant = {
        name: (gate, "its script rewrites files or watches them") for name, gate in unsuited.items()
    }
    for name, gate in (linters | tests).items():
        if isinstance(gate.run, str) and (
            name in linters or _has_a_runner(layout, gate.folder, tests)
        ):
            toolset = toolsets.for_gate(gate.resolve(RUNNERS))
            # Another environment's mypy would not see the project's packages.
            path = (
                toolset.python.script_folders
                if is_python(gate) and toolset.python
                else toolset.path
            )
            programs = _programs(gate.run, Package(layout, gate.folder))
            if program := next(
                (word for word in programs if "/" not in word and not which(word, path)), None
            ):
                dormant[name] = gate, f"{program} is not installed"
        elif gate.folder and lacks_tests(layout, gate):
            dormant[name] = gate, f"{gate.folder} holds no test file"
    gates = {name: gate for name, gate in (linters | tests).items() if name not in dormant}
    gates = with_generators(layout, gates)
    gates = _with_extension_builds(tree, gates, dormant, toolsets)
    whole: dict[str, Whole] = {}
    for name, gate in list(gates.items()):
        package = Package(layout, gate.folder)
        if gate.runner and (problem := _unsupported(gate, toolsets)):
            gates[name] = GateTable(
                run=plain_command(_test_gate(gate)),
                set_env=gate.set_env,
                dir=gate.dir,
                needs=gate.needs,
            )
            whole[name] = Whole(problem.message, gate, "Upgrade it")
        elif gate.run == package.test_command:
            whole[name] = _whole_script(runner_within(layout, package), toolsets)
    return Detected(gates, dormant, whole)


def _test_gate(table: GateTable) -> TestGate:
    gate = table.resolve(RUNNERS)
    assert isinstance(gate, TestGate)
    return gate


def _unsupported(table: GateTable, toolsets: HostToolsets) -> Diagnostic | None:
    gate = table.resolve(RUNNERS)
    return unsupported(gate, toolsets.for_gate(gate))


def _with_extension_builds(
    tree: Tree,
    gates: dict[str, GateTable],
    dormant: dict[str, tuple[GateTable, str]],
    toolsets: HostToolsets,
) -> dict[str, GateTable]:
    """Has the test gates need a build of each native extension. One that cannot run here goes into `dormant`."""
    builds: dict[str, GateTable] = {}
    gates = dict(gates)
    for extension in find_extensions(tree):
        users = [
            name
            for name, gate in gates.items()
            if gate.runner and extension.language == RUNNERS[gate.runner].language
        ]
        build = build_gate(tree, extension)
        if not build or not users:
            continue
        name = f"extension-{len(builds) + 1}" if builds else "extension"
        if lacking := _lacking_build_tool(extension, toolsets.for_gate(build.resolve(RUNNERS))):
            dormant[name] = build, f"{lacking} is not installed"
            continue
        builds[name] = build
        for user in users:
            gates[user] = structs.replace(gates[user], needs=(*gates[user].needs, name))
    return builds | gates


def _lacking_build_tool(extension: Extension, toolset: Toolset) -> str | None:
    if not which("cc", toolset.path):
        return "a C compiler"
    if extension.language == "javascript":
        return next(
            (program for program in ("npm", "make") if not which(program, toolset.path)), None
        )
    packages = ["setuptools"]
    if any(path.endswith(".pyx") for path in extension.sources):
        packages.append("Cython")
    sites = toolset.python.sites if toolset.python else []
    return next(
        (name for name in packages if not any((site / name).is_dir() for site in sites)), None
    )


def _whole_script(inner: GateTable | None, toolsets: HostToolsets) -> Whole:
    if not inner:
        return Whole("the script starts no runner that truegreen can see into")
    remedy = "Give its other steps gates of their own, with `outputs` and `needs` where they build for the tests"
    if problem := _unsupported(inner, toolsets):
        return Whole(
            f"the script does more than start its runner; {problem.message}",
            inner,
            f"Upgrade it. {remedy}",
        )
    return Whole(f"the script does more than start {inner.runner}", inner, remedy)


def _has_a_runner(layout: Layout, folder: str, tests: dict[str, GateTable]) -> bool:
    """Whether a test gate runs this folder's tests: its own, or that of the Deno workspace that it belongs to."""
    above = ancestors(folder) if layout.files_in(folder, DENO_CONFIG) else ()
    return any(
        gate.runner
        and (
            gate.folder == folder
            or (gate.runner == "deno" and not gate.tests and gate.folder in above)
        )
        for gate in tests.values()
    )


def _programs(command: str, package: Package) -> list[str]:
    """What a command starts, by way of the package's scripts. One that needs a shell names nothing for sure."""
    try:
        found = steps(package.scripts | {"": command}, "")
    except NeedsShell:
        return []
    return [step.words[0] for step in found if step.words[0] not in ("cd", "exit")]
