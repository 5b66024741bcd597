"""The `podman` and `docker` programs, and all in which they differ."""

import json
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from truegreen.config.gates import Network
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state import log

# On every container and network that we make.
LABEL = "truegreen"
_CALL_SECONDS = 120
_FIRST_PODMAN_WITHOUT_SLIRP = 6
_CHROMIUM_SECCOMP = Path(__file__).with_name("chromium-seccomp.json")


class Client(ABC):
    """An engine's command-line program, which need not be installed."""

    name: str
    how_to_start: str
    # Options that every `run` gets.
    run_options: tuple[str, ...] = ()
    # Whether its usual builder heeds caps.
    builder_takes_caps: bool

    def __init__(self) -> None:
        self.program = shutil.which(self.name)

    def call(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        """Run a quick command. Raises `Refusal` if the program is missing or does not answer."""
        if self.program is None:
            message = f"{self.name} is not installed"
            raise Refusal(Diagnostic("engine-unavailable", message, "Install it."))
        argv = [self.program, *arguments]
        log.command(argv)
        try:
            return subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_CALL_SECONDS,
                cwd="/",
            )
        except subprocess.TimeoutExpired:
            cause = f"`{self.name} {arguments[0]}` gave no answer in {_CALL_SECONDS} s"
            raise self._unavailable(cause) from None

    def require(self) -> str:
        """Return the engine's version. Raises `Refusal` unless it works."""
        versions = self._ask("version")
        part = versions.get("Server") or versions["Client"]
        return str(part["Version"])

    def network_options(self, network: Network, *, needs_address: bool) -> list[str]:
        """The options for a gate's `network`. With `needs_address`, it has more than a loopback."""
        name: str = network
        if network == "private":
            name = self._outbound_network()
        elif network == "none" and needs_address:
            name = self._ensure_network("truegreen-closed", *self._closed_network_options())
        return [f"--network={name}"]

    def sidecar_options(self, joined: str) -> list[str]:
        """To share a container's network, and not be root, as whom Chromium has no sandbox."""
        user = _own_user()
        if os.getuid() == 0:
            user = "--user=1000:1000"
        return [*self.joining_options(joined), user]

    def joining_options(self, joined: str) -> list[str]:
        """To share a container's network."""
        return [f"--network=container:{joined}"]

    def chromium_options(self) -> list[str]:
        """What Chromium needs to sandbox itself."""
        return ["--cap-add=SYS_CHROOT"]

    @abstractmethod
    def identity_options(self) -> list[str]:
        """With these, what a container writes belongs to the user."""

    @abstractmethod
    def enforceable_caps(self) -> set[str]:
        """The caps that it claims to hold. We believe it only for builds, which we cannot see."""

    @abstractmethod
    def _outbound_network(self) -> str:
        """The value of `--network` that lets connections out."""

    @abstractmethod
    def _closed_network_options(self) -> list[str]:
        """To make a network whose bridge has no address, so that not even the host is on it."""

    @cached_property
    def _info(self) -> dict[str, Any]:
        return self._ask("info")

    def _ask(self, command: str) -> dict[str, Any]:
        answer = self.call(command, "--format", "{{json .}}")
        if answer.returncode:
            raise self._unavailable(answer.stderr.strip())
        return dict(json.loads(answer.stdout))

    def _ensure_network(self, name: str, *options: str) -> str:
        """Make the network unless it exists. Runs share it, so that a killed one leaves nothing."""
        if self._has_network(name):
            return name
        made = self.call("network", "create", f"--label={LABEL}", *options, name)
        if made.returncode and not self._has_network(name):  # Another run may have been faster.
            message = f"{self.name} failed to make the network {name}: {made.stderr.strip()}"
            raise Refusal(Diagnostic("launch-failed", message))
        return name

    def _has_network(self, name: str) -> bool:
        return self.call("network", "inspect", name).returncode == 0

    def _unavailable(self, cause: str) -> Refusal:
        message = f"{self.name} does not work: {cause}"
        return Refusal(Diagnostic("engine-unavailable", message, self.how_to_start))


