"""Runs gates with the slot at the checkout's own path, and a host that cannot be written to."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from pathlib import Path

from truegreen.config.caps import Caps, parse_size
from truegreen.config.gates import Network
from truegreen.config.services import Service
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.bubblewrap.mounts import Options, gate_mounts, system_mounts
from truegreen.sandbox.bubblewrap.network import SharedNetwork
from truegreen.sandbox.bubblewrap.remedies import how_to_allow, how_to_install
from truegreen.sandbox.chromium import host_chromium
from truegreen.sandbox.lending import Loan
from truegreen.sandbox.process import SUPERVISOR, HostLauncher
from truegreen.sandbox.protocol import (
    BrowserSandbox,
    Child,
    Engine,
    HostEngine,
    Outputs,
    Sandbox,
    SandboxSpec,
    ServiceSandbox,
)
from truegreen.sandbox.variables import gate_variables
from truegreen.state import log

_ISOLATION = (
    "--unshare-all",
    "--unshare-user",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
)
# Where children find the folders that `show` was given.
_SHOWN = Path("/run/truegreen")
_NOBODY = "65534"
# Two processes are there to begin with, so one more must start, and no other.
_TRY_PIDS_CAP = """
import os, resource
resource.setrlimit(resource.RLIMIT_NPROC, (3, 3))
os.fork() or os._exit(0)
try:
    os.fork() or os._exit(0)
except BlockingIOError:
    print("held")
