"""The types of `truegreen.toml`."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, field, structs

from truegreen.config.browser import Browser
from truegreen.config.caps import Caps, Cpus, Pids
from truegreen.config.controls import ChangeProof, Control
from truegreen.config.coverage import Coverage
from truegreen.config.gates import EngineName, Gate, GateTable, Network, TestGate
from truegreen.config.guards import Guard
from truegreen.config.ledger import SharedLedger
from truegreen.config.push import Push
from truegreen.config.rules import Rule
from truegreen.config.services import Service
from truegreen.config.table import Seconds, Table, Words
from truegreen.config.workspace.tables import PackageGates, Workspace
from truegreen.model.runner_spec import RunnerSpec


class Sandbox(Table, frozen=True):
    """`[sandbox]`: where gates run, and what they get from the host."""

    engine: EngineName = "auto"
    # What the config says. Only a network that it states must be had or refused.
    stated_network: Network | None = field(default=None, name="network")
    env: tuple[str, ...] = ()
    lend: tuple[str, ...] = ()
    drift: Literal["block", "warn"] = "block"
    hostname: str | None = None
    browser: Browser = Browser()
    image: str | None = None
    dockerfile: str | None = None
    context: str | None = None
    devcontainer: str | bool | None = None
    setup: Annotated[str, Meta(pattern=r"\S")] | Words | None = None
    setup_inputs: tuple[str, ...] = ()
    container_per_gate: bool = False
    memory: str | None = None
    build_memory: str | None = None
    pids: Pids | None = None
    cpus: Cpus | None = None

    @property
    def network(self) -> Network:
        """The network of a gate that states none."""
        return self.stated_network or "none"

    @property
    def caps(self) -> Caps:
        """The limits of each gate's processes."""
        return Caps.of(self.memory, self.pids, self.cpus)

    @property
    def wants_container(self) -> bool:
        """Whether it asks for one. A `devcontainer.json` in the tree does not, by itself."""
        return bool(self.image or self.dockerfile or self.setup or self.devcontainer)


class Select(Table, frozen=True):
    """`[select]`: what the user knows of which tests a change can affect."""

    docs: tuple[str, ...] | None = None
    shared: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    trust: str | None = None
    quarantine: dict[str, Annotated[str, Meta(pattern=r"\S")]] = {}
    map: dict[str, Words] = {}
    loads: dict[str, tuple[str, ...]] = {}


class HookOptions(Table, frozen=True):
    """`[hooks]`: what the commit hook does beside checking."""

    fix: bool = False


class _Sections(Table, frozen=True):
    """The tables of a config. Its gates are written in one form, and used in another."""

    budget: Seconds = 300
    weakening: Literal["warn", "block"] = "warn"
    sandbox: Sandbox = Sandbox()
    services: dict[str, Service] = {}
    gates: Mapping[str, object] = {}
    workspace: Workspace | None = None
    select: Select = Select()
    coverage: Coverage | None = None
    rules: dict[str, Rule] = {}
    guards: dict[str, Guard] = {}
    controls: dict[str, Control] = {}
    change: ChangeProof = ChangeProof()
    hooks: HookOptions = HookOptions()
    push: Push = Push()
    ledger: SharedLedger | None = None


class WrittenPolicy(_Sections, frozen=True):
    """A config as it is written: for parsing, validation, the JSON Schema, and comparing two."""

    gates: dict[str, GateTable] = {}

    def resolve(self, runners: Mapping[str, RunnerSpec]) -> "Policy":
        """The policy that this config declares. The config must be valid."""
        sections = structs.asdict(self)
        sections["gates"] = {name: table.resolve(runners) for name, table in self.gates.items()}
        return Policy(**sections)


class Policy(_Sections, frozen=True):
    """A valid config, in which each gate has the type of its kind."""

    # Those that `workspace` stands for are among them.
    gates: dict[str, Gate] = {}
    packages: PackageGates = PackageGates()

    def as_written(self) -> WrittenPolicy:
        """The config that declares this policy."""
        sections = structs.asdict(self)
        del sections["packages"]
        sections["gates"] = {name: GateTable.of(gate) for name, gate in self.gates.items()}
        return WrittenPolicy(**sections)

    @property
    def layers(self) -> tuple[str, ...]:
        """The gates whose coverage is required."""
        if self.coverage and self.coverage.gates:
            return self.coverage.gates
        names = []
        for name, gate in self.gates.items():
            if isinstance(gate, TestGate) and gate.stage != "manual":
                names.append(name)
        return tuple(names)

    @property
    def artifact_builds(self) -> list[str]:
        """The gates that build the committed artifacts."""
        if self.coverage is None:
            return []
        return [artifact.build for artifact in self.coverage.artifacts]
