"""The engine `none`: the same tree, variables and supervision, but no isolation from the host."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from truegreen.config.caps import Caps
from truegreen.config.gates import Network
from truegreen.config.services import Service
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.chromium import host_chromium
from truegreen.sandbox.layered_venv import make_layered_venv
from truegreen.sandbox.lending import Loan
from truegreen.sandbox.process import HostLauncher
from truegreen.sandbox.protocol import (
    BrowserSandbox,
    Child,
    Engine,
    HostEngine,
    Launcher,
    Outputs,
    Sandbox,
    SandboxSpec,
    ServiceSandbox,
)
from truegreen.sandbox.variables import gate_variables
from truegreen.state.files import remove


def find_engine() -> HostEngine | Diagnostic:
    """This engine works everywhere."""
    return Unconfined()


class Unconfined:
    """Implements `HostEngine`, which says what each member is."""

    name = "none"
    caps = Caps()
    image = None
    is_isolated = False
    limits_files = False
    has_overlays = False
    exposure = "A gate can read and change all that you can, and shares your network"

    def shares_host_network(self, network: Network) -> bool:
        return True

    def cap_problem(self, name: str, caps: Caps) -> str | None:
        return f"engine {self.name} caps nothing"

    def network_problem(self, network: Network) -> Diagnostic | None:
        if network == "host":
            return None
        message = f'network = "{network}" cannot be had: engine {self.name} has only the host\'s'
        hint = 'Use another engine, or give the gate network = "host".'
        return Diagnostic("network-unavailable", message, hint)

    def with_caps(self, caps: Caps) -> Engine:
        return self

    def open(self, spec: SandboxSpec) -> Sandbox:
        return SlotSandbox(spec)


class SlotSandbox:
    """Children run in the slot itself, with copies of the dependencies."""

    resolves_hostname = False

    def __init__(self, spec: SandboxSpec) -> None:
        self._spec = spec
        self._made_folders: list[Path] = []
        self.root = spec.slot.files
        self.env = gate_variables(spec, self.root, spec.temp)
        self._lend_python()
        self._loan = Loan(spec, spec.toolset.dependencies.folders, self.root)

    def show(self, folder: Path) -> Path:
        return folder

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        return self._launcher(self.env).start(argv, env, outputs)

    def open_browser_sandbox(self) -> BrowserSandbox:
        return BrowserSandbox(self._launcher(self.env), host_chromium(self._spec))

    def disturbed_packages(self) -> list[str]:
        return self._loan.disturbed()

    def open_service(self, service: Service, data: Path) -> AbstractContextManager[ServiceSandbox]:
        return nullcontext(ServiceSandbox(self, self.root, data))

    def close(self) -> None:
        self._loan.take_back()
        for folder in self._made_folders:
            if folder.parent.resolve() == folder.parent:  # A gate may have left a link on the way.
                remove(folder)

    def _launcher(self, env: Mapping[str, str]) -> Launcher:
        return HostLauncher(env, folder=self.root / self._spec.folder)

    def _lend_python(self) -> None:
        """Stand in for each environment whose editable installs would lead to the checkout."""
        checkout = self._spec.repository.root
        toolset = self._spec.toolset
        venvs = {}
        for path, environment in toolset.dependencies.environments.items():
            venvs[self.root / path] = environment

        python = toolset.python
        if python and python not in venvs.values() and python.reaches(checkout):
            outer = self._spec.slot.folder / "venv"
            venvs[outer] = python
            self.env["PATH"] = os.pathsep.join([str(outer / "bin"), self.env["PATH"]])
            self.env["VIRTUAL_ENV"] = str(outer)

        for folder, environment in venvs.items():
            make_layered_venv(environment, folder, checkout, self.root)
            self._made_folders.append(folder)
        if venvs:
            # Python would otherwise write bytecode into the user's environment.
            self.env["PYTHONDONTWRITEBYTECODE"] = "1"
