"""`network = "private"` under bubblewrap: slirp4netns gives a way out, but not to the host's loopback."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal

# Where slirp4netns passes questions on to the host's resolver.
_RESOLVER = "10.0.2.3"


class WayOut:
    """It ends when its standard input closes, and so when we do."""

    def __init__(self, namespaces: Mapping[str, str]) -> None:
        program = shutil.which("slirp4netns")
        if program is None:
            raise no_way_out(
                "slirp4netns is not installed", "Install it: `apt-get install slirp4netns`."
            )
        ready, ready_end = os.pipe()
        options = [
            "--configure",
            "--mtu=65520",
            "--disable-host-loopback",
            "--enable-seccomp",
            "--netns-type=path",
        ]
        options += [f"--userns-path={namespaces['user']}", f"--ready-fd={ready_end}", "--exit-fd=0"]
        self._process = subprocess.Popen(
            [program, *options, namespaces["net"], "tap0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[ready_end],
            start_new_session=True,
        )
        os.close(ready_end)
        with open(ready, "rb") as answer:
            if not answer.read(1):
                cause = self._process.communicate()[1].decode(errors="replace").strip()
                raise no_way_out(cause, "See that you may open /dev/net/tun.")

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def resolver_file(folder: Path) -> Path:
    host = Path("/etc/resolv.conf")
    lines = host.read_text(errors="replace").splitlines() if host.exists() else []
    path = folder / "resolv.conf"
    path.write_text(
        "\n".join(
            [f"nameserver {_RESOLVER}", *(line for line in lines if line.startswith("search")), ""]
        )
    )
    return path


def no_way_out(cause: str, hint: str) -> Refusal:
    return Refusal(
        Diagnostic("network-unavailable", f'network = "private" cannot be had: {cause}', hint)
    )
