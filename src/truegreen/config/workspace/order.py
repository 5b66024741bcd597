"""Which packages come before a package."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from truegreen.config.workspace.tables import Member

_Edges = Mapping[str, Sequence[str]]


class PackageOrder:
    """The dependencies among a workspace's packages, each of which goes by its folder."""

    def __init__(self, members: Iterable[Member]) -> None:
        self._members = {member.folder: member for member in members}
        self._uses = {folder: member.uses for folder, member in self._members.items()}

    def all_used_by(self, folder: str) -> list[str]:
        """Every other package that this one depends on, directly or not."""
        return [used for used in self._reach[folder] if used != folder]

    def all_before(self, folder: str) -> list[str]:
        """The same, but for those that must come after it, so that no way leads back to it."""
        return list(_reached(self._without_cycles, folder))

    @cached_property
    def _reach(self) -> dict[str, dict[str, None]]:
        return {folder: _reached(self._uses, folder) for folder in self._members}

    @cached_property
    def _without_cycles(self) -> _Edges:
        """Of the edges on a cycle, those stay that a package ships with, unless they form one."""
        requires = {folder: member.requires for folder, member in self._members.items()}
        edges: dict[str, list[str]] = {}
        for folder, uses in self._uses.items():
            edges[folder] = []
            for used in uses:
                is_on_cycle = folder in self._reach[used]
                if not is_on_cycle or _requires_one_way(requires, folder, used):
                    edges[folder].append(used)
        return edges


def _requires_one_way(requires: _Edges, folder: str, used: str) -> bool:
    return used in requires[folder] and folder not in _reached(requires, used)


def _reached(edges: _Edges, start: str) -> dict[str, None]:
    """What one or more edges lead to, in a fixed order."""
    found: dict[str, None] = {}
    waiting = list(edges[start])
    while waiting:
        folder = waiting.pop()
        if folder not in found:
            found[folder] = None
            waiting.extend(edges[folder])
    return found
