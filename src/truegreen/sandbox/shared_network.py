"""One network namespace for several bubblewrap sandboxes. It lasts while we hold it open, with no process in it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal

# Private, as on a home network. It exists in this namespace alone.
ADDRESS = "10.213.7.1"
_SCRIPT = Path(__file__).with_name("address.py")


class SharedNetwork:
    """A sandbox that joins it makes a user namespace of its own, and so has no power over this one."""

    def __init__(self, bwrap: str) -> None:
        nsenter = shutil.which("nsenter")
        if nsenter is None:
            raise _refusal("nsenter is not installed", "Install it: `apt-get install util-linux`.")
        namespaces = (
            "--unshare-user",
            "--unshare-net",
            "--cap-add",
            "CAP_NET_ADMIN",
            "--bind",
            "/",
            "/",
        )
        argv = [bwrap, *namespaces, "--", sys.executable, "-I", "-S", str(_SCRIPT), ADDRESS]
        pipe = subprocess.PIPE
        with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env={}) as maker:
            assert maker.stdout and maker.stderr
            if not (pid := maker.stdout.readline().decode().strip()):
                cause = maker.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise _refusal(cause, "Allow user namespaces, or choose another engine.")
            self._held = {
                kind: os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")
            }
        self.paths = {
            kind: f"/proc/{os.getpid()}/fd/{number}" for kind, number in self._held.items()
        }
        # What goes before a command that is to start in it.
        self.enter = [
            nsenter,
            "--preserve-credentials",
            *(f"--{kind}={path}" for kind, path in self.paths.items()),
        ]

    def close(self) -> None:
        for number in self._held.values():
            os.close(number)


def hosts_file(folder: Path, hostname: str, address: str) -> Path:
    """The host's own `/etc/hosts`, with `hostname` at `address` alone."""
    rows = (
        line.partition("#")[0].split()
        for line in Path("/etc/hosts").read_text(errors="replace").splitlines()
    )
    others = ([word for word in row if word.lower() != hostname] for row in rows)
    path = folder / "hosts"
    path.write_text(
        "".join(f"{' '.join(row)}\n" for row in ([address, hostname], *others) if len(row) > 1)
    )
    return path


def _refusal(cause: str, hint: str) -> Refusal:
    return Refusal(
        Diagnostic(
            "network-unshared", f"the gate's children cannot be given one network: {cause}", hint
        )
    )
