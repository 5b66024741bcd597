"""The servers that a gate without a network of its own could take for the one that it should start."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct


class HostPorts(Struct, frozen=True):
    """TCP ports on which something listened before the gate began."""

    taken: tuple[int, ...] = ()
    # Those of processes that run in a working tree, and so serve its unstaged files.
    in_checkout: tuple[int, ...] = ()


def host_ports(worktrees: list[Path]) -> HostPorts:
    import psutil

    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    listeners = _listeners()
    in_checkout = set()
    for port, pid in listeners:
        with suppress(psutil.Error):
            if (
                pid
                and pid not in ours
                and any(map(Path(psutil.Process(pid).cwd()).is_relative_to, worktrees))
            ):
                in_checkout.add(port)
    return HostPorts(tuple(sorted({port for port, _ in listeners})), tuple(sorted(in_checkout)))


def _listeners() -> list[tuple[int, int | None]]:
    """Each port, with its process if that is known."""
    import psutil

    with suppress(psutil.AccessDenied):
        sockets = psutil.net_connections("tcp")
        return [
            (one.laddr[1], one.pid)
            for one in sockets
            if one.status == psutil.CONN_LISTEN and one.laddr
        ]
    # macOS tells a user only of that user's processes, one at a time.
    found: list[tuple[int, int | None]] = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().real == os.getuid():
                listening = (
                    one
                    for one in process.net_connections("tcp")
                    if one.status == psutil.CONN_LISTEN
                )
                found += ((one.laddr[1], process.pid) for one in listening)
    return found
