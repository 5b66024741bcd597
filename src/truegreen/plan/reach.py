"""The graphs from which a gate's tests are chosen."""

from collections.abc import Sequence
from typing import NamedTuple

from truegreen.model.graph import Graph
from truegreen.model.suite import Project


class GateGraphs(NamedTuple):
    """What the graph shows of one gate in one tree."""

    # Each project's graph, and the files that it starts at.
    projects: Sequence[tuple[Project, list[str], Graph]]
    # This one starts at every config of the tree that the runner or a compiler may load.
    configs: Graph
