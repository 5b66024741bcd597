"""Chooses an engine. Nothing that the config asks for is relaxed silently."""

import os
from functools import cache
from typing import get_args

from msgspec import structs

from truegreen.config.caps import Caps
from truegreen.config.faults import nearest
from truegreen.config.gates import CommandGate, EngineName, Gate
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.bubblewrap import Bubblewrap, find_bubblewrap
from truegreen.sandbox.limits import unheld
from truegreen.sandbox.protocol import Engine
from truegreen.sandbox.unconfined import Unconfined
from truegreen.state.cache import Cache
from truegreen.state.parallel import in_background


class Engines:
    """Use it from one thread at a time."""

    def __init__(
        self,
        config: Sandbox,
        repository: Repository,
        tree: Tree,
        facts: Cache,
        *,
        portable: bool = False,
    ) -> None:
        self._portable = portable
        self._config, self._repository, self._tree, self._facts = config, repository, tree, facts
        self._default: str = os.environ.get("TRUEGREEN_ENGINE") or config.engine
        if self._default not in (names := get_args(EngineName)):
            message = f"TRUEGREEN_ENGINE is {self._default!r}, which is no engine"
            raise Refusal(Diagnostic("engine-unknown", message, nearest(self._default, names)))
        # Trying bubblewrap takes a few milliseconds, in which the first gate's toolset can be found.
        is_likely = self._default != "none" and not self.is_contained(CommandGate(run="true"))
        self._bubblewrap = in_background(find_bubblewrap) if is_likely else cache(find_bubblewrap)
        self._containers: dict[str, Engine] = {}

    def is_contained(self, gate: Gate) -> bool:
        name = gate.engine or self._default
        return name in ("podman", "docker") or (name == "auto" and self._config.wants_container)

    def for_gate(self, gate: Gate) -> Engine:
        name, config = gate.engine or self._default, self._config
        if self.is_contained(gate):
            from truegreen.sandbox.containers.engine import Containers

            if name not in self._containers:
                self._containers[name] = Containers(
                    name, config, self._repository, self._tree, self._facts, portable=self._portable
                )
            return self._containers[name]
        found = None if name == "none" else self._bubblewrap()
        if isinstance(found, Diagnostic) and name == "bubblewrap":
            raise Refusal(found)
        # A gate that says engine = "none" has asked to be outside [sandbox].
        caps = Caps() if gate.engine == "none" else config.caps
        bwrap = found.program if isinstance(found, Bubblewrap) else None
        problems = [*unheld("sandbox", caps, bwrap)]
        problems += unheld("sandbox.browser", config.browser.caps, bwrap) if gate.browser else ()
        if problems:
            raise Refusal(*problems, *([found] if isinstance(found, Diagnostic) else []))
        if isinstance(found, Bubblewrap):
            return structs.replace(found, caps=caps)
        self._refuse_lacking_network(gate, found)
        return Unconfined()

    def _refuse_lacking_network(self, gate: Gate, no_bubblewrap: Diagnostic | None) -> None:
        """Engine none has only the host's network. That will do unless the config states another."""
        is_guard = gate.is_internal  # Its `network` is our wish, and not the config's word.
        own = None if is_guard else gate.network
        stated = own or self._config.stated_network
        if stated in (None, "host"):
            return
        if stated == "private" and not own and (is_guard or gate.engine == "none"):
            return
        message = f'network = "{stated}" cannot be had: engine none has only the host\'s'
        problem = Diagnostic(
            "network-unavailable", message, 'Use another engine, or give the gate network = "host".'
        )
        raise Refusal(problem, *filter(None, [no_bubblewrap]))
