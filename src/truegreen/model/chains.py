"""Finds chains through a graph."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from truegreen.model.graph import EdgeKind, Graph


class Chains:
    """The shortest chain from any of `starts` to each node that `steps` lead to."""

    def __init__(self, starts: Iterable[str], steps: Mapping[str, Iterable[str]]) -> None:
        self._previous: dict[str, str | None] = dict.fromkeys(starts)
        queue = deque(self._previous)
        while queue:
            node = queue.popleft()
            for following in steps.get(node, ()):
                if following not in self._previous:
                    self._previous[following] = node
                    queue.append(following)

    def __contains__(self, node: str) -> bool:
        return node in self._previous

    def __iter__(self) -> Iterator[str]:
        return iter(self._previous)

    def to(self, node: str) -> tuple[str, ...]:
        """The chain that ends in this node, from its start."""
        chain = []
        step: str | None = node
        while step is not None:
            chain.append(step)
            step = self._previous[step]
        return tuple(reversed(chain))


def uses(graph: Graph, *, types: bool) -> dict[str, list[str]]:
    """What each node depends on. Type-only edges count only for a runner that checks types."""
    ignored = {EdgeKind.UNRESOLVED}
    if not types:
        ignored.add(EdgeKind.TYPE_ONLY)
    targets = {}
    for node, edges in graph.edges.items():
        targets[node] = [edge.target for edge in edges if edge.kind not in ignored]
    return targets


def reverse(steps: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """For each node, those from which a step leads to it."""
    users: dict[str, list[str]] = {}
    for node, targets in steps.items():
        for target in targets:
            users.setdefault(target, []).append(node)
    return users
