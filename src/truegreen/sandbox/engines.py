"""Chooses an engine. Nothing that the config asks for is relaxed silently."""

import os
from functools import cache
from typing import get_args

from truegreen.config.faults import nearest
from truegreen.config.schema import EngineName, Gate, Sandbox
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.bubblewrap import find_bubblewrap
from truegreen.sandbox.protocol import Engine
from truegreen.sandbox.unconfined import Unconfined
from truegreen.state.background import in_background


class Engines:
    def __init__(self, config: Sandbox) -> None:
        self._default: str = os.environ.get("TRUEGREEN_ENGINE") or config.engine
        if self._default not in (names := get_args(EngineName)):
            message = f"TRUEGREEN_ENGINE is {self._default!r}, which is no engine"
            raise Refusal(Diagnostic("engine-unknown", message, nearest(self._default, names)))
        # Trying bubblewrap takes a few milliseconds, in which the first gate's supplies can be found.
        self._bubblewrap = cache(find_bubblewrap) if self._default == "none" else in_background(find_bubblewrap)

    def for_gate(self, gate: Gate) -> Engine:
        name = gate.engine or self._default
        if name != "none":
            if not isinstance(found := self._bubblewrap(), Diagnostic):
                return found
            if name == "bubblewrap":
                raise Refusal(found)
        return Unconfined()
