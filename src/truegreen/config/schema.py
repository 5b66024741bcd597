"""The types of `truegreen.toml`."""

from typing import Annotated, Literal

from msgspec import Meta, field

from truegreen.config.browser import Browser
from truegreen.config.caps import Caps, Cpus, Pids
from truegreen.config.controls import ChangeProof, Control
from truegreen.config.coverage import Coverage
from truegreen.config.guards import Guard
from truegreen.config.ledger import SharedLedger
from truegreen.config.push import Push
from truegreen.config.rules import Rule
from truegreen.config.table import Seconds, Table, Words

EngineName = Literal["auto", "bubblewrap", "podman", "docker", "none"]
Network = Literal["none", "private", "host"]
RunnerName = Literal["vitest", "jest", "node", "deno", "pytest", "playwright"]
Stage = Literal["commit", "full", "manual"]


class Gate(Table, frozen=True):
    """A command gate has `run`, an `each` gate has `run` and `each`, and a test gate has `runner`."""

    run: Annotated[str, Meta(pattern=r"\S")] | Words | None = None
    each: Words | None = None
    runner: RunnerName | None = None
    tests: Words | None = None
    command: Words | None = None
    args: tuple[str, ...] = ()
    inputs: Words | None = None
    outputs: tuple[str, ...] = ()
    caches: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    set_env: dict[str, str] = {}
    dir: str = "."
    timeout: Seconds = 1800
    stage: Stage = "commit"
    triggers: tuple[str, ...] | None = None
    exclusive: bool = False
    isolate: bool = False
    thresholds: Literal["always", "full"] = "always"
    engine: EngineName | None = None
    network: Network | None = None
    reuse: bool | None = None
    browser: bool = False

    @property
    def browses(self) -> bool:
        """It drives a browser: the sidecar, or those that Playwright launches."""
        return self.browser or self.runner == "playwright"

    @property
    def shares_process(self) -> bool:
        """Its test files run in one process, and each is credited with what those before it used."""
        return self.driver == "pytest" and not self.isolate

    @property
    def driver(self) -> str | None:
        """The module of `runners` that runs its tests."""
        return self.runner

    @property
    def folder(self) -> str:
        """`dir` as a path in the tree, in which the root is the empty string."""
        return "/".join(part for part in self.dir.split("/") if part not in ("", "."))


class Sandbox(Table, frozen=True):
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
        return self.stated_network or "none"

    @property
    def caps(self) -> Caps:
        return Caps.of(self.memory, self.pids, self.cpus)

    @property
    def wants_container(self) -> bool:
        """A `devcontainer.json` alone does not say so: many a repository has one for those who like it."""
        return bool(self.image or self.dockerfile or self.setup or self.devcontainer)


class Select(Table, frozen=True):
    docs: tuple[str, ...] | None = None
    shared: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    trust: str | None = None
    quarantine: dict[str, Annotated[str, Meta(pattern=r"\S")]] = {}
    map: dict[str, Words] = {}
    loads: dict[str, tuple[str, ...]] = {}


class Policy(Table, frozen=True):
    budget: Seconds = 300
    sandbox: Sandbox = Sandbox()
    gates: dict[str, Gate] = {}
    select: Select = Select()
    coverage: Coverage | None = None
    rules: dict[str, Rule] = {}
    guards: dict[str, Guard] = {}
    controls: dict[str, Control] = {}
    change: ChangeProof = ChangeProof()
    push: Push = Push()
    ledger: SharedLedger | None = None

    @property
    def layers(self) -> tuple[str, ...]:
        """The gates whose coverage is required."""
        named = self.coverage and self.coverage.gates
        return named or tuple(
            name for name, gate in self.gates.items() if gate.runner and gate.stage != "manual"
        )

    @property
    def artifact_builds(self) -> list[str]:
        """The gates that build the committed artifacts."""
        return [artifact.build for artifact in self.coverage.artifacts] if self.coverage else []
