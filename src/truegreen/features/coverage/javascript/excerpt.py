"""The part of a script's flow that bears on some of its nodes.

Most of a bundle is often other people's code, whose bounds need not be worked out.
"""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from truegreen.syntax.flow.facts import DEAD, ONLY_IF, Flow, Step


class Excerpt(Struct, frozen=True):
    """Some nodes of a flow, numbered afresh as the rows of a matrix."""

    row_count: int
    # These name rows, not nodes.
    steps: list[Step]
    # The row of each node. All that are left out share the last, which no step names.
    rows: NDArray[np.intp]


def whole_flow(flow: Flow) -> Excerpt:
    """An excerpt that leaves nothing out."""
    return Excerpt(flow.nodes, flow.steps, np.arange(flow.nodes))


def excerpt_around(flow: Flow, wanted: Iterable[int]) -> Excerpt:
    """The wanted nodes, and all whose counts are tied to theirs."""
    groups = _groups(flow)
    wanted_groups = {groups[node] for node in wanted} - {DEAD}
    steps = [step for step in flow.steps if groups[step[1]] in wanted_groups]
    kept = {node for node, group in enumerate(groups) if group in wanted_groups}
    kept.add(DEAD)
    for step in steps:
        kept.update(step[1:])

    rows = [len(kept)] * flow.nodes
    for row, node in enumerate(sorted(kept)):
        rows[node] = row
    renumbered = [(kind, rows[one], rows[two], rows[three]) for kind, one, two, three in steps]
    return Excerpt(len(kept) + 1, renumbered, np.array(rows))


def _groups(flow: Flow) -> list[int]:
    """For each node, one that stands for all those whose counts are tied to it, by union-find."""
    parents = list(range(flow.nodes))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for kind, first, *others in flow.steps:
        if kind == ONLY_IF or first == DEAD:
            continue
        for other in others:
            if other != DEAD:
                parents[root(other)] = root(first)
    return list(map(root, range(flow.nodes)))
