"""The steps that give a runner what the gates need."""

import re
from collections.abc import Iterator

from truegreen.check.session import Session
from truegreen.config.gates import CommandGate, EngineName
from truegreen.config.schema import Sandbox
from truegreen.context.policy import with_needs
from truegreen.features.guards.gates import contract_gates
from truegreen.model.verdict import Refusal
from truegreen.sandbox.containers.client import CLIENTS, find_client
from truegreen.setup.workflow.javascript import javascript_steps
from truegreen.setup.workflow.ledger import Access
from truegreen.setup.workflow.parts import Options, Step, from_repository, run, uses
from truegreen.setup.workflow.python import python_steps
from truegreen.setup.workflow.source import source_url

OWN_SETUP = ".github/actions/truegreen-setup"
_SET_BY_RUNNER = re.compile(r"(GITHUB|RUNNER)_.*|CI|HOME|LANG|PATH|USER")
_PROVIDED = {
    "node",
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "python",
    "python3",
    "pytest",
    "uv",
    "poetry",
    "pdm",
}
_NAMESPACES = "kernel.apparmor_restrict_unprivileged_userns"
_NO_SOURCE = "run truegreen ci --source URL. A secret or variable of this name serves too, but never reaches a fork"


class Machine:
    def __init__(self, session: Session, options: Options) -> None:
        self._session = session
        policy, tree = session.policy, session.tree
        names = [
            *(name for name, gate in policy.gates.items() if gate.stage != "manual"),
            *policy.layers,
        ]
        names += policy.artifact_builds
        names += (name for guard in policy.guards.values() for name in guard.needs)
        self.gates = {name: policy.gates[name] for name in with_needs(session, names)}
        self.engine = _engine(policy.sandbox.engine, policy.sandbox)
        contracts = contract_gates(policy.guards).values()
        users = [
            *self.gates.values(),
            *(CommandGate(run=one.stated_command, dir=one.dir) for one in contracts),
        ]
        engines = [
            _engine(gate.engine, policy.sandbox) if gate.engine else self.engine for gate in users
        ]
        self._engines = set(engines)
        # A container has its image's programs, and `sandbox.setup` installs its packages.
        on_host = (
            gate for gate, engine in zip(users, engines, strict=True) if engine not in CLIENTS
        )
        self._on_host = [(gate, session.toolsets.for_gate(gate)) for gate in on_host]
        self._source = source_url(options.source, session.repository.root, tree)
        passed = (
            name for name in policy.sandbox.env if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
        )
        self.variables = from_repository(
            name for name in passed if not _SET_BY_RUNNER.fullmatch(name)
        )
        self.ledger = Access(policy.ledger, self.variables)
        self._extra = "[remote]" if policy.ledger and policy.ledger.scheme else ""

    def bare(self) -> list[Step]:
        """The repository and truegreen."""
        tree = self._session.tree
        lfs = any(
            b"filter=lfs" in content
            for _, content in tree.read_files(tree.named(r"\.gitattributes"))
        )
        checkout = uses(
            "actions/checkout@v6",
            fetch_depth=0,
            persist_credentials=False,
            submodules="recursive" if tree.submodules else None,
            lfs=lfs or None,
        )
        env = from_repository(["TRUEGREEN_SOURCE"])
        otherwise = ":-$SOURCE" if self._source else f":?{_NO_SOURCE}"
        install = run(
            "Install truegreen",
            f'pipx install "truegreen{self._extra} @ ${{TRUEGREEN_SOURCE{otherwise}}}"',
            'echo "TRUEGREEN_HOME=$RUNNER_TEMP/truegreen" >> "$GITHUB_ENV"',
            env=env | ({"SOURCE": self._source} if self._source else {}),
        )
        return [checkout, install]

    def equipped(self) -> list[Step]:
        """That, and all that the gates need."""
        tree, root = self._session.tree, self._session.repository.root
        own = [uses(f"./{OWN_SETUP}")] if tree.has_folder(OWN_SETUP) else []
        packages = [
            *javascript_steps(self._on_host, tree, root),
            *python_steps(self._on_host, tree, root),
        ]
        return [*self.bare(), *self._sandbox(), *own, *packages]

    def notes(self) -> Iterator[str]:
        """What is left for the user to do."""
        if not self._source:
            yield (
                "CI cannot get truegreen from where this copy came. Run this again with --source, and a URL such as"
                " git+https://HOST/PATH@COMMIT or the path of a committed wheel. The repository's secret"
                " TRUEGREEN_SOURCE can hold a URL instead, but then pull requests from forks fail."
            )
        if self.variables:
            yield (
                f"Give the repository these secrets or variables, for sandbox.env: {', '.join(self.variables)}."
                " Pull requests from forks get neither, so put a value that is no secret into `set_env`."
            )
        yield from self.ledger.notes()
        programs = {
            name
            for _, toolset in self._on_host
            for name, path in toolset.programs.items()
            if name not in _PROVIDED
            and not (toolset.python and path.parent in toolset.python.script_folders)
            if str(path.parent) not in ("/bin", "/usr/bin")
        }
        lacking = [*sorted(programs), *self._session.policy.sandbox.lend]
        if lacking and not self._session.tree.has_folder(OWN_SETUP):
            yield (
                f"The workflow does not provide {', '.join(lacking)}. Do that in a composite action,"
                f" {OWN_SETUP}/action.yml, and run this again."
            )

    def _sandbox(self) -> Iterator[Step]:
        packages = sorted(
            self._engines & {"bubblewrap", "podman"}
        )  # Docker is there, from a source of its own.
        network = self._session.policy.sandbox.network
        if packages and any((gate.network or network) == "private" for gate in self.gates.values()):
            packages.append("slirp4netns")
        lines = (
            ["sudo apt-get update", f"sudo apt-get install --yes {' '.join(packages)}"]
            if packages
            else []
        )
        if lines or any(gate.browser for gate in self.gates.values()):
            yield run("Set up the sandbox", *lines, f"sudo sysctl --ignore {_NAMESPACES}=0")


def _engine(asked: EngineName, config: Sandbox) -> str:
    """What the config means on a runner, whatever this machine lacks or `TRUEGREEN_ENGINE` says here."""
    if asked != "auto":
        return asked
    if not config.wants_container:
        return "bubblewrap"
    try:
        return find_client(
            "auto"
        ).name  # Either isolates, and with the same one the two machines can share passes.
    except Refusal:
        return "docker"
