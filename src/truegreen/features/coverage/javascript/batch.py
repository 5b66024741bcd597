"""Judges many instances of one script together."""

from dataclasses import dataclass

import numpy as np

from truegreen.features.coverage.javascript.bounds import Flags, Matrix, settle
from truegreen.features.coverage.javascript.counters import Counters, Reading
from truegreen.features.coverage.javascript.excerpt import Excerpt
from truegreen.features.coverage.javascript.links import Links
from truegreen.features.coverage.javascript.recognise import Program
from truegreen.features.coverage.javascript.tally import Tally
from truegreen.syntax.flow.facts import Flow

# The most cells in a matrix, which bounds memory.
_CELLS = 400_000


@dataclass
class Column:
    """Instances whose records are the same, byte for byte."""

    readings: list[Reading]
    # The checkpoint and the scope of each call that has no blocks.
    blockless: list[tuple[int, int]]
    instances: int = 0
    # As a set of bits.
    witnesses: int = 0


class Batch:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._counters = Counters(program)
        self._columns: dict[tuple[bytes, ...], Column] = {}
        # The bytes of records that are held.
        self.size = 0

    def column(self, checkpoints: tuple[bytes, ...]) -> Column:
        """The checkpoints of an instance add up, since a call may begin in one and go on in the next."""
        if (column := self._columns.get(checkpoints)) is None:
            column = Column([], [])
            for index, readings in enumerate(map(self._counters.read, checkpoints)):
                column.readings += readings
                column.blockless += [
                    (index, reading.scope) for reading in readings if reading.is_blockless
                ]
            self._columns[checkpoints] = column
            self.size += sum(map(len, checkpoints))
        return column

    def judge(self, tallies: dict[str, Tally]) -> None:
        flow, waiting = self.program.text.flow, list(self._columns.values())
        if not flow.scopes:  # It could not be parsed.
            return
        with_blocks = {
            reading.scope for column in waiting for reading in column.readings if reading.nodes
        }
        excerpt = _excerpt(self.program)
        width = max(_CELLS // excerpt.size, 16)
        for first in range(0, len(waiting), width):
            columns = waiting[first : first + width]
            least, most = settle(excerpt.steps, *_counted(flow, excerpt, columns))
            possible = np.asarray((most > 0).any(axis=1))
            instances, witnesses = (
                [each.instances for each in columns],
                [each.witnesses for each in columns],
            )
            for path, links in self.program.links.items():
                tally = tallies[path]
                if links is None:
                    tally.add(least, possible, instances, witnesses)
                else:
                    tally.add(
                        *_carried(links, excerpt, tally.flow, least, possible), instances, witnesses
                    )
        for path, links in self.program.links.items():
            tallies[path].with_blocks.update(
                with_blocks if links is None else map(links.scopes.get, with_blocks)
            )


def _excerpt(program: Program) -> Excerpt:
    linked = [links for links in program.links.values() if links]
    return Excerpt(
        program.text.flow,
        (link.ran for links in linked for link in links.nodes) if linked else None,
    )


def _counted(flow: Flow, excerpt: Excerpt, columns: list[Column]) -> tuple[Matrix, Matrix]:
    nodes: list[int] = []
    counts: list[int] = []
    sizes = []
    for column in columns:
        before = len(nodes)
        for reading in column.readings:
            nodes += reading.nodes
            counts += reading.counts
        sizes.append(len(nodes) - before)
    width, rows = len(columns), excerpt.rows
    cells = rows[np.fromiter(nodes, np.intp, len(nodes))] * width + np.arange(width).repeat(sizes)
    weights = np.fromiter(counts, np.int64, len(counts))
    least = np.bincount(cells, weights, excerpt.size * width).astype(float).reshape(-1, width)
    most = np.full_like(least, np.inf)
    counters = rows[[node for scope in flow.scopes for node in (scope.entry, *scope.counters)]]
    most[counters] = least[counters]
    for index, column in enumerate(columns):
        for scope in [
            flow.scopes[reading.scope] for reading in column.readings if reading.is_partial
        ]:
            most[rows[[scope.entry, *scope.counters]], index] = np.inf
    return least, most


def _carried(
    links: Links, excerpt: Excerpt, flow: Flow, least: Matrix, possible: Flags
) -> tuple[Matrix, Flags]:
    """The bounds of a source's nodes. A copy may be unlinked, so an upper bound is never used to prove anything."""
    width = least.shape[1]
    low, high = np.zeros((flow.nodes, width + 1)), np.full((flow.nodes, width + 1), np.inf)
    if ordered := sorted(links.nodes):
        nodes, ran = (
            np.array([link.node for link in ordered]),
            excerpt.rows[[link.ran for link in ordered]],
        )
        slots = [i for i, link in enumerate(ordered) if not i or link[:2] != ordered[i - 1][:2]]
        owners, firsts = np.unique(nodes[slots], return_index=True)
        low[owners, :width] = np.maximum.reduceat(np.add.reduceat(least[ran], slots), firsts)
        # The last column holds what is known not to have run.
        high[nodes, width] = 0
        high[nodes[possible[ran]], width] = np.inf
    low, high = settle(flow.steps, low, high)
    return low[:, :width], high[:, width] > 0
