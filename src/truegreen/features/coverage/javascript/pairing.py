"""Pairs the parts of compiled code with those of a source, where a map shows they are the same.

A compiler may merge, move and invert code, and its map does not say so. A place in the map
therefore proves nothing alone: a part is paired only if the code that leads to it has come from
the right place too.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from truegreen.features.coverage.javascript.alignment import (
    WORD_START,
    Alignment,
    Point,
    past_padding,
)
from truegreen.features.coverage.javascript.links import Link, Links, Slot
from truegreen.features.coverage.javascript.texts import Text
from truegreen.syntax.flow.facts import UNGUARDED, Fork, Scope, Site, Statement


def pair(script: Text, source: Text, points: Sequence[Point], forks: Sequence[Fork]) -> Links:
    """Link a script to a source, by the points of its map. Whatever is in doubt gets no link.

    `forks` are those of the script's that may be the source's.
    """
    links = Links()
    for copy in copies_in(points):
        pairing = _Pairing(script, source, Alignment(script, source, copy))
        pairing.pair_functions()
        pairing.pair_forks(forks)
        pairing.pair_statements()  # This goes by which forks were paired.
        links.extend(pairing.links)
    return links


def copies_in(points: Sequence[Point]) -> Iterator[Sequence[Point]]:
    """Another copy of the source begins where its start comes again after its end."""
    origins = [origin for _, origin in points]
    first = min(origins)
    last = max(origins)
    start = 0
    has_ended = False
    for index, origin in enumerate(origins):
        if has_ended and origin == first:
            yield points[start:index]
            start = index
            has_ended = False
        if origin == last:
            has_ended = True
    yield points[start:]


class _Pairing:
    """Links one copy of a source. A `compiled` part is the script's, an `original` the source's."""

    def __init__(self, script: Text, source: Text, alignment: Alignment) -> None:
        self.links = Links()
        self._script = script
        self._source = source
        self._map = alignment
        self._pieces: Counter[tuple[str, int, int]] = Counter()
        # The start of an arm of the source, for that of each paired arm of the script.
        self._guards: dict[int, int] = {}
        # The source's forks that the script has kept as forks of the same kind.
        self._intact_forks: set[int] = set()

    def _link(self, kind: str, index: int, ran: int, node: int) -> None:
        """Each piece that a compiler made of one part gets its own slot, so they do not add up."""
        self._pieces[kind, index, node] += 1
        slot = Slot(kind, index, self._pieces[kind, index, node])
        self.links.nodes.append(Link(node, slot, ran))

    def pair_functions(self) -> None:
        source_scopes = self._source.flow.scopes
        candidates = _functions_in_order(self._source)
        starts = [source_scopes[index].start for index in candidates]
        # Where the last function that was paired with each of the source's ends.
        paired_until: dict[int, int] = {}
        for compiled_index in _functions_in_order(self._script):
            compiled = self._script.flow.scopes[compiled_index]
            for origin in self._map.origins_through(compiled.start, compiled.body):
                position = bisect_right(starts, origin) - 1
                if position < 0:
                    continue
                index = candidates[position]
                # A compiler may move a loop's body into a function inside this one.
                is_nested = compiled.start < paired_until.get(index, 0)
                if is_nested or origin > source_scopes[index].body:
                    continue
                if self._is_same_body(compiled_index, index):
                    self._link_function(compiled, index)
                    self.links.scopes[compiled_index] = index
                    paired_until[index] = compiled.end
                    break

    def _is_same_body(self, compiled_index: int, index: int) -> bool:
        compiled = self._script.flow.scopes[compiled_index]
        original = self._source.flow.scopes[index]
        first = self._map.first_word_origin(compiled.body, compiled.end)
        if first is None:
            return compiled_index not in self._script_worded and index not in self._source_worded
        return original.body <= first < original.end

    @cached_property
    def _script_worded(self) -> set[int]:
        return _scopes_with_words(self._script)

    @cached_property
    def _source_worded(self) -> set[int]:
        return _scopes_with_words(self._source)

    def _link_function(self, compiled: Scope, index: int) -> None:
        original = self._source.flow.scopes[index]
        if compiled.node == compiled.entry:
            # Parameters that can throw may have been moved into the body, so this proves only
            # the call.
            self._link("function", index, compiled.node, original.entry)
        else:
            self._link("function", index, compiled.node, original.node)

    def pair_forks(self, forks: Sequence[Fork]) -> None:
        originals = _ForksByTest(self._source.flow.forks)
        for compiled in sorted(forks, key=lambda fork: fork.start):
            if not self._map.overlaps(compiled.test):
                continue
            lead = self._map.lead(compiled.test)
            if lead is None:
                continue
            for index in originals.outward_from(lead):
                if self._pair_fork(compiled, index, lead):
                    break

    def _pair_fork(self, compiled: Fork, index: int, lead: int) -> bool:
        original = self._source.flow.forks[index]
        arms = self._matching_arms(compiled, original)
        if arms is None:
            return False
        for compiled_arm, original_arm in zip(compiled.arms, arms, strict=True):
            self._link("arm", index, compiled_arm.node, original_arm.node)
            if compiled_arm.start < compiled_arm.end:
                self._guards[compiled_arm.start] = original_arm.start
        if lead == past_padding(self._source, original.test.start):
            self._link("test", index, compiled.test.node, original.test.node)
        if compiled.kind == original.kind:
            self._intact_forks.add(index)
        return True

    def _matching_arms(self, compiled: Fork, original: Fork) -> Sequence[Site] | None:
        """The source's arms in the order of the script's, if the two forks are surely the same."""
        is_switch = compiled.kind == "switch"
        if is_switch != (original.kind == "switch"):
            return None
        if not self._map.comes_from(compiled.test, original.test):
            return None
        if not is_switch:
            return self._matching_outcomes(compiled, original)
        if self._has_same_cases(compiled, original):
            return original.arms
        return None

    def _matching_outcomes(self, compiled: Fork, original: Fork) -> Sequence[Site] | None:
        """A compiler may invert a test and swap its arms. All signs must agree on that."""
        is_swapped = set()
        for position, arm in enumerate(compiled.arms):
            for home in self._homes(arm, original):
                is_swapped.add(home != position)
        if self._has_same_test(compiled, original) and (is_swapped or compiled.kind == "if"):
            is_swapped.add(False)
        if is_swapped == {False}:
            return original.arms
        if is_swapped == {True}:
            return original.arms[::-1]
        return None

    def _homes(self, arm: Site, original: Fork) -> list[int]:
        """The positions of the source's arms that a compiled arm seems to come from.

        A temporary that opens an arm may have the origin of the word before it, so the arm's last
        word has a say too.
        """
        lead = self._map.lead(arm)
        if lead is None:
            return []
        homes = _arms_containing(original, lead)
        last = self._map.last_word_origin(arm.start, arm.end)
        if homes and last is not None:
            homes += _arms_containing(original, last)
        return homes

    def _has_same_test(self, compiled: Fork, original: Fork) -> bool:
        if compiled.kind != original.kind or compiled.kind == "logical":
            return False
        compiled_test = self._script.units[compiled.test.start : compiled.test.end]
        return compiled_test == self._source.units[original.test.start : original.test.end]

    def _has_same_cases(self, compiled: Fork, original: Fork) -> bool:
        # A minifier may drop a `break` that only empty cases follow.
        if compiled.cases != original.cases:
            return False
        return all(map(self._is_same_label, compiled.arms, original.arms))

    def _is_same_label(self, compiled: Site, original: Site) -> bool:
        is_default = self._script.units.startswith("default", compiled.start)
        if is_default != self._source.units.startswith("default", original.start):
            return False
        if is_default:
            return True
        origins = self._map.word_origins(compiled.start, compiled.end)
        return bool(origins) and original.contains(origins[-1])

    def pair_statements(self) -> None:
        by_start = self._undisturbed_statements()
        for compiled in self._script.flow.statements:
            if not self._map.overlaps(compiled):
                continue
            candidates = self._statements_at(compiled, by_start)
            if len(candidates) != 1:
                continue
            [index] = candidates
            original = self._source.flow.statements[index]
            if self._is_same_statement(compiled, original):
                self._link("statement", index, compiled.node, original.node)
                self.links.scopes.setdefault(compiled.scope, original.scope)

    def _undisturbed_statements(self) -> dict[tuple[str, int], list[int]]:
        """The indexes of the source's statements that can be paired, by their kind and start.

        Once a minifier has rebuilt an `if` or a `switch`, a later statement of that function may
        stand for several.
        """
        rebuilt_from: dict[int, int] = {}
        for index, fork in enumerate(self._source.flow.forks):
            if fork.kind in ("if", "switch") and index not in self._intact_forks:
                earlier = rebuilt_from.get(fork.scope, fork.start)
                rebuilt_from[fork.scope] = min(fork.start, earlier)
        by_start = defaultdict(list)
        for index, statement in enumerate(self._source.flow.statements):
            if statement.start < rebuilt_from.get(statement.scope, statement.end):
                start = past_padding(self._source, statement.start)
                by_start[statement.kind, start].append(index)
        return by_start

    def _statements_at(
        self, compiled: Statement, by_start: dict[tuple[str, int], list[int]]
    ) -> list[int]:
        for origin in self._map.start_origins(compiled.start):
            if found := by_start.get((compiled.kind, past_padding(self._source, origin))):
                return found
        return []

    def _is_same_statement(self, compiled: Statement, original: Statement) -> bool:
        if original.guard != UNGUARDED and self._guards.get(compiled.guard) != original.guard:
            return False
        if self._map.is_made_up(compiled.start, compiled.head):
            return False
        origins = self._map.word_origins(compiled.start, compiled.head)
        return not origins or min(origins) >= original.start


class _ForksByTest:
    """Finds the forks of a source by a place in their tests, which may be nested."""

    def __init__(self, forks: Sequence[Fork]) -> None:
        self._indexes = sorted(
            range(len(forks)), key=lambda index: (forks[index].test.start, -forks[index].test.end)
        )
        tests = [forks[index].test for index in self._indexes]
        self._starts = [test.start for test in tests]
        # For each position in that order, the position of the test around it, or -1.
        self._outer: list[int] = []
        for position, test in enumerate(tests):
            outer = position - 1
            while outer >= 0 and tests[outer].end < test.end:
                outer = self._outer[outer]
            self._outer.append(outer)

    def outward_from(self, offset: int) -> Iterator[int]:
        """The index of the last fork whose test starts by this offset, then of each around it."""
        position = bisect_right(self._starts, offset) - 1
        while position >= 0:
            yield self._indexes[position]
            position = self._outer[position]


def _functions_in_order(text: Text) -> list[int]:
    scopes = text.flow.scopes
    indexes = [index for index, scope in enumerate(scopes) if scope.kind == "function"]
    return sorted(indexes, key=lambda index: scopes[index].start)


def _scopes_with_words(text: Text) -> set[int]:
    """The scopes in whose bodies there is something that a map could place."""
    return {
        statement.scope
        for statement in text.flow.statements
        if WORD_START.search(text.units, statement.start, statement.head)
    }


def _arms_containing(fork: Fork, offset: int) -> list[int]:
    return [position for position, arm in enumerate(fork.arms) if arm.contains(offset)]
