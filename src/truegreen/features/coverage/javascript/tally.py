"""What all instances together prove of one source."""

from collections.abc import Collection

import numpy as np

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
from truegreen.syntax.flow.facts import Site

_STATES = (State.NOT_TAKEN, State.UNPROVABLE, State.PROVEN)


class Tally:
    def __init__(self, text: Text, witnesses: int) -> None:
        self.text, self.flow = text, text.flow
        self._counts = np.zeros(self.flow.nodes)
        self._possible = np.zeros(self.flow.nodes, bool)
        self._by = np.zeros((self.flow.nodes, witnesses // 8 + 1), np.uint8)
        # The scopes of which some record has blocks.
        self.with_blocks: set[int | None] = set()

    def add(
        self, least: Matrix, possible: Flags, instances: list[int], witnesses: list[int]
    ) -> None:
        """Each column of `least` stands for some instances, and has a set of witnesses."""
        self._counts += least @ np.array(instances, float)
        self._possible |= possible
        size = self._by.shape[1]
        masks = np.frombuffer(
            b"".join(mask.to_bytes(size, "little") for mask in witnesses), np.uint8
        ).reshape(-1, size)
        used = masks.any(axis=0)
        bits = np.unpackbits(masks[:, used], axis=1).astype(np.float32)
        self._by[:, used] |= np.packbits((least > 0).astype(np.float32) @ bits > 0, axis=1)

    def coverage(self, path: str, blob: str, test_lines: Collection[int]) -> FileCoverage:
        """The bytes of `test_lines` are not counted."""
        flow, place, size = self.flow, self.text.lines.place, self._by.shape[1]
        counts, by = self._counts.astype(np.int64).tolist(), self._by.tobytes()
        states = np.where(self._counts > 0, 2, self._possible).tolist()

        def span(start: int, end: int) -> Span:
            (line, column), (end_line, end_column) = place(start), place(end)
            return Span(line + 1, column, end_line + 1, end_column)

        def item(site: Site) -> Item:
            node = site.node
            mask = int.from_bytes(by[node * size : node * size + size], "little")
            return Item(span(site.start, site.end), _STATES[states[node]], counts[node], mask)

        functions = sorted(
            (scope for scope in flow.scopes if scope.counted), key=lambda scope: scope.start
        )
        return FileCoverage(
            path=path,
            blob=blob,
            statements=list(map(item, flow.statements)),
            functions=[Function(scope.name, item(scope)) for scope in functions],
            branches=[
                Branch(it.kind, span(it.start, it.end), list(map(item, it.arms)))
                for it in flow.branches
            ],
            bytes=self._bytes(states, test_lines),
        )

    def _bytes(self, states: list[int], test_lines: Collection[int]) -> Ratio:
        """Each byte of UTF-8 in a function, a statement or an arm, by the innermost. White space does not count."""
        flow, text = self.flow, self.text.text
        defaults = (branch.arms[0] for branch in flow.branches if branch.kind == "default-arg")
        arms = (arm for fork in flow.forks for arm in fork.arms)
        sites = [
            *flow.statements,
            *defaults,
            *arms,
            *(scope for scope in flow.scopes if scope.kind == "function"),
        ]
        if test_lines:
            sites = [
                site for site in sites if self.text.lines.place(site.start)[0] + 1 not in test_lines
            ]
        painted = np.full(len(self.text.units), len(_STATES), np.uint8)
        for site in sorted(sites, key=lambda site: (site.start, -site.end)):
            painted[site.start : site.end] = states[site.node]
        units = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)
        weights = (
            (units > 32).astype(np.uint8)
            + (units > 0x7F)
            + ((units > 0x7FF) & (units >> 11 != 0x1B))
        )
        not_taken, unprovable, proven = map(
            int, np.bincount(painted, weights, len(_STATES))[: len(_STATES)]
        )
        return Ratio(proven, unprovable, proven + unprovable + not_taken)
