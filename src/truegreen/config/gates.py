"""Gates: the flat table in which a config writes one, and a type for each kind that it can mean."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from truegreen.config.children import MANY_FILES
from truegreen.config.table import Seconds, Table, Words
from truegreen.model.runner_spec import RunnerLanguage, RunnerSpec
from truegreen.model.suite import Suite

EngineName = Literal["auto", "bubblewrap", "landlock", "podman", "docker", "none"]
Network = Literal["none", "private", "host"]
Stage = Literal["commit", "full", "manual"]
Thresholds = Literal["always", "full"]
# A key of the table of runners. That table lies in a higher layer, and is handed to the loader.
RunnerName = Annotated[str, Meta(title="runner")]


class BaseGate(Struct, frozen=True, kw_only=True):
    """What every kind of gate has."""

    inputs: tuple[str, ...] | None = None
    # Always empty for a gate that may run only some of its files.
    outputs: tuple[str, ...] = ()
    # Mends what the gate finds. No check runs it. Always None for a test gate.
    fix: str | tuple[str, ...] | None = None
    caches: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    set_env: dict[str, str] = {}
    dir: str = "."
    timeout: float = 1800
    stage: Stage = "commit"
    triggers: tuple[str, ...] | None = None
    exclusive: bool = False
    engine: EngineName | None = None
    network: Network | None = None
    reuse: bool | None = None
    browser: bool = False
    services: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        """`dir` as a path in the tree, in which the root is the empty string."""
        return _folder_of(self.dir)

    @property
    def browses(self) -> bool:
        """Whether it drives a browser: the sidecar, or those that its runner launches."""
        return self.browser or self.launches_browsers

    @property
    def launches_browsers(self) -> bool:
        """Whether its runner launches browsers of its own."""
        return False

    @property
    def shares_process(self) -> bool:
        """Whether its files run in one process, where each inherits what earlier ones used."""
        return False

    @property
    def records_usage(self) -> bool:
        """Whether a probe or a runtime tells what every one of its files used."""
        return False

    @property
    def is_linter(self) -> bool:
        """Whether its files are chosen as `plan.linting` says, and not as tests are."""
        return False

    @property
    def is_internal(self) -> bool:
        """Whether truegreen made it up for a harness of its own, so that no config declares it."""
        return False

    @property
    def language(self) -> RunnerLanguage | None:
        """The language of its runner. None for a command, which may run any."""
        return None

    def may_run(self, language: RunnerLanguage) -> bool:
        """Whether it may run code in this language, and so need that language's packages."""
        return self.language in (None, language)


class CommandGate(BaseGate, frozen=True, kw_only=True):
    """Runs one command, and passes if that exits with 0. A string is run by the shell."""

    run: str | tuple[str, ...]

    @property
    def stated_command(self) -> str | tuple[str, ...]:
        """The command as the config states it."""
        return self.run


class EachGate(BaseGate, frozen=True, kw_only=True):
    """Runs a command on the files that `each` matches, named in place of `{file}` or `{files}`."""

    run: tuple[str, ...]
    each: tuple[str, ...]
    self_contained: bool = False

    @property
    def takes_many(self) -> bool:
        """Whether one child is given many files."""
        return MANY_FILES in self.run

    @property
    def is_linter(self) -> bool:
        """True if its children take many files, or if it is `self_contained`."""
        return self.takes_many or self.self_contained

    @property
    def stated_command(self) -> tuple[str, ...]:
        """The command as the config states it."""
        return self.run

    @property
    def file_globs(self) -> tuple[str, ...]:
        """The globs that choose its files."""
        return self.each


class TestGate(BaseGate, frozen=True, kw_only=True):
    """Runs test files through a runner whose results truegreen can see file by file."""

    runner: RunnerSpec
    tests: tuple[str, ...] | None = None
    command: tuple[str, ...] | None = None
    args: tuple[str, ...] = ()
    isolate: bool = False
    thresholds: Thresholds = "always"

    @property
    def stated_command(self) -> tuple[str, ...]:
        """The command as the config states it. Empty if that is left to the adapter."""
        return self.command or ()

    @property
    def file_globs(self) -> tuple[str, ...]:
        """The globs that choose its files. Empty if that is left to the runner."""
        return self.tests or ()

    @property
    def launches_browsers(self) -> bool:
        """As its runner's spec says."""
        return self.runner.launches_browsers

    @property
    def shares_process(self) -> bool:
        """As its runner's spec says, unless the gate sets `isolate`."""
        return self.runner.shares_process and not self.isolate

    @property
    def records_usage(self) -> bool:
        """As its runner's spec says."""
        return self.runner.usage_from is not None

    @property
    def is_internal(self) -> bool:
        """As its runner's spec says."""
        return self.runner.is_internal

    @property
    def language(self) -> RunnerLanguage:
        """As its runner's spec says."""
        return self.runner.language

    def fixed_suite(self) -> Suite | None:
        """Its tests, if no runner is needed to list them."""
        return None


Gate = CommandGate | EachGate | TestGate


class GateTable(Table, frozen=True):
    """A gate as a config writes it, with the keys of every kind."""

    run: Annotated[str, Meta(pattern=r"\S")] | Words | None = None
    each: Words | None = None
    self_contained: bool = False
    fix: Annotated[str, Meta(pattern=r"\S")] | Words | None = None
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
    thresholds: Thresholds = "always"
    engine: EngineName | None = None
    network: Network | None = None
    reuse: bool | None = None
    browser: bool = False
    services: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        """`dir` as a path in the tree, in which the root is the empty string."""
        return _folder_of(self.dir)

    @classmethod
    def of(cls, gate: Gate) -> "GateTable":
        """The table that declares this gate."""
        keys = _keys_of(gate, cls)
        if isinstance(gate, TestGate):
            keys["runner"] = gate.runner.name
        return cls(**keys)

    def resolve(self, runners: Mapping[str, RunnerSpec]) -> Gate:
        """The gate that this table declares. The table must be valid."""
        if self.runner is not None:
            keys = _keys_of(self, TestGate)
            keys["runner"] = runners[self.runner]
            return TestGate(**keys)
        if self.each is not None:
            return EachGate(**_keys_of(self, EachGate))
        return CommandGate(**_keys_of(self, CommandGate))


def _keys_of(source: Struct, target: type[Struct]) -> dict[str, Any]:
    """The fields of `source` that `target` has too."""
    fields = structs.asdict(source)
    return {name: value for name, value in fields.items() if name in target.__struct_fields__}


def _folder_of(written: str) -> str:
    parts = [part for part in written.split("/") if part not in ("", ".")]
    return "/".join(parts)
