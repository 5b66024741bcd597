"""The engine `none`: no isolation from the host, but the same tree, environment and supervision."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from truegreen.config.caps import Caps
from truegreen.config.gates import Network
from truegreen.sandbox.environment import environment
from truegreen.sandbox.mirror import lend_copies, take_back_copies
from truegreen.sandbox.overlay_venv import make_shadow
from truegreen.sandbox.process import HostChild
from truegreen.sandbox.protocol import SUPERVISOR, Beside, Child, Outputs, SandboxSpec
from truegreen.state.codec import digest
from truegreen.state.files import remove


class Unconfined:
    name, caps, image = "none", Caps(), None

    is_isolated = False

    def shares_host_network(self, network: Network) -> bool:
        return True

    def open(self, setting: SandboxSpec) -> "_Sandbox":
        return _Sandbox(setting)


class HostLauncher:
    """A `Launcher` for our own use of the user's programs, with the user's variables."""

    env = os.environ

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        return HostChild(
            lambda status_fd: (_supervisor(status_fd), Path("/")),
            argv,
            {**self.env, **env},
            outputs,
        )


def _supervisor(status_fd: int) -> list[str]:
    mark = f"TRUEGREEN_CHILD_{os.urandom(6).hex()}=1"
    return [sys.executable, "-I", "-S", str(SUPERVISOR), str(status_fd), mark, ""]


class _Sandbox:
    resolves_hostname = False

    def __init__(self, setting: SandboxSpec) -> None:
        self._setting = setting
        self.root = setting.slot.files
        checkout, python = setting.repository.root, setting.toolset.python
        dependencies = setting.toolset.dependencies
        lend_copies(setting, dependencies.folders, self.root)
        self.env = environment(setting, self.root, setting.temp)
        shadows = {self.root / folder: found for folder, found in dependencies.environments.items()}
        if python and python not in shadows.values() and python.reaches(checkout):
            outer = setting.slot.folder / "venv"
            shadows[outer] = python
            scripts = (str(outer / "bin"), self.env["PATH"])
            self.env |= {"PATH": os.pathsep.join(scripts), "VIRTUAL_ENV": str(outer)}
        for folder, found in shadows.items():
            make_shadow(found, folder, checkout, self.root)
            # Python would otherwise write bytecode into the user's environment.
            self.env["PYTHONDONTWRITEBYTECODE"] = "1"
        self._made = list(shadows)

    def show(self, folder: Path) -> Path:
        return folder

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        return HostChild(self._launch, argv, {**self.env, **env}, outputs)

    def _launch(self, status_fd: int) -> tuple[list[str], Path]:
        return _supervisor(status_fd), self.root / self._setting.folder

    def beside(self) -> Beside:
        from truegreen.sandbox.chromium import OnHost

        # Chromium keeps a socket in its TMPDIR, and the path of a socket must be short.
        # It is named after the slot, whose next run removes what a kill has left.
        short = Path("/tmp").resolve() / f"truegreen-{digest(str(self.root))[:12]}"
        remove(short)
        short.mkdir(0o700)
        self._made.append(short)
        return OnHost.of(self._setting, self.env | {"TMPDIR": str(short)}, self._launch)

    def close(self) -> None:
        take_back_copies(self._setting, self._setting.toolset.dependencies.folders)
        for folder in self._made:
            if folder.parent.resolve() == folder.parent:  # A gate may have left a link on the way.
                remove(folder)
