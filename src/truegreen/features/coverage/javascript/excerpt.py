"""The part of a script's flow that bears on some of its nodes. Most of a bundle is often other people's code."""

from collections.abc import Iterable

import numpy as np

from truegreen.syntax.flow.facts import DEAD, ONLY_IF, Flow


class Excerpt:
    """Its nodes are rows, numbered afresh. All that are left out share the last, which no step names."""

    def __init__(self, flow: Flow, wanted: Iterable[int] | None) -> None:
        """With `wanted` None, it is the whole."""
        if wanted is None:
            self.size, self.steps, self.rows = flow.nodes, flow.steps, np.arange(flow.nodes)
            return
        groups = _groups(flow)
        chosen = {groups[node] for node in wanted} - {DEAD}
        steps = [step for step in flow.steps if groups[step[1]] in chosen]
        kept = {
            DEAD,
            *(node for step in steps for node in step[1:]),
            *(n for n, of in enumerate(groups) if of in chosen),
        }
        row_of = {node: row for row, node in enumerate(sorted(kept))}
        self.size = len(kept) + 1
        self.steps = [
            (kind, row_of[one], row_of[two], row_of[three]) for kind, one, two, three in steps
        ]
        self.rows = np.array([row_of.get(node, len(kept)) for node in range(flow.nodes)])


def _groups(flow: Flow) -> list[int]:
    """For each node, one that stands for all those whose counts are tied to its own."""
    leaders = list(range(flow.nodes))

    def leader(node: int) -> int:
        while leaders[node] != node:
            leaders[node] = leaders[leaders[node]]
            node = leaders[node]
        return node

    for kind, first, *others in flow.steps:
        for other in others if kind != ONLY_IF and first != DEAD else ():
            if other != DEAD:
                leaders[leader(other)] = leader(first)
    return list(map(leader, range(flow.nodes)))
