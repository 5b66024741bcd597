"""The engine `none`: the same tree, variables and supervision, but no isolation from the host."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from truegreen.config.caps import Caps
from truegreen.config.gates import Network
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.chromium import host_chromium
from truegreen.sandbox.copies import lend_copies, take_back_copies
from truegreen.sandbox.layered_venv import make_layered_venv
from truegreen.sandbox.process import HostLauncher
from truegreen.sandbox.protocol import (
    BrowserSandbox,
    Child,
    Engine,
    HostEngine,
    Outputs,
    Sandbox,
    SandboxSpec,
)
from truegreen.sandbox.variables import gate_variables
from truegreen.state.codec import digest
from truegreen.state.files import remove


def find_engine() -> HostEngine | Diagnostic:
    """This engine works everywhere."""
    return _Unconfined()


class _Unconfined:
    name = "none"
    caps = Caps()
    image = None
    is_isolated = False
    has_overlays = False

    def shares_host_network(self, network: Network) -> bool:
        return True

    def cap_problem(self, name: str, caps: Caps) -> str | None:
        return "engine none caps nothing"

    def network_problem(self, network: Network) -> Diagnostic | None:
        if network == "host":
            return None
        message = f'network = "{network}" cannot be had: engine none has only the host\'s'
        hint = 'Use another engine, or give the gate network = "host".'
        return Diagnostic("network-unavailable", message, hint)

    def with_caps(self, caps: Caps) -> Engine:
        return self

    def open(self, spec: SandboxSpec) -> Sandbox:
        return _Sandbox(spec)


class _Sandbox:
    """Children run in the slot itself, with copies of the dependencies."""

    resolves_hostname = False

    def __init__(self, spec: SandboxSpec) -> None:
        self._spec = spec
        self._made_folders: list[Path] = []
        self.root = spec.slot.files
        lend_copies(spec, spec.toolset.dependencies.folders, self.root)
        self.env = gate_variables(spec, self.root, spec.temp)
        self._lend_python()

    def show(self, folder: Path) -> Path:
        return folder

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        return self._launcher(self.env).start(argv, env, outputs)

    def open_browser_sandbox(self) -> BrowserSandbox:
        # Chromium keeps a socket in its TMPDIR, and the path of a socket must be short.
        # The folder is named after the slot, whose next run removes what a kill has left.
        temp = Path("/tmp").resolve() / f"truegreen-{digest(str(self.root))[:12]}"
        remove(temp)
        temp.mkdir(0o700)
        self._made_folders.append(temp)
        launcher = self._launcher(self.env | {"TMPDIR": str(temp)})
        return BrowserSandbox(launcher, host_chromium(self._spec))

    def close(self) -> None:
        take_back_copies(self._spec, self._spec.toolset.dependencies.folders)
        for folder in self._made_folders:
            if folder.parent.resolve() == folder.parent:  # A gate may have left a link on the way.
                remove(folder)

    def _launcher(self, env: Mapping[str, str]) -> HostLauncher:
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
