"""Ties code that was made from a marked source to the source as it is in the tree."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache

from msgspec import structs

from truegreen.features.coverage.javascript.alignment import Point
from truegreen.features.coverage.javascript.links import Host, Link, Links, Slot
from truegreen.features.coverage.javascript.pairing import copies_in, pair
from truegreen.features.coverage.javascript.texts import Text
from truegreen.syntax.flow.facts import Fork
from truegreen.syntax.flow.marked import MARK_NAME, Insertion


class MarkedSource:
    """A source, and the `text` that tests ran in its place."""

    def __init__(self, source: Text, text: Text, insertions: Sequence[Insertion]) -> None:
        self.text = text
        self.source = source
        self._insertions = insertions
        self._starts = [insertion.start for insertion in insertions]
        # The node that each mark stands for, by the offset of its name.
        self._nodes = {one.name_at: one.node for one in insertions if one.node is not None}

    @cached_property
    def links(self) -> Links:
        """Those from the marked text itself."""
        marks, forks = _marks_and_others(self.text)
        host = Host(structs.replace(self.text.flow, forks=forks), self._unmarked)
        by_marks = [(self._nodes[at], fork) for at, fork in marks.items() if at in self._nodes]
        return _with_marks(host.link_shared(self.source.flow), by_marks)

    def links_through_map(self, script: Text, points: Sequence[Point]) -> Links:
        """Those from compiled code, whose map leads to the marked text."""
        marks, forks = _marks_and_others(script)
        links = Links()
        for copy in copies_in(points):
            plain = [(at, self._unmarked(origin)) for at, origin in copy if self._is_own(origin)]
            if not plain:
                continue
            # A coarse map gives later words the origin of an earlier one, so the first has it.
            by_origin: dict[int, Fork] = {}
            for at, origin in copy:
                if at in marks and origin in self._nodes:
                    by_origin.setdefault(origin, marks[at])
            by_marks = [(self._nodes[origin], fork) for origin, fork in by_origin.items()]
            links.extend(_with_marks(pair(script, self.source, plain, forks), by_marks))
        return links

    def _is_own(self, offset: int) -> bool:
        """Whether the source has the character at this offset of the marked text."""
        index = bisect_right(self._starts, offset) - 1
        return index < 0 or offset >= self._insertions[index].end

    def _unmarked(self, offset: int) -> int:
        """The same place in the source. All of an insertion lies at one."""
        index = bisect_left(self._starts, offset) - 1
        if index < 0:
            return offset
        insertion = self._insertions[index]
        return insertion.at + max(0, offset - insertion.end)


def _is_mark(script: Text, fork: Fork) -> bool:
    if fork.kind not in ("if", "logical") or fork.test.end - fork.test.start > 2 * len(MARK_NAME):
        return False
    return script.units[fork.test.start : fork.test.end].strip("(!) ") == MARK_NAME


@lru_cache(maxsize=1)  # A bundle is asked about once for each of its sources.
def _marks_and_others(script: Text) -> tuple[dict[int, Fork], list[Fork]]:
    """The marks that a compiler has left, each by the offset of its name, and the other forks."""
    marks = {}
    others = []
    for fork in script.flow.forks:
        if _is_mark(script, fork):
            marks[script.units.index(MARK_NAME, fork.test.start)] = fork
        else:
            others.append(fork)
    return marks, others


def _with_marks(links: Links, marks: Sequence[tuple[int, Fork]]) -> Links:
    """A mark's first arm runs each time, so its count is exact and needs no other link."""
    exact = [Link(node, Slot("mark", node, 0), fork.arms[0].node) for node, fork in marks]
    nodes = {link.node for link in exact}
    return Links([link for link in links.nodes if link.node not in nodes] + exact, links.scopes)
