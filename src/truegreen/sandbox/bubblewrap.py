"""The bubblewrap engine: the slot stands at the checkout's own path, and the host cannot be written to."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from truegreen.config.caps import Caps, parse_size
from truegreen.config.gates import Network
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed.toolchain import SYSTEM_FOLDERS, installations
from truegreen.sandbox.environment import environment
from truegreen.sandbox.limits import for_supervisor
from truegreen.sandbox.mirror import lend_copies, take_back_copies
from truegreen.sandbox.outbound import WayOut, resolver_file
from truegreen.sandbox.process import HostChild
from truegreen.sandbox.protocol import SUPERVISOR, Beside, Child, Outputs, SandboxSpec
from truegreen.sandbox.shared_network import ADDRESS, SharedNetwork, hosts_file
from truegreen.state.codec import digest
from truegreen.state.files import place_for

# Binding `/` would leave the host's Unix sockets within reach, so only SYSTEM_FOLDERS are bound.
_ISOLATION = (
    "--unshare-all",
    "--unshare-user",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
)
_KERNEL = ("--proc", "/proc", "--dev", "/dev")
_SHOWN = Path("/run/truegreen")


class Bubblewrap(Struct, frozen=True):
    program: str
    # Throwaway overlays need bubblewrap 0.11. Without them, dependencies are copied.
    overlays: bool
    caps: Caps = Caps()
    name: str = "bubblewrap"
    image: None = None

    is_isolated = True

    def shares_host_network(self, network: Network) -> bool:
        return network == "host"

    def open(self, setting: SandboxSpec) -> "_Sandbox":
        return _Sandbox(self, setting)


def find_bubblewrap() -> Bubblewrap | Diagnostic:
    """Try it for real: a kernel or a security policy may refuse what the program offers."""
    program = shutil.which("bwrap")
    if program is None:
        hint = (
            "Install it: `apt-get install bubblewrap`."
            if sys.platform == "linux"
            else "It exists on Linux only."
        )
        return Diagnostic("engine-unavailable", "bubblewrap is not installed", hint)
    here = str(SUPERVISOR.parent)
    for overlay in (["--overlay-src", here, "--tmp-overlay", "/run/overlay"], []):
        argv = [program, *_ISOLATION, *_system(), *_KERNEL, *overlay, "/bin/sh", "-c", ":"]
        result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env={})
        if result.returncode == 0:
            return Bubblewrap(program, bool(overlay))
    message = f"bubblewrap cannot start a sandbox: {result.stderr.decode(errors='replace').strip()}"
    hint = (
        "Allow user namespaces. On Ubuntu: `sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
    )
    return Diagnostic("engine-unavailable", message, hint)


class _Sandbox:
    def __init__(self, engine: Bubblewrap, setting: SandboxSpec) -> None:
        self._engine = engine
        self._setting = setting
        self._shown: list[Path] = []
        self._python = Path(os.path.realpath(sys.executable))
        self.root = setting.repository.root
        self.env = environment(setting, self.root, Path("/tmp"))
        is_private = setting.network == "private"
        is_shared = is_private or (
            bool(setting.hostname or setting.browser) and setting.network != "host"
        )
        self._network = SharedNetwork(engine.program) if is_shared else None
        self._way_out = WayOut(self._network.paths) if self._network and is_private else None
        self.resolves_hostname = is_shared
        self._copied = [] if engine.overlays else list(setting.toolset.dependencies.folders)
        lend_copies(setting, self._copied, self.root)
        self._supervisor = self.show(SUPERVISOR)
        self._mounts = [*self._host(), *self._tree()]

    def show(self, folder: Path) -> Path:
        self._shown.append(folder)
        return self._place(len(self._shown) - 1)

    def start(self, argv: Sequence[str], env: Mapping[str, str], outputs: Outputs) -> Child:
        launch = partial(
            self._launch, self._engine.caps, _not_root() if self._setting.launches_browser else []
        )
        return HostChild(launch, argv, {**self.env, **env}, outputs)

    def _launch(self, caps: Caps, more: list[str], status_fd: int) -> tuple[list[str], Path]:
        shown = [
            word
            for n, path in enumerate(self._shown)
            for word in ("--ro-bind", path, self._place(n))
        ]
        network = ["--share-net"] if self._network or self._setting.network == "host" else []
        options = [
            *_ISOLATION,
            *network,
            *self._mounts,
            *shown,
            *more,
            "--chdir",
            self.root / self._setting.folder,
        ]
        supervisor = [
            self._python,
            "-I",
            "-S",
            self._supervisor,
            status_fd,
            "",
            for_supervisor(caps),
        ]
        program = [*(self._network.enter if self._network else ()), self._engine.program]
        return [*program, *map(str, options), "--", *map(str, supervisor)], Path("/")

    def beside(self) -> Beside:
        from truegreen.sandbox.chromium import OnHost

        browser = self._setting.browser
        assert browser
        shm = ["--size", str(parse_size(browser.shm)), "--tmpfs", "/dev/shm"] if browser.shm else []
        return OnHost.of(
            self._setting, self.env, partial(self._launch, browser.caps, [*_not_root(), *shm])
        )

    def close(self) -> None:
        if self._way_out:
            self._way_out.close()
        if self._network:
            self._network.close()
        take_back_copies(self._setting, self._copied)

    def _place(self, number: int) -> Path:
        return _SHOWN / str(number) / self._shown[number].name

    def _host(self) -> list[str | Path]:
        setting, toolset = self._setting, self._setting.toolset
        mounts: list[str | Path] = [
            *_system(),
            *_KERNEL,
            "--bind",
            setting.temp,
            "/tmp",
            "--dir",
            "/var/tmp",
        ]
        readable = [
            *toolset.readable(),
            *installations(self._python),
            *setting.repository.store.chained_objects(),
        ]
        if setting.network == "host":
            readable.append(Path("/etc/resolv.conf").resolve())
        for path in _outermost(path for path in readable if not path.is_relative_to(self.root)):
            mounts += ["--ro-bind-try", path, path]
        if self._way_out:
            mounts += [
                "--ro-bind",
                resolver_file(setting.temp.parent),
                Path("/etc/resolv.conf").resolve(),
            ]
        if setting.hostname:
            hosts = hosts_file(
                setting.temp.parent, setting.hostname, ADDRESS if self._network else "127.0.0.1"
            )
            mounts += ["--ro-bind", hosts, Path("/etc/hosts").resolve()]
        for path in toolset.tool_caches.values():
            mounts += self._throwaway(path, path)
        for path in (setting.home, *setting.writable):
            mounts += ["--bind", path, path]
        for spelling in toolset.dependencies.other_spellings:
            mounts += ["--symlink", self.root, spelling]
        return mounts

    def _tree(self) -> list[str | Path]:
        """At the checkout's path, workspace links and editable installs lead to the snapshot's code."""
        setting, dependencies = self._setting, self._setting.toolset.dependencies
        mounts: list[str | Path] = ["--bind", setting.slot.files, self.root]
        overlaid = [folder for folder in dependencies.folders if folder not in self._copied]
        for folder in (*overlaid, *dependencies.environments):
            source = (self.root / folder).resolve()
            mounts += self._throwaway(source, self.root / folder)
            for path in setting.withheld:
                if path.startswith(f"{folder}/"):
                    mounts += self._emptied(path)
        for cache in setting.caches:
            if any(cache.startswith(f"{folder}/") for folder in overlaid):
                kept = place_for(setting.slot.files, cache)
                kept.mkdir(exist_ok=True)
                mounts += ["--bind", kept, self.root / cache]
        return mounts

    def _emptied(self, path: str) -> list[str | Path]:
        """A link needs nothing, since what it leads to is either shown in its own right or not at all."""
        place = self.root / path
        if place.is_symlink():
            return []
        if place.is_dir():
            return ["--tmpfs", place]
        empty = self._setting.temp.with_name(f"empty-{digest(path)}")
        empty.touch()
        return ["--bind", empty, place]

    def _throwaway(self, source: Path, target: Path) -> list[str | Path]:
        if self._engine.overlays:
            return ["--overlay-src", source, "--tmp-overlay", target]
        return ["--ro-bind", source, target]


def _not_root() -> list[str]:
    """Chromium will not sandbox itself as root. In a user namespace, root can go by `nobody`'s id."""
    return [] if os.getuid() else ["--uid", "65534", "--gid", "65534"]


def _system() -> list[str]:
    mounts: list[str] = []
    for folder in SYSTEM_FOLDERS:
        if os.path.islink(folder):
            mounts += ["--symlink", os.readlink(folder), folder]
        elif os.path.isdir(folder):
            mounts += ["--ro-bind", folder, folder]
    return mounts


def _outermost(paths: Iterable[Path]) -> list[Path]:
    """Those of `paths` that no other, and no system folder, already shows."""
    kept = [f"{folder}/" for folder in SYSTEM_FOLDERS]
    for path in sorted({f"{path}/" for path in paths}):
        if not path.startswith(tuple(kept)):
            kept.append(path)
    return [Path(path) for path in kept[len(SYSTEM_FOLDERS) :]]
