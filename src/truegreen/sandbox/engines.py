"""Chooses an engine. Nothing that the config asks for is relaxed silently."""

import os
from functools import cached_property
from typing import get_args

from truegreen.config.faults import nearest
from truegreen.config.schema import EngineName, Gate, Sandbox
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.bubblewrap import Bubblewrap, find_bubblewrap
from truegreen.sandbox.protocol import Engine
from truegreen.sandbox.unconfined import Unconfined


class Engines:
    def __init__(self, config: Sandbox) -> None:
        self._default: str = os.environ.get("TRUEGREEN_ENGINE") or config.engine
        if self._default not in (names := get_args(EngineName)):
            message = f"TRUEGREEN_ENGINE is {self._default!r}, which is no engine"
            raise Refusal(Diagnostic("engine-unknown", message, nearest(self._default, names)))

    @cached_property
    def bubblewrap(self) -> Bubblewrap | Diagnostic:
        """The engine, or why it cannot be had here."""
        return find_bubblewrap()

    def for_gate(self, gate: Gate) -> Engine:
        name = gate.engine or self._default
        if name != "none":
            if not isinstance(self.bubblewrap, Diagnostic):
                return self.bubblewrap
            if name == "bubblewrap":
                raise Refusal(self.bubblewrap)
        return Unconfined()
