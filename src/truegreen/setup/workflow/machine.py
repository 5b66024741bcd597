"""The steps that give one of GitHub's runners what the gates need."""

import re
from collections.abc import Iterable, Iterator

from truegreen.config.gates import CommandGate, EngineName, Gate
from truegreen.config.schema import Policy, Sandbox
from truegreen.context.policy import with_needs
from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.model.verdict import Refusal
from truegreen.project.installed.python_search import USUAL_TEST_TOOL
from truegreen.project.installed.toolset import Toolset
from truegreen.project.managers import JS_MANAGERS, PDM, POETRY, UV
from truegreen.sandbox.engines import CONTAINER_ENGINES, preferred_container_engine
from truegreen.sandbox.toolsets import HostToolsets
from truegreen.setup.workflow.javascript import javascript_steps
from truegreen.setup.workflow.ledger import LedgerAccess
from truegreen.setup.workflow.parts import HostGate, Options, Step, from_repository, run, uses
from truegreen.setup.workflow.python import python_steps
from truegreen.setup.workflow.source import source_url

# The user's composite action, for whatever else the gates need.
OWN_SETUP = ".github/actions/truegreen-setup"

_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_SET_BY_GITHUB = re.compile(r"(GITHUB|RUNNER)_.*|CI|HOME|LANG|PATH|USER")
# The programs that the workflow installs where a project needs them.
_PROVIDED = {
    "node",
    "npx",
    "python",
    "python3",
    USUAL_TEST_TOOL,
    *(manager.name for manager in (*JS_MANAGERS, UV, POETRY, PDM)),
}
# Docker is on the runner already, from a source of its own.
_ENGINES_TO_INSTALL = {"bubblewrap", "podman"}
_ALLOW_NAMESPACES = "sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0"
_NO_SOURCE = (
    "run truegreen ci --source URL."
    " A secret or variable of this name serves too, but never reaches a fork"
)


