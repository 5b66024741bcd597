"""Works out what many instances of one script prove, all together."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from truegreen.features.coverage.javascript.bounds import Flags, Matrix, infer_bounds
from truegreen.features.coverage.javascript.counters import Counters, Reading
from truegreen.features.coverage.javascript.excerpt import Excerpt, excerpt_around, whole_flow
from truegreen.features.coverage.javascript.links import Link, Links
from truegreen.features.coverage.javascript.recognise import Program
from truegreen.features.coverage.javascript.tally import Evidence, Tally
from truegreen.syntax.flow.facts import Flow

# The most cells in a matrix, which bounds memory.
_MOST_CELLS = 400_000
_FEWEST_COLUMNS = 16


class Blockless(Struct, frozen=True):
    """A function that was called, and for which V8 gave no blocks at some checkpoint."""

    checkpoint: int
    scope: int


class Column(Struct):
    """Instances whose records are the same, byte for byte."""

    readings: list[Reading] = []
    blockless: list[Blockless] = []
    instances: int = 0
    # As a set of bits.
    witnesses: int = 0


class Batch:
    """Instances of one program that wait to be credited."""

    def __init__(self, program: Program) -> None:
        # How many bytes of records it holds.
        self.size = 0
        self._program = program
        self._counters = Counters(program)
        self._columns: dict[tuple[bytes, ...], Column] = {}

    def column_for(self, checkpoints: tuple[bytes, ...]) -> Column:
        """The column for an instance. Raises `msgspec.DecodeError` if a record is damaged.

        Its checkpoints add up, since a call may begin in one and go on in the next.
        """
        if column := self._columns.get(checkpoints):
            return column
        column = Column()
        for number, checkpoint in enumerate(checkpoints):
            readings = self._counters.read(checkpoint)
            column.readings += readings
            for reading in readings:
                if reading.is_blockless:
                    column.blockless.append(Blockless(number, reading.scope))
        self._columns[checkpoints] = column
        self.size += sum(map(len, checkpoints))
        return column

    def credit(self, tallies: Mapping[str, Tally]) -> None:
        """Add what the instances prove to the tallies of the program's sources."""
        if not self._program.text.flow.scopes:  # It could not be parsed.
            return
        columns = list(self._columns.values())
        excerpt = _excerpt(self._program)
        width = max(_MOST_CELLS // excerpt.row_count, _FEWEST_COLUMNS)
        for first in range(0, len(columns), width):
            self._credit_columns(columns[first : first + width], excerpt, tallies)
        self._note_scopes_with_blocks(tallies)

    def _credit_columns(
        self, columns: Sequence[Column], excerpt: Excerpt, tallies: Mapping[str, Tally]
    ) -> None:
        least = _counted(excerpt, columns)
        most = _limits(self._program.text.flow, excerpt, columns, least)
        least, most = infer_bounds(excerpt.steps, least, most)
        possible: Flags = np.asarray((most > 0).any(axis=1))
        evidence = Evidence(least, possible)
        instances = [column.instances for column in columns]
        witnesses = [column.witnesses for column in columns]
        for path, links in self._program.links.items():
            tally = tallies[path]
            if links is None:
                tally.add(evidence, instances, witnesses)
            else:
                tally.add(_carry(evidence, excerpt, links, tally.text.flow), instances, witnesses)

    def _note_scopes_with_blocks(self, tallies: Mapping[str, Tally]) -> None:
        scopes = set()
        for column in self._columns.values():
            scopes |= {reading.scope for reading in column.readings if reading.nodes}
        for path, links in self._program.links.items():
            if links is None:
                tallies[path].scopes_with_blocks |= scopes
            else:
                linked = {links.scopes[scope] for scope in scopes & links.scopes.keys()}
                tallies[path].scopes_with_blocks |= linked


def _excerpt(program: Program) -> Excerpt:
    wanted = []
    for links in program.links.values():
        if links is None:
            return whole_flow(program.text.flow)
        wanted += [link.ran for link in links.nodes]
    return excerpt_around(program.text.flow, wanted)


def _counted(excerpt: Excerpt, columns: Sequence[Column]) -> Matrix:
    """The sum of each node's counters, which is the least that it was reached."""
    nodes: list[int] = []
    counts: list[int] = []
    column_sizes = []
    for column in columns:
        before = len(nodes)
        for reading in column.readings:
            nodes += reading.nodes
            counts += reading.counts
        column_sizes.append(len(nodes) - before)
    width = len(columns)
    rows = excerpt.rows[np.fromiter(nodes, np.intp, len(nodes))]
    cells = rows * width + np.arange(width).repeat(column_sizes)
    weights = np.fromiter(counts, np.int64, len(counts))
    sums = np.bincount(cells, weights, excerpt.row_count * width)
    return sums.astype(float).reshape(-1, width)


def _limits(flow: Flow, excerpt: Excerpt, columns: Sequence[Column], counted: Matrix) -> Matrix:
    """The most that each node was reached: its count if it has a whole one, and else no limit."""
    counters = []
    for scope in flow.scopes:
        counters += [scope.entry, *scope.counters]
    rows = excerpt.rows[counters]
    most = np.full_like(counted, np.inf)
    most[rows] = counted[rows]
    for index, column in enumerate(columns):
        for reading in column.readings:
            if reading.is_partial:
                scope = flow.scopes[reading.scope]
                most[excerpt.rows[[scope.entry, *scope.counters]], index] = np.inf
    return most


def _carry(evidence: Evidence, excerpt: Excerpt, links: Links, source: Flow) -> Evidence:
    """What the evidence about a script shows of a source that is linked to it.

    Some copy of the source may be unlinked, so an upper bound is never used to prove anything. What
    is known not to have run gets a column of its own, after those of the instances.
    """
    width = evidence.least.shape[1]
    least = np.zeros((source.nodes, width + 1))
    most = np.full((source.nodes, width + 1), np.inf)
    if ordered := sorted(links.nodes):
        nodes = np.array([link.node for link in ordered])
        rows = excerpt.rows[[link.ran for link in ordered]]
        # The copies in one slot add up, and a node ran as often as its best slot shows.
        slot_starts = _slot_starts(ordered)
        by_slot = np.add.reduceat(evidence.least[rows], slot_starts)
        linked_nodes, node_starts = np.unique(nodes[slot_starts], return_index=True)
        least[linked_nodes, :width] = np.maximum.reduceat(by_slot, node_starts)
        most[nodes, width] = 0
        most[nodes[evidence.possible[rows]], width] = np.inf
    least, most = infer_bounds(source.steps, least, most)
    return Evidence(least[:, :width], possible=most[:, width] > 0)


def _slot_starts(ordered: Sequence[Link]) -> list[int]:
    """The index of the first link of each run that has one node and one slot."""
    starts = [0]
    for index in range(1, len(ordered)):
        link = ordered[index]
        previous = ordered[index - 1]
        if link.node != previous.node or link.slot != previous.slot:
            starts.append(index)
    return starts
