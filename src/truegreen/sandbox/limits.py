"""The caps that an engine without cgroups can hold. The supervisor applies them."""

import subprocess
import sys
from collections.abc import Iterator
from functools import cache

from truegreen.config.caps import Caps
from truegreen.model.verdict import Diagnostic

# Two processes are there to begin with, so one more must start, and no other.
_TRY_PIDS = """
import os, resource
resource.setrlimit(resource.RLIMIT_NPROC, (3, 3))
os.fork() or os._exit(0)
try:
    os.fork() or os._exit(0)
except BlockingIOError:
    print("held")
"""


def for_supervisor(caps: Caps) -> str:
    return f"{caps.memory or 0},{caps.pids or 0},{int(caps.cpus or 0)}" if caps.names else ""


def unheld(table: str, caps: Caps, bwrap: str | None) -> Iterator[Diagnostic]:
    """Without `bwrap`, the engine is `none`."""
    for name in caps.names:
        if bwrap is None:
            cause = "engine none caps nothing"
        elif name == "pids" and not _holds_pids(bwrap):
            cause = (
                "bubblewrap caps pids by an rlimit, which does not bind root, and needs Linux 5.14"
            )
        elif name == "cpus" and caps.cpus != int(caps.cpus or 0):
            cause = "bubblewrap can only keep a gate to whole cores"
        else:
            continue
        yield Diagnostic(
            "cap-unenforced",
            f"{table}.{name}: {cause}",
            "Remove the cap, or use an engine that can.",
        )


@cache
def _holds_pids(bwrap: str) -> bool:
    sandbox = [
        bwrap,
        "--unshare-user",
        "--unshare-pid",
        "--cap-drop",
        "ALL",
        "--ro-bind",
        "/",
        "/",
        "--",
    ]
    argv = [*sandbox, sys.executable, "-I", "-S", "-c", _TRY_PIDS]
    return (
        subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env={}).stdout
        == b"held\n"
    )
