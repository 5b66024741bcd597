"""Builds a flow's nodes and steps, while a walk follows the order of evaluation."""

from collections.abc import Iterable

from truegreen.syntax.flow.facts import AT_MOST, DEAD, ONLY_IF, SUM, Flow


class Graph:
    """A flow under construction, and the point in it that the walk has reached."""

    def __init__(self) -> None:
        self.flow = Flow()
        # The index of the scope that is being walked.
        self.scope = 0
        # The scopes whose counters are not to be trusted at this point.
        self.uncounted: set[int] = set()
        self._current = DEAD
        # Whether control may have been lost since `_current`. `here` then makes a node for that.
        self._may_have_stopped = False
        self._counted: set[int] = set()

    def new(self) -> int:
        """A node of which nothing is known yet."""
        self.flow.nodes += 1
        return self.flow.nodes - 1

    def new_entry(self) -> int:
        """A node for a function's own count, which needs no block counter."""
        node = self.new()
        self._counted.add(node)
        return node

    def here(self) -> int:
        """The node of the point that the walk has reached."""
        if self._may_have_stopped:
            self.go(self.some_of(self._current))
        return self._current

    def go(self, node: int) -> None:
        """Continue the walk from this node."""
        self._current = node
        self._may_have_stopped = False

    def may_stop(self) -> None:
        """Note that what was just walked may throw, end the process, or never resume."""
        self._may_have_stopped = True

    def some_of(self, *nodes: int) -> int:
        """A node that is reached at most as often as each of these."""
        if DEAD in nodes:
            return DEAD
        some = self.new()
        for node in nodes:
            self.at_most(node, some)
        return some

    def at_most(self, more: int, fewer: int) -> None:
        """State that `fewer` is reached at most as often as `more`."""
        self.flow.steps.append((AT_MOST, more, fewer, DEAD))

    def only_if(self, before: int, after: int) -> None:
        """State that `after` is reached only if `before` is, though perhaps more often."""
        self.flow.steps.append((ONLY_IF, before, after, DEAD))

    def sum(self, total: int, one: int, other: int) -> None:
        """State that `total` is reached as often as the other two together."""
        self.flow.steps.append((SUM, total, one, other))

    def split(self, node: int) -> tuple[int, int]:
        """Two nodes for the outcomes of a choice that is made at `node`."""
        if node == DEAD:
            return DEAD, DEAD
        one = self.new()
        other = self.new()
        self.sum(node, one, other)
        return one, other

    def join(self, nodes: Iterable[int]) -> int:
        """A node that is reached as often as all of these together."""
        total = DEAD
        for node in nodes:
            if total == DEAD:
                total = node
            elif node != DEAD:
                joined = self.new()
                self.sum(joined, total, node)
                total = joined
        return total

    def add_counter(self, node: int, offset: int) -> None:
        """State that V8 counts this node in a range that takes in `offset`, unless it is dead."""
        if node == DEAD or node in self._counted or self.scope in self.uncounted:
            return
        self._counted.add(node)
        scope = self.flow.scopes[self.scope]
        scope.offsets.append(offset)
        scope.counters.append(node)
