"""Runs gates as the engine `none` does, under rules that keep them from the user's files."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec import Struct

from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.landlock.access import gate_rules
from truegreen.sandbox.landlock.ruleset import OVERWRITE, READ, Ruleset
from truegreen.sandbox.protocol import Child, HostEngine, Launcher, Outputs, Sandbox, SandboxSpec
from truegreen.sandbox.unconfined import SlotSandbox, Unconfined


def find_engine() -> HostEngine | Diagnostic:
    """Try Landlock for real: a kernel may lack it, and a container may refuse its calls."""
    if sys.platform != "linux":
        return Diagnostic("engine-unavailable", "Landlock exists on Linux only")
    try:
        with closing(Ruleset()) as nothing_allowed:
            nothing_allowed.enforced_on(lambda: None)
    except OSError as error:
        hint = "It needs Linux 5.19 or later, with `landlock` among its security modules."
        return Diagnostic("engine-unavailable", f"Landlock cannot be used: {error.strerror}", hint)
    return _Landlock()


class _Landlock(Unconfined):
    """It does not count as isolated: gates still see the host's paths, ports and processes."""

    name = "landlock"
    limits_files = True
    exposure = (
        "A gate cannot read your checkout or write outside its own folders,"
        " but it shares your network, servers on localhost included, and can signal your processes"
    )

    def open(self, spec: SandboxSpec) -> Sandbox:
        return _Sandbox(spec)


class _Sandbox(SlotSandbox):
    def __init__(self, spec: SandboxSpec) -> None:
        super().__init__(spec)
        self._rules = Ruleset()
        for path, rights in gate_rules(spec):
            self._rules.allow(path, rights)

    def show(self, folder: Path) -> Path:
        self._rules.allow(folder, READ)
        return folder

    def close(self) -> None:
        self._rules.close()
        super().close()

    def _launcher(self, env: Mapping[str, str]) -> Launcher:
        return _ConfinedLauncher(super()._launcher(env), self._rules)


class _ConfinedLauncher(Struct, frozen=True):
    unconfined: Launcher
    rules: Ruleset

    @property
    def env(self) -> Mapping[str, str]:
        return self.unconfined.env

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        # A child may open its outputs anew, as `echo > /dev/stderr` does.
        for descriptor, output in enumerate(outputs, start=1):
            if output and not output.exists():
                output.touch()
            self.rules.allow(output or Path(f"/proc/self/fd/{descriptor}"), OVERWRITE)
        return self.rules.enforced_on(partial(self.unconfined.start, argv, env, outputs))
