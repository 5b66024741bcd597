"""The `podman` and `docker` programs, and all in which they differ."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from truegreen.config.gates import Network
from truegreen.model.verdict import Diagnostic, Refusal

LABEL = "truegreen"
_PATIENCE = 120
_FIRST_WITHOUT_SLIRP = 6
_SECCOMP = Path(__file__).with_name("chromium-seccomp.json")


class Client:
    name: str
    how_to_start: str
    always: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.program = shutil.which(self.name)

    def call(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        if self.program is None:
            raise Refusal(
                Diagnostic("engine-unavailable", f"{self.name} is not installed", "Install it.")
            )
        try:
            return subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_PATIENCE,
                cwd="/",
            )
        except subprocess.TimeoutExpired:
            raise self._unavailable(
                f"`{self.name} {arguments[0]}` gave no answer in {_PATIENCE} s"
            ) from None

    def require(self) -> str:
        """Its version. Raises `Refusal` unless it works."""
        answer = self.call("version", "--format", "{{json .}}")
        if answer.returncode:
            raise self._unavailable(answer.stderr.strip())
        parts = json.loads(answer.stdout)
        return str((parts.get("Server") or parts["Client"])["Version"])

    @cached_property
    def info(self) -> dict[str, Any]:
        answer = self.call("info", "--format", "{{json .}}")
        if answer.returncode:
            raise self._unavailable(answer.stderr.strip())
        return dict(json.loads(answer.stdout))

    def identity_options(self) -> list[str]:
        """With these, what a container writes belongs to the user."""
        raise NotImplementedError

    def network_options(self, network: Network, *, needs_address: bool) -> list[str]:
        if network == "private":
            return [f"--network={self._way_out()}"]
        if network == "none" and needs_address:
            return [f"--network={self._network('truegreen-closed', *self._closed_network())}"]
        return [f"--network={network}"]

    def sidecar_options(self, beside: str) -> list[str]:
        """To share another container's network, and not be root, as whom Chromium will not sandbox itself."""
        return [f"--network=container:{beside}", _own_user() if os.getuid() else "--user=1000:1000"]

    def chromium_options(self) -> list[str]:
        """What Chromium needs to sandbox itself."""
        return ["--cap-add=SYS_CHROOT"]

    def enforceable(self) -> set[str]:
        """The caps that it says it can enforce. That is believed only for builds, whose cgroups cannot be seen."""
        raise NotImplementedError

    def _way_out(self) -> str:
        raise NotImplementedError

    def _closed_network(self) -> list[str]:
        """Options for a network whose bridge has no address, so that not even the host is on it."""
        raise NotImplementedError

    def _network(self, name: str, *options: str) -> str:
        """Runs share it, so that a killed one leaves nothing."""
        if self.call("network", "inspect", name).returncode:
            made = self.call("network", "create", f"--label={LABEL}", *options, name)
            if made.returncode and self.call("network", "inspect", name).returncode:
                message = f"{self.name} failed to make the network {name}: {made.stderr.strip()}"
                raise Refusal(Diagnostic("launch-failed", message))
        return name

    def _unavailable(self, cause: str) -> Refusal:
        return Refusal(
            Diagnostic(
                "engine-unavailable", f"{self.name} does not work: {cause}", self.how_to_start
            )
        )


class Podman(Client):
    name = "podman"
    how_to_start = "`podman info` says more. On macOS, run `podman machine start`."
    # A proxy's password would be in the container's inspect, and two control characters in a command would detach.
    always = ("--http-proxy=false", "--detach-keys=")

    def identity_options(self) -> list[str]:
        return [*(["--userns=keep-id"] if self._is_rootless else []), _own_user()]

    def sidecar_options(self, beside: str) -> list[str]:
        return [
            *super().sidecar_options(beside),
            *([f"--userns=container:{beside}"] if self._is_rootless else []),
        ]

    def enforceable(self) -> set[str]:
        host = self.info["host"]
        ignores_all = host["security"]["rootless"] and host["cgroupVersion"] == "v1"
        controllers = () if ignores_all else host["cgroupControllers"] or ()
        return {
            cap for cap in ("memory", "pids", "cpus") if cap.replace("cpus", "cpu") in controllers
        }

    @property
    def _is_rootless(self) -> bool:
        return (
            bool(os.getuid())
            if sys.platform == "linux"
            else bool(self.info["host"]["security"]["rootless"])
        )

    def _way_out(self) -> str:
        """slirp4netns needs no firewall rule. Podman 5 comes with pasta in its place, and 6 cannot use it at all."""
        if (
            shutil.which("slirp4netns")
            and int(self.require().partition(".")[0]) < _FIRST_WITHOUT_SLIRP
        ):
            return "slirp4netns:allow_host_loopback=false,enable_ipv6=false"
        return "private"

    def _closed_network(self) -> list[str]:
        """The MTU is too small for IPv6, whose address would come late and make Chromium drop its requests."""
        return ["--internal", "--disable-dns", "--opt=mtu=1000"]


class Docker(Client):
    name = "docker"
    how_to_start = "Start its daemon, and see that you may use its socket."

    def identity_options(self) -> list[str]:
        return ["--user=0:0" if self._is_rootless else _own_user()]

    def chromium_options(self) -> list[str]:
        """Docker's own profile forbids new namespaces."""
        return [*super().chromium_options(), f"--security-opt=seccomp={_SECCOMP}"]

    def enforceable(self) -> set[str]:
        flags = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpus": "CpuCfsQuota"}
        return {cap for cap, flag in flags.items() if self.info.get(flag)}

    @property
    def _is_rootless(self) -> bool:
        """There the user is root in a container. Only a user with such a daemon's folder pays for asking."""
        has_one = Path(os.environ.get("XDG_RUNTIME_DIR", "/"), "dockerd-rootless").exists()
        return has_one and "name=rootless" in (self.info.get("SecurityOptions") or ())

    def _way_out(self) -> str:
        return self._network("truegreen-private")

    def _closed_network(self) -> list[str]:
        return ["--internal", "--opt=com.docker.network.bridge.inhibit_ipv4=true"]


CLIENTS: dict[str, type[Client]] = {"podman": Podman, "docker": Docker}


def find_client(name: str) -> Client:
    """For `auto`, Podman where it works, and else Docker. If only one is installed, its first use tries it."""
    clients = [kind() for kind in CLIENTS.values() if name in (kind.name, "auto")]
    installed = [client for client in clients if client.program]
    if not installed:
        message = f"the config asks for a container, and {' or '.join(c.name for c in clients)} is not installed"
        hint = "Install it. TRUEGREEN_ENGINE=bubblewrap runs the gates on this machine's own tools."
        raise Refusal(Diagnostic("engine-unavailable", message, hint))
    return installed[0] if len(installed) == 1 else _first_working(installed)


def _first_working(clients: Sequence[Client]) -> Client:
    problems: list[Diagnostic] = []
    for client in clients:
        try:
            client.require()
        except Refusal as refusal:
            problems += refusal.diagnostics
        else:
            return client
    raise Refusal(*problems)


def _own_user() -> str:
    return f"--user={os.getuid()}:{os.getgid()}"