"""


def find_engine() -> HostEngine | Diagnostic:
    """Try bubblewrap for real: a kernel or a security policy may refuse what the program offers."""
    program = shutil.which("bwrap")
    if program is None:
        return Diagnostic("engine-unavailable", "bubblewrap is not installed", how_to_install())

    options: Options = [program, *_ISOLATION, *system_mounts()]
    overlay: Options = ["--overlay-src", SUPERVISOR.parent, "--tmp-overlay", "/run/overlay"]
    do_nothing = ["/bin/sh", "-c", ":"]
    if _run([*options, *overlay, *do_nothing]).returncode == 0:
        return _Bubblewrap(program, Caps(), has_overlays=True)
    result = _run([*options, *do_nothing])
    if result.returncode == 0:
        return _Bubblewrap(program, Caps(), has_overlays=False)

    cause = result.stderr.decode(errors="replace").strip()
    hint = how_to_allow(program)
    return Diagnostic("engine-unavailable", f"bubblewrap cannot start a sandbox: {cause}", hint)


class _Bubblewrap:
    """It has no cgroups, so the supervisor applies the caps."""

    name = "bubblewrap"
    image = None
    is_isolated = True
    limits_files = True
    exposure = "A gate can read the system's folders and your toolchains"

    def __init__(self, program: str, caps: Caps, *, has_overlays: bool) -> None:
        self.program = program
        self.caps = caps
        # Throwaway overlays need bubblewrap 0.11. Without them, dependencies are copied.
        self.has_overlays = has_overlays

    def shares_host_network(self, network: Network) -> bool:
        return network == "host"

    def cap_problem(self, name: str, caps: Caps) -> str | None:
        if name == "pids" and not _can_cap_pids(self.program):
            return (
                "bubblewrap caps pids by an rlimit, which does not bind root, and needs Linux 5.14"
            )
        if name == "cpus" and caps.cpus != int(caps.cpus or 0):
            return "bubblewrap can only keep a gate to whole cores"
        return None

    def network_problem(self, network: Network) -> Diagnostic | None:
        return None

    def with_caps(self, caps: Caps) -> Engine:
        return _Bubblewrap(self.program, caps, has_overlays=self.has_overlays)

    def open(self, spec: SandboxSpec) -> Sandbox:
        return _Sandbox(self, spec)


class _Sandbox:
    """Each child gets a bubblewrap of its own, with the same mounts."""

    def __init__(self, engine: _Bubblewrap, spec: SandboxSpec) -> None:
        self._engine = engine
        self._spec = spec
        self.root = spec.repository.root
        self.env = gate_variables(spec, self.root, Path("/tmp"))
        self._network = _open_shared_network(engine.program, spec)
        self.resolves_hostname = self._network is not None

        copied: Sequence[str] = ()
        if not engine.has_overlays:
            copied = spec.toolset.dependencies.folders
        self._loan = Loan(spec, copied, self.root)

        self._python = Path(os.path.realpath(sys.executable))
        self._mounts = gate_mounts(spec, self._python, has_overlays=engine.has_overlays)
        self._shown_count = 0
        self._supervisor = self.show(SUPERVISOR)

    def show(self, folder: Path) -> Path:
        place = _SHOWN / str(self._shown_count) / folder.name
        self._shown_count += 1
        self._mounts += ["--ro-bind", folder, place]
        return place

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        options = []
        if self._spec.launches_browser:
            options = _not_as_root()
        return self._launcher(self._engine.caps, options).start(argv, env, outputs)

    def open_browser_sandbox(self) -> BrowserSandbox:
        browser = self._spec.browser
        assert browser
        options = _not_as_root()
        if browser.shm:
            options += ["--size", str(parse_size(browser.shm)), "--tmpfs", "/dev/shm"]
        return BrowserSandbox(self._launcher(browser.caps, options), host_chromium(self._spec))

    def disturbed_packages(self) -> list[str]:
        return self._loan.disturbed()

    def open_service(self, service: Service, data: Path) -> AbstractContextManager[ServiceSandbox]:
        launcher = self._launcher(self._engine.caps, _not_as_root())
        return nullcontext(ServiceSandbox(launcher, self.root, data))

    def close(self) -> None:
        if self._network:
            self._network.close()
        self._loan.take_back()

    def _launcher(self, caps: Caps, options: list[str]) -> HostLauncher:
        return HostLauncher(self.env, partial(self._supervisor_command, caps, options))

    def _supervisor_command(self, caps: Caps, options: list[str], status_fd: int) -> list[str]:
        words: Options = []
        if self._network:
            words += self._network.enter_command()
        words += [self._engine.program, *_ISOLATION]
        if self._network or self._spec.network == "host":
            words.append("--share-net")
        words += [*self._mounts, *options, "--chdir", self.root / self._spec.folder, "--"]
        no_marker = ""  # The PID namespace ends strays.
        words += [self._python, "-I", "-S", self._supervisor]
        words += [str(status_fd), no_marker, _caps_argument(caps)]
        return [str(word) for word in words]


def _open_shared_network(bwrap: str, spec: SandboxSpec) -> SharedNetwork | None:
    """Children need one for outbound access, for a host name, or to reach what runs beside them."""
    if spec.network == "private":
        network = SharedNetwork(bwrap)
        try:
            network.allow_outbound()
        except BaseException:
            network.close()
            raise
        return network
    if spec.network != "host" and (spec.hostname or spec.browser or spec.has_services):
        return SharedNetwork(bwrap)
    return None


def _not_as_root() -> list[str]:
    """Chromium and PostgreSQL refuse root, who can pass for `nobody` in a user namespace."""
    if os.getuid() == 0:
        return ["--uid", _NOBODY, "--gid", _NOBODY]
    return []


def _caps_argument(caps: Caps) -> str:
    """The supervisor's CAPS."""
    if not caps.names:
        return ""
    return f"{caps.memory or 0},{caps.pids or 0},{int(caps.cpus or 0)}"


@cache
def _can_cap_pids(bwrap: str) -> bool:
    namespaces = ["--unshare-user", "--unshare-pid", "--cap-drop", "ALL"]
    script = [sys.executable, "-I", "-S", "-c", _TRY_PIDS_CAP]
    result = _run([bwrap, *namespaces, "--ro-bind", "/", "/", "--", *script])
    return result.stdout == b"held\n"


def _run(argv: Sequence[str | Path]) -> "subprocess.CompletedProcess[bytes]":
    log.command(argv)
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env={})