class Podman(Client):
    """Rootless or not, on Linux or in its virtual machine."""

    name = "podman"
    how_to_start = "`podman info` says more. On macOS, run `podman machine start`."
    run_options = (
        # A proxy's password would be in the container's inspect.
        "--http-proxy=false",
        # Two control characters in a command would detach the client.
        "--detach-keys=",
    )
    builder_takes_caps = True

    def identity_options(self) -> list[str]:
        """A rootless one must be told to keep the user's id."""
        if self._is_rootless():
            return ["--userns=keep-id", _own_user()]
        return [_own_user()]

    def joining_options(self, joined: str) -> list[str]:
        """A rootless one must join the user namespace too."""
        options = super().joining_options(joined)
        if self._is_rootless():
            options.append(f"--userns=container:{joined}")
        return options

    def enforceable_caps(self) -> set[str]:
        """A rootless one ignores all caps under cgroup v1."""
        host = self._info["host"]
        if host["security"]["rootless"] and host["cgroupVersion"] == "v1":
            return set()
        available = host["cgroupControllers"] or ()
        controllers = {"memory": "memory", "pids": "pids", "cpus": "cpu"}
        return {cap for cap, controller in controllers.items() if controller in available}

    def _is_rootless(self) -> bool:
        if sys.platform == "linux":
            return os.getuid() != 0
        return bool(self._info["host"]["security"]["rootless"])

    def _outbound_network(self) -> str:
        """slirp4netns needs no firewall rule. Podman 5 comes with pasta, and 6 can use no other."""
        if shutil.which("slirp4netns"):
            major, _, _ = self.require().partition(".")
            if int(major) < _FIRST_PODMAN_WITHOUT_SLIRP:
                return "slirp4netns:allow_host_loopback=false,enable_ipv6=false"
        return "private"

    def _closed_network_options(self) -> list[str]:
        # The MTU is too small for IPv6, whose late address would make Chromium drop its requests.
        return ["--internal", "--disable-dns", "--opt=mtu=1000"]


class Docker(Client):
    """With a daemon that is rootless or not."""

    name = "docker"
    how_to_start = "Start its daemon, and see that you may use its socket."
    # BuildKit ignores them all.
    builder_takes_caps = False

    def identity_options(self) -> list[str]:
        """Under a rootless daemon, the user is root in a container."""
        if self._is_rootless():
            return ["--user=0:0"]
        return [_own_user()]

    def chromium_options(self) -> list[str]:
        """Docker's own profile forbids new namespaces."""
        return [*super().chromium_options(), f"--security-opt=seccomp={_CHROMIUM_SECCOMP}"]

    def enforceable_caps(self) -> set[str]:
        """The daemon has a flag for each."""
        flags = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpus": "CpuCfsQuota"}
        return {cap for cap, flag in flags.items() if self._info.get(flag)}

    def _is_rootless(self) -> bool:
        """Asking is slow, so only a user who has such a daemon's folder pays for it."""
        runtime_folder = Path(os.environ.get("XDG_RUNTIME_DIR", "/"))
        if not (runtime_folder / "dockerd-rootless").exists():
            return False
        return "name=rootless" in (self._info.get("SecurityOptions") or ())

    def _outbound_network(self) -> str:
        return self._ensure_network("truegreen-private")

    def _closed_network_options(self) -> list[str]:
        return ["--internal", "--opt=com.docker.network.bridge.inhibit_ipv4=true"]


def all_clients() -> list[Client]:
    """Installed or not, in the order in which `auto` prefers them."""
    return [Podman(), Docker()]


def find_client(name: str) -> Client:
    """The client of that name, or for `auto`, the first that works.

    If only one is installed, it is not tried until its first use.
    """
    wanted = [client for client in all_clients() if name in (client.name, "auto")]
    installed = [client for client in wanted if client.program]
    if not installed:
        names = " or ".join(client.name for client in wanted)
        message = f"the config asks for a container, and {names} is not installed"
        hint = "Install it. TRUEGREEN_ENGINE=bubblewrap runs the gates on this machine's own tools."
        raise Refusal(Diagnostic("engine-unavailable", message, hint))
    if len(installed) == 1:
        return installed[0]
    return _first_working(installed)


def _first_working(clients: Sequence[Client]) -> Client:
    problems: list[Diagnostic] = []
    for client in clients:
        try:
            client.require()
        except Refusal as refusal:
            problems.extend(refusal.diagnostics)
        else:
            return client
    raise Refusal(*problems)


def _own_user() -> str:
    return f"--user={os.getuid()}:{os.getgid()}"
