"""What all instances together prove of one source."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from truegreen.features.coverage.javascript.bounds import Flags, Matrix
from truegreen.features.coverage.javascript.texts import Text
from truegreen.features.coverage.measurement import (
    Branch,
    FileCoverage,
    Function,
    Item,
    Span,
    State,
)
from truegreen.model.covered import Ratio
from truegreen.syntax.flow.facts import Flow, Site

# In arrays, a state is its index here.
_STATES = (State.NOT_TAKEN, State.UNPROVABLE, State.PROVEN)
_NOT_TAKEN, _UNPROVABLE, _PROVEN, _NOT_CODE = range(4)


class Evidence(Struct, frozen=True):
    """What some instances show of each node of a flow."""

    # How often it surely ran, in each column.
    least: Matrix
    # Whether it may have run in any of them.
    possible: Flags


class Tally:
    """The running totals of one source. Its size does not depend on the number of instances."""

    def __init__(self, text: Text, witness_count: int) -> None:
        self.text = text
        self.scopes_with_blocks: set[int] = set()
        nodes = text.flow.nodes
        self._counts = np.zeros(nodes)
        self._possible = np.zeros(nodes, bool)
        # For each node, a bit for each witness that proved it.
        self._mask_size = witness_count // 8 + 1
        self._proven_by = np.zeros((nodes, self._mask_size), np.uint8)

    def add(self, evidence: Evidence, instances: list[int], witnesses: list[int]) -> None:
        """Take in evidence. Each column has a number of instances and a bit mask of witnesses."""
        self._counts += evidence.least @ np.array(instances, float)
        self._possible |= evidence.possible

        packed = b"".join(mask.to_bytes(self._mask_size, "little") for mask in witnesses)
        masks = np.frombuffer(packed, np.uint8).reshape(-1, self._mask_size)
        used_bytes = masks.any(axis=0)
        # Nodes by columns, times columns by witnesses. Floats multiply quickest.
        proven = (evidence.least > 0).astype(np.float32)
        witnessed = np.unpackbits(masks[:, used_bytes], axis=1).astype(np.float32)
        self._proven_by[:, used_bytes] |= np.packbits(proven @ witnessed > 0, axis=1)

    def coverage(self, path: str, blob: str, test_lines: Collection[int]) -> FileCoverage:
        """The state of every item. The bytes of `test_lines` are not counted."""
        flow = self.text.flow
        counts = self._counts.astype(np.int64).tolist()
        unproven = np.where(self._possible, _UNPROVABLE, _NOT_TAKEN)
        states = np.where(self._counts > 0, _PROVEN, unproven).tolist()
        masks = self._proven_by.tobytes()
        size = self._mask_size

        def item(site: Site) -> Item:
            node = site.node
            mask = int.from_bytes(masks[node * size : node * size + size], "little")
            return Item(self._span(site.start, site.end), _STATES[states[node]], counts[node], mask)

        file = FileCoverage(path=path, blob=blob, bytes=self._bytes(states, test_lines))
        file.statements = list(map(item, flow.statements))
        for scope in sorted(flow.scopes, key=lambda scope: scope.start):
            if scope.counted:
                file.functions.append(Function(scope.name, item(scope)))
        for branch in flow.branches:
            span = self._span(branch.start, branch.end)
            file.branches.append(Branch(branch.kind, span, list(map(item, branch.arms))))
        return file

    def _span(self, start: int, end: int) -> Span:
        line, column = self.text.lines.place(start)
        end_line, end_column = self.text.lines.place(end)
        return Span(line + 1, column, end_line + 1, end_column)

    def _bytes(self, states: Sequence[int], test_lines: Collection[int]) -> Ratio:
        """Count each byte of UTF-8 by the innermost function, statement or arm that holds it."""
        sites = _sites_with_bytes(self.text.flow)
        if test_lines:
            sites = [site for site in sites if self.text.line_at(site.start) not in test_lines]
        painted = np.full(len(self.text.units), _NOT_CODE, np.uint8)
        for site in sorted(sites, key=lambda site: (site.start, -site.end)):
            painted[site.start : site.end] = states[site.node]
        totals = np.bincount(painted, _byte_counts(self.text.text), len(_STATES))
        proven = int(totals[_PROVEN])
        unprovable = int(totals[_UNPROVABLE])
        return Ratio(proven, unprovable, proven + unprovable + int(totals[_NOT_TAKEN]))


def _sites_with_bytes(flow: Flow) -> list[Site]:
    """Of two with the same range, the later decides."""
    sites: list[Site] = list(flow.statements)
    sites += [branch.arms[0] for branch in flow.branches if branch.kind == "default-arg"]
    for fork in flow.forks:
        sites += fork.arms
    sites += [scope for scope in flow.scopes if scope.kind == "function"]
    return sites


def _byte_counts(text: str) -> NDArray[np.uint8]:
    """How many bytes of UTF-8 each UTF-16 unit stands for. White space counts as none."""
    units = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)
    is_surrogate = units >> 11 == 0xD800 >> 11
    counts: NDArray[np.uint8] = (units > ord(" ")).astype(np.uint8)
    counts += units > 0x7F
    counts += (units > 0x7FF) & ~is_surrogate
    return counts
