"""A network that all of a gate's children share. By default each has a loopback of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state import log

# Private, as on a home network. It exists in the shared namespace alone.
ADDRESS = "10.213.7.1"
# Where slirp4netns passes questions on to the host's resolver.
_RESOLVER = "10.0.2.3"
_ASSIGN_ADDRESS = Path(__file__).with_name("assign_address.py")


class SharedNetwork:
    """One network namespace for several sandboxes, which lasts while we hold it open.

    No process is in it. A sandbox that joins it makes a user namespace of its own, and so has no
    power over this one.
    """

    def __init__(self, bwrap: str) -> None:
        nsenter = shutil.which("nsenter")
        if nsenter is None:
            hint = "Install it: `apt-get install util-linux`."
            raise _cannot_share("nsenter is not installed", hint)
        self._nsenter = nsenter
        self._descriptors = _make_namespaces(bwrap)
        self._slirp: subprocess.Popen[bytes] | None = None

    def enter_command(self) -> list[str]:
        """The words that go before a command that is to start in this network."""
        return [
            self._nsenter,
            "--preserve-credentials",
            f"--user={self._path('user')}",
            f"--net={self._path('net')}",
        ]

    def allow_outbound(self) -> None:
        """Let connections out, but not to the host's loopback, as `network = "private"` asks.

        slirp4netns carries them. It ends when its standard input closes, and so when we do.
        """
        program = shutil.which("slirp4netns")
        if program is None:
            hint = "Install it: `apt-get install slirp4netns`."
            raise _no_outbound("slirp4netns is not installed", hint)
        ready_reader, ready_writer = os.pipe()
        argv = [
            program,
            "--configure",
            "--mtu=65520",
            "--disable-host-loopback",
            "--enable-seccomp",
            "--netns-type=path",
            f"--userns-path={self._path('user')}",
            f"--ready-fd={ready_writer}",
            "--exit-fd=0",
            self._path("net"),
            "tap0",
        ]
        log.command(argv)
        slirp = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[ready_writer],
            start_new_session=True,
        )
        os.close(ready_writer)
        with open(ready_reader, "rb") as answer:
            is_ready = bool(answer.read(1))
        if not is_ready:
            _, errors = slirp.communicate()
            cause = errors.decode(errors="replace").strip()
            raise _no_outbound(cause, "See that you may open /dev/net/tun.")
        self._slirp = slirp

    def close(self) -> None:
        """Let go of the namespace, which ends with the last process in it."""
        if self._slirp:
            self._slirp.kill()
            self._slirp.communicate()
        for descriptor in self._descriptors.values():
            os.close(descriptor)

    def _path(self, kind: str) -> str:
        return f"/proc/{os.getpid()}/fd/{self._descriptors[kind]}"


def write_hosts_file(folder: Path, hostname: str, address: str) -> Path:
    """Write a copy of the host's `/etc/hosts` that has `hostname` at `address` alone."""
    lines = [f"{address} {hostname}\n"]
    for line in Path("/etc/hosts").read_text(errors="replace").splitlines():
        entry, _, _ = line.partition("#")
        words = [word for word in entry.split() if word.lower() != hostname]
        if len(words) > 1:
            lines.append(" ".join(words) + "\n")
    path = folder / "hosts"
    path.write_text("".join(lines))
    return path


def write_resolver_file(folder: Path) -> Path:
    """Write the `resolv.conf` of a network with outbound access. It keeps the host's domains."""
    lines = [f"nameserver {_RESOLVER}\n"]
    original = Path("/etc/resolv.conf")
    if original.exists():
        for line in original.read_text(errors="replace").splitlines():
            if line.startswith("search"):
                lines.append(f"{line}\n")
    path = folder / "resolv.conf"
    path.write_text("".join(lines))
    return path


def _make_namespaces(bwrap: str) -> dict[str, int]:
    """File descriptors for a new `net` namespace, and for the `user` namespace that owns it."""
    namespaces = ["--unshare-user", "--unshare-net", "--cap-add", "CAP_NET_ADMIN"]
    script = [sys.executable, "-I", "-S", str(_ASSIGN_ADDRESS), ADDRESS]
    argv = [bwrap, *namespaces, "--bind", "/", "/", "--", *script]
    log.command(argv)
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env={}) as process:
        assert process.stdout and process.stderr
        pid = process.stdout.readline().decode().strip()
        if not pid:
            errors = process.stderr.read().decode(errors="replace").strip()
            _, _, last_line = errors.rpartition("\n")
            raise _cannot_share(last_line, "Allow user namespaces, or choose another engine.")
        return {kind: os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")}


def _cannot_share(cause: str, hint: str) -> Refusal:
    message = f"the gate's children cannot be given one network: {cause}"
    return Refusal(Diagnostic("network-unshared", message, hint))


def _no_outbound(cause: str, hint: str) -> Refusal:
    message = f'network = "private" cannot be had: {cause}'
    return Refusal(Diagnostic("network-unavailable", message, hint))
