"""Chooses each gate's engine. Nothing that the config asks for is relaxed silently.

Engines are loaded here and nowhere else, each when it is first wanted. To add one that runs this
machine's tools, write a module with a `find_engine()` that returns a `HostEngine`, or why there is
none, and name it in `HOST_ENGINES` and in the config's `EngineName`.
"""

import os
from collections.abc import Callable
from importlib import import_module
from typing import get_args

from truegreen.config.caps import Caps
from truegreen.config.faults import nearest
from truegreen.config.gates import EngineName, Gate, Network
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.protocol import Engine, HostEngine, ImageContext
from truegreen.state.cache import Cache
from truegreen.state.parallel import Task

# `auto` takes the first that works. The last works everywhere.
HOST_ENGINES = {
    "bubblewrap": "truegreen.sandbox.bubblewrap.engine",
    "landlock": "truegreen.sandbox.landlock.engine",
    "none": "truegreen.sandbox.unconfined",
}
# These take their tools from an image. They differ only in their client program.
CONTAINER_ENGINES = ("podman", "docker")
_CONTAINERS_MODULE = "truegreen.sandbox.containers.engine"


class Engines:
    """The engines for the gates of one tree. Use it from one thread at a time."""

    def __init__(
        self,
        config: Sandbox,
        repository: Repository,
        tree: Tree,
        cache: Cache,
        *,
        portable: bool = False,
    ) -> None:
        self._config = config
        self._image_context = ImageContext(config, repository, tree, cache, portable)
        self._default = _default_name(config)
        self._container_engines: dict[str, Engine] = {}
        self._trials: dict[str, Task[HostEngine | Diagnostic]] = {}
        # What the user should know, once `auto` has had to settle for a lesser engine.
        self.fallback: Diagnostic | None = None
        if not self._means_container(self._default):
            # A trial takes a few milliseconds, in which the first gate's tools can be found.
            self._start_trial(_host_candidates(self._default)[0])

    def is_contained(self, gate: Gate) -> bool:
        """Whether the gate runs in a container, and so needs none of this machine's tools."""
        return self._means_container(gate.engine or self._default)

    def for_gate(self, gate: Gate) -> Engine:
        """The gate's engine. Raises `Refusal` unless it can give all that the config asks for."""
        name = gate.engine or self._default
        if self._means_container(name):
            return self._container_engine(name)
        unavailable: list[Diagnostic] = []
        for candidate in _host_candidates(name):
            found = self._start_trial(candidate).result()
            if isinstance(found, Diagnostic):
                unavailable.append(found)
                continue
            caps = self._caps_for(gate)
            if problems := self._problems(found, gate, caps):
                raise Refusal(*problems, *unavailable)
            if unavailable:
                self.fallback = _settled_for(found, unavailable[0])
            return found.with_caps(caps)
        raise Refusal(*unavailable)

    def _means_container(self, name: str) -> bool:
        if name == "auto":
            return self._config.wants_container
        return name in CONTAINER_ENGINES

    def _container_engine(self, name: str) -> Engine:
        if name not in self._container_engines:
            module = import_module(_CONTAINERS_MODULE)
            self._container_engines[name] = module.ContainerEngine(name, self._image_context)
        return self._container_engines[name]

    def _start_trial(self, name: str) -> Task[HostEngine | Diagnostic]:
        if name not in self._trials:
            self._trials[name] = Task(_finder(name))
        return self._trials[name]

    def _caps_for(self, gate: Gate) -> Caps:
        if _opts_out(gate):
            return Caps()
        return self._config.caps

    def _problems(self, engine: HostEngine, gate: Gate, caps: Caps) -> list[Diagnostic]:
        """The caps that the engine cannot hold, or else the network that it cannot give."""
        problems = _cap_problems(engine, "sandbox", caps)
        if gate.browser:
            problems += _cap_problems(engine, "sandbox.browser", self._config.browser.caps)
        if problems:
            return problems
        network = self._required_network(gate)
        if network is None:
            return []
        if problem := engine.network_problem(network):
            return [problem]
        return []

    def _required_network(self, gate: Gate) -> Network | None:
        """The network that the config states for the gate. If it states none, any will do."""
        # The `network` of one of our own gates is our wish, and not the config's word.
        if gate.network and not gate.is_internal:
            return gate.network
        stated = self._config.stated_network
        if stated == "private" and (gate.is_internal or _opts_out(gate)):
            return None
        return stated


def try_preferred_engine() -> HostEngine | Diagnostic:
    """The engine that `auto` tries first. If that does not work, what gates get in its place."""
    preferred, *others = HOST_ENGINES
    found = _finder(preferred)()
    if not isinstance(found, Diagnostic):
        return found
    trials = (_finder(name)() for name in others)
    lesser = next(trial for trial in trials if not isinstance(trial, Diagnostic))
    return _settled_for(lesser, found)


def preferred_container_engine() -> str:
    """The name of the engine that `auto` takes for a container. Raises `Refusal` if none."""
    name: str = import_module(_CONTAINERS_MODULE).preferred_name()
    return name


def prune_containers(before: float) -> None:
    """Remove the images and installs that were last used before that time."""
    import_module(_CONTAINERS_MODULE).prune(before)


def _settled_for(engine: HostEngine, unavailable: Diagnostic) -> Diagnostic:
    message = f"gates run with engine {engine.name}, since {unavailable.message}. {engine.exposure}"
    return Diagnostic("engine-fallback", message, unavailable.hint)


def _finder(name: str) -> Callable[[], HostEngine | Diagnostic]:
    module = import_module(HOST_ENGINES[name])
    find_engine: Callable[[], HostEngine | Diagnostic] = module.find_engine
    return find_engine


def _default_name(config: Sandbox) -> str:
    name = os.environ.get("TRUEGREEN_ENGINE") or config.engine
    known = get_args(EngineName)
    if name not in known:
        message = f"TRUEGREEN_ENGINE is {name!r}, which is no engine"
        raise Refusal(Diagnostic("engine-unknown", message, nearest(name, known)))
    return name


def _host_candidates(name: str) -> list[str]:
    if name == "auto":
        return list(HOST_ENGINES)
    return [name]


def _opts_out(gate: Gate) -> bool:
    """A gate that says engine = "none" has asked to be outside [sandbox]."""
    return gate.engine == "none"


def _cap_problems(engine: HostEngine, table: str, caps: Caps) -> list[Diagnostic]:
    problems = []
    for name in caps.names:
        if cause := engine.cap_problem(name, caps):
            hint = "Remove the cap, or use an engine that can."
            problems.append(Diagnostic("cap-unenforced", f"{table}.{name}: {cause}", hint))
    return problems
