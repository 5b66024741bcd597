"""The servers that a gate on the host's network could mistake for the one that it should start."""

from pathlib import Path

from msgspec import Struct

from truegreen.sandbox import on_demand


class HostPorts(Struct, frozen=True):
    """TCP ports on which something listened before the gate began."""

    taken: tuple[int, ...] = ()
    # Those of processes that run in a working tree, and so serve its unstaged files.
    in_checkout: tuple[int, ...] = ()


def host_ports(worktrees: list[Path]) -> HostPorts:
    """Look at what listens now. Our own children do not count as running in a working tree."""
    listening = on_demand.listening_ports()
    in_checkout = set()
    for port, folders in listening.items():
        for folder in folders:
            if any(map(folder.is_relative_to, worktrees)):
                in_checkout.add(port)
    return HostPorts(tuple(sorted(listening)), tuple(sorted(in_checkout)))
