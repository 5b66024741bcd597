"""Chains through a graph."""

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
        chain = [node]
        while (previous := self._previous[chain[-1]]) is not None:
            chain.append(previous)
        return tuple(reversed(chain))


def uses(graph: Graph, *, types: bool) -> dict[str, list[str]]:
    """What each node depends on. Type-only edges count only for a runner that checks types."""
    ignored = {EdgeKind.UNRESOLVED} if types else {EdgeKind.UNRESOLVED, EdgeKind.TYPE_ONLY}
    return {
        node: [edge.target for edge in edges if edge.kind not in ignored]
        for node, edges in graph.edges.items()
    }


def reverse(steps: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    for node, targets in steps.items():
        for target in targets:
            users.setdefault(target, []).append(node)
    return users
