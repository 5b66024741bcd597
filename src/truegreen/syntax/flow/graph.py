"""Builds a flow's nodes and steps, while a walk follows the order of evaluation."""

from collections.abc import Iterable

from truegreen.syntax.flow.facts import AT_MOST, DEAD, ONLY_IF, SUM, Flow


class Graph:
    def __init__(self) -> None:
        self.flow = Flow()
        self.scope = 0
        # The scopes whose counters are not to be trusted at this point.
        self.uncounted: set[int] = set()
        self._at = DEAD
        # Whether control may have been lost since `_at`. The node for that is made only if it is needed.
        self._at_risk = False
        self._counted: set[int] = set()

    def new(self) -> int:
        self.flow.nodes += 1
        return self.flow.nodes - 1

    def here(self) -> int:
        if self._at_risk:
            self.go(self.some_of(self._at))
        return self._at

    def go(self, node: int) -> None:
        self._at, self._at_risk = node, False

    def risk(self) -> None:
        """What was just walked may throw, end the process, or never resume."""
        self._at_risk = True

    def some_of(self, *nodes: int) -> int:
        """A node that is reached at most as often as each of these."""
        if DEAD in nodes:
            return DEAD
        some = self.new()
        for node in nodes:
            self.at_most(node, some)
        return some

    def at_most(self, more: int, fewer: int) -> None:
        self.flow.steps.append((AT_MOST, more, fewer, DEAD))

    def only_if(self, before: int, after: int) -> None:
        self.flow.steps.append((ONLY_IF, before, after, DEAD))

    def sum(self, total: int, one: int, other: int) -> None:
        self.flow.steps.append((SUM, total, one, other))

    def split(self, node: int) -> tuple[int, int]:
        if node == DEAD:
            return DEAD, DEAD
        one, other = self.new(), self.new()
        self.sum(node, one, other)
        return one, other

    def join(self, nodes: Iterable[int]) -> int:
        total = DEAD
        for node in nodes:
            if DEAD in (total, node):
                total = total or node
            else:
                self.sum(joined := self.new(), total, node)
                total = joined
        return total

    def count(self, node: int, offset: int) -> int:
        """V8 has a counter for this node, whose range takes in `offset`. It gives dead code none."""
        if node != DEAD and node not in self._counted and self.scope not in self.uncounted:
            self._counted.add(node)
            scope = self.flow.scopes[self.scope]
            scope.offsets.append(offset)
            scope.counters.append(node)
        return node

    def entry(self) -> int:
        """A node for a function's own count."""
        self._counted.add(node := self.new())
        return node