class CiMachine:
    """What a runner must have for one config, judging by what this machine has."""

    def __init__(self, context: TreeContext, guard_gates: Iterable[Gate], options: Options) -> None:
        self._policy = context.policy
        self._tree = context.tree
        self._root = context.repository.root
        sandbox = self._policy.sandbox
        names = with_needs(self._policy, _gates_in_ci(self._policy))
        self.gates = {name: self._policy.gates[name] for name in names}
        # The engine of the gates that do not name one.
        self.engine = _engine_in_ci(sandbox.engine, sandbox)

        # Only its command tells what a guard needs.
        guards = [CommandGate(run=gate.stated_command, dir=gate.dir) for gate in guard_gates]
        toolsets = HostToolsets(context.repository, context.tree, sandbox, context.cache)
        self._engines: set[str] = set()
        self._on_host: list[HostGate] = []
        for gate in (*self.gates.values(), *guards):
            engine = self.engine
            if gate.engine:
                engine = _engine_in_ci(gate.engine, sandbox)
            self._engines.add(engine)
            # A container has its image's programs, and `sandbox.setup` installs its packages.
            if engine not in CONTAINER_ENGINES:
                self._on_host.append(HostGate(gate, toolsets.for_gate(gate)))

        self._source = source_url(options.source, self._root, self._tree)
        self.variables = from_repository(filter(_comes_from_repository, sandbox.env))
        self.ledger = LedgerAccess(self._policy.ledger, self.variables)

    def bare(self) -> list[Step]:
        """The steps that get the repository and truegreen."""
        return [_checkout(self._tree), self._install_truegreen()]

    def equipped(self) -> list[Step]:
        """Those, and the steps that get all that the gates need."""
        steps = [*self.bare(), *self._set_up_sandbox()]
        if self._tree.has_folder(OWN_SETUP):
            steps.append(uses(f"./{OWN_SETUP}"))
        steps += javascript_steps(self._on_host, self._tree, self._root)
        steps += python_steps(self._on_host, self._tree, self._root)
        return steps

    def notes(self) -> Iterator[str]:
        """What is left for the user to do."""
        if not self._source:
            yield (
                "CI cannot get truegreen from where this copy came. Run this again with --source,"
                " and a URL such as git+https://HOST/PATH@COMMIT or the path of a committed wheel."
                " The repository's secret TRUEGREEN_SOURCE can hold a URL instead, but then pull"
                " requests from forks fail."
            )
        if self.variables:
            yield (
                "Give the repository these secrets or variables, for sandbox.env:"
                f" {', '.join(self.variables)}. Pull requests from forks get neither, so put a"
                " value that is no secret into `set_env`."
            )
        yield from self.ledger.notes()
        programs = set()
        for host in self._on_host:
            programs |= _unprovided_programs(host.toolset)
        lacking = [*sorted(programs), *self._policy.sandbox.lend]
        if lacking and not self._tree.has_folder(OWN_SETUP):
            yield (
                f"The workflow does not provide {', '.join(lacking)}. Do that in a composite"
                f" action, {OWN_SETUP}/action.yml, and run this again."
            )

    def _install_truegreen(self) -> Step:
        package = "truegreen"
        if self._policy.ledger and self._policy.ledger.scheme:
            package += "[remote]"
        env = from_repository(["TRUEGREEN_SOURCE"])
        if self._source:
            env["SOURCE"] = self._source
            source = "${TRUEGREEN_SOURCE:-$SOURCE}"
        else:
            source = "${TRUEGREEN_SOURCE:?" + _NO_SOURCE + "}"
        return run(
            "Install truegreen",
            f'pipx install "{package} @ {source}"',
            'echo "TRUEGREEN_HOME=$RUNNER_TEMP/truegreen" >> "$GITHUB_ENV"',
            env=env,
        )

    def _set_up_sandbox(self) -> list[Step]:
        gates = self.gates.values()
        packages = sorted(self._engines & _ENGINES_TO_INSTALL)
        if not packages and not any(gate.browser for gate in gates):
            return []
        lines = []
        if packages:
            networks = {gate.network or self._policy.sandbox.network for gate in gates}
            if "private" in networks:
                packages.append("slirp4netns")
            lines = ["sudo apt-get update", f"sudo apt-get install --yes {' '.join(packages)}"]
        return [run("Set up the sandbox", *lines, _ALLOW_NAMESPACES)]


def _gates_in_ci(policy: Policy) -> list[str]:
    """Those that a check runs, and those that coverage and guards call for."""
    names = [name for name, gate in policy.gates.items() if gate.stage != "manual"]
    names += policy.layers
    names += policy.artifact_builds
    for guard in policy.guards.values():
        names += guard.needs
    return names


def _engine_in_ci(asked: EngineName, config: Sandbox) -> str:
    """What the config means on a runner, whatever this machine lacks or its variables say."""
    if asked != "auto":
        return asked
    if not config.wants_container:
        return "bubblewrap"
    try:
        # Either isolates, and with the same one the two machines can share passes.
        return preferred_container_engine()
    except Refusal:
        return "docker"


def _comes_from_repository(variable: str) -> bool:
    return bool(_VARIABLE_NAME.fullmatch(variable)) and not _SET_BY_GITHUB.fullmatch(variable)


def _checkout(tree: Tree) -> Step:
    inputs: dict[str, object] = {"fetch_depth": 0, "persist_credentials": False}
    if tree.submodules:
        inputs["submodules"] = "recursive"
    attributes = tree.read_files(tree.named(r"\.gitattributes"))
    if any(b"filter=lfs" in content for _, content in attributes):
        inputs["lfs"] = True
    return uses("actions/checkout@v6", "", **inputs)


def _unprovided_programs(toolset: Toolset) -> set[str]:
    """The programs of a gate's command that neither the workflow nor the system supplies."""
    supplied = ["/bin", "/usr/bin"]
    if toolset.python:
        supplied += [str(folder) for folder in toolset.python.script_folders]
    others = {name for name, path in toolset.programs.items() if str(path.parent) not in supplied}
    return others - _PROVIDED
