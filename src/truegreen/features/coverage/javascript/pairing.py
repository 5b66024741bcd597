"""Pairs the parts of compiled code with those of a source, where a source map shows that they are the same.

A compiler may merge, move and invert code, and its map does not say so. A place in the map therefore proves nothing
alone: a part is paired only if the code that leads to it has come from the right place too.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from truegreen.features.coverage.javascript.links import Link, Links
from truegreen.features.coverage.javascript.texts import Text
from truegreen.syntax.flow.facts import Fork, Scope, Site, Statement

# What a compiler may put before a piece of code, or leave out.
_PADDING = re.compile(r"(?:[\s(]|0,)*")
# Anything but punctuation, which compilers map to whatever is near.
_WORDLY = re.compile(r"[^\s(){}\[\];,:.?=<>&|+*/%^-]")
_WORD = re.compile(r"[\w$]+|.")


def pair(script: Text, source: Text, places: list[tuple[int, int]]) -> Links:
    """`places` holds an offset in the script and one in the source, for each segment of the map, in order."""
    links = Links()
    for copy in _copies(places):
        pairing = _Pairing(script, source, copy)
        pairing.functions()
        pairing.forks()
        pairing.statements()
        links.extend(pairing.links)
    return links


def _copies(places: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """Another copy of the source begins where its start comes again after its end."""
    origins = [origin for _, origin in places]
    first, last, start, is_over = min(origins), max(origins), 0, False
    for index, origin in enumerate(origins):
        if is_over and origin == first:
            yield places[start:index]
            start, is_over = index, False
        is_over |= origin == last
    yield places[start:]


def _past_padding(text: Text, offset: int) -> int:
    found = _PADDING.match(text.units, offset)
    return found.end() if found else offset


def _holds(site: Site, offset: int) -> bool:
    return site.start <= offset < site.end


class _Pairing:
    def __init__(self, script: Text, source: Text, places: list[tuple[int, int]]) -> None:
        self.script, self.source, self.links = script, source, Links()
        self._offsets = [offset for offset, _ in places]
        self._origins = [origin for _, origin in places]
        words = [place for place in places if _WORDLY.match(script.units, place[0])]
        self._word_offsets = [offset for offset, _ in words]
        self._word_origins = [_past_padding(source, origin) for _, origin in words]
        self._owners = self._find_owners()
        self._pieces: Counter[tuple[str, int, int]] = Counter()
        # The start of an arm of the source, for that of each paired arm of the script.
        self._guards: dict[int, int] = {}
        self._intact: set[int] = set()

    def _words(self, start: int, end: int) -> list[int]:
        return self._word_origins[
            bisect_left(self._word_offsets, start) : bisect_left(self._word_offsets, end)
        ]

    def _first_word(self, start: int, end: int) -> int | None:
        index = bisect_left(self._word_offsets, start)
        is_inside = (
            index < len(self._word_offsets)
            and self._owners[index] < end
            and self._word_offsets[index] < end
        )
        return self._word_origins[index] if is_inside else None

    def _find_owners(self) -> list[int]:
        """For each word, the offset of the one that its origin belongs to.

        Words in a row may share an origin. Babel gives the code that it makes up the origin of the word after that,
        and a map that was laid over a coarser one gives a word the origin of the one before.
        """
        owners: list[int] = []
        for origin, run in groupby(
            zip(self._word_origins, self._word_offsets, strict=True), key=itemgetter(0)
        ):
            offsets = [offset for _, offset in run]
            word = _WORD.match(self.source.units, origin) if len(offsets) > 1 else None
            same = [at for at in offsets if word and self.script.units.startswith(word[0], at)]
            owners += [(same or offsets)[-1]] * len(offsets)
        return owners

    def _is_made_up(self, start: int, end: int) -> bool:
        """Whether the first word here has borrowed its origin from code further on."""
        index = bisect_left(self._word_offsets, start)
        if index == len(self._word_offsets) or self._word_offsets[index] >= end:
            return False
        return (
            self._owners[index] >= end
            or "\n" in self.script.units[self._word_offsets[index] : self._owners[index]]
        )

    def _anchors(self, start: int) -> list[int]:
        """Where the code that starts here is said to come from."""
        first = bisect_left(self._offsets, start)
        # esbuild maps the white space before a statement, where TypeScript maps the end of the one before.
        if first and self.script.units[self._offsets[first - 1] : start].strip(" \t") == "":
            origin, code = (
                _past_padding(self.source, self._origins[first - 1]),
                _past_padding(self.script, start),
            )
            first -= self.source.units[origin : origin + 1] == self.script.units[code : code + 1]
        return self._origins[first : bisect_right(self._offsets, _past_padding(self.script, start))]

    def _lead(self, site: Site) -> int | None:
        word = self._first_word(site.start, site.end)
        is_wordless = word is None and not self._is_made_up(site.start, site.end)
        if is_wordless and site.start < site.end and (anchors := self._anchors(site.start)):
            return _past_padding(self.source, anchors[-1])
        return word

    def _is_from(self, ours: Site, theirs: Site) -> bool:
        words = self._words(ours.start, ours.end) or [self._lead(ours) or -1]
        return theirs.start <= min(words) and max(words) < theirs.end

    def _is_mapped(self, start: int, end: int) -> bool:
        return bool(self._offsets) and start <= self._offsets[-1] and self._offsets[0] < end

    def _link(self, role: str, index: int, ran: int, node: int) -> None:
        """A compiler may make several pieces of one part. Each has a slot of its own, so that they do not add up."""
        self._pieces[role, index, node] += 1
        self.links.nodes.append(Link(node, (role, index, self._pieces[role, index, node]), ran))

    def functions(self) -> None:
        theirs = sorted(_functions(self.source), key=lambda entry: entry[1].start)
        starts, bare, their_bare = (
            [scope.start for _, scope in theirs],
            _wordless(self.script),
            _wordless(self.source),
        )
        ends: dict[int, int] = {}
        for index, ours in sorted(_functions(self.script), key=lambda entry: entry[1].start):
            head = self._origins[
                bisect_left(self._offsets, ours.start) : bisect_right(self._offsets, ours.body)
            ]
            first = self._first_word(ours.body, ours.end)
            for origin in head:
                found, scope = theirs[bisect_right(starts, origin) - 1] if theirs else (0, None)
                # A compiler may move a loop's body into a function inside this one.
                if (
                    not scope
                    or not scope.start <= origin <= scope.body
                    or ours.start < ends.get(found, 0)
                ):
                    continue
                if (
                    scope.body <= first < scope.end
                    if first is not None
                    else index in bare and found in their_bare
                ):
                    # Parameters that can throw may have been moved into the body.
                    is_moved = ours.node == ours.entry and scope.node != scope.entry
                    self._link(
                        "function", found, ours.node, scope.entry if is_moved else scope.node
                    )
                    self.links.scopes[index], ends[found] = found, ours.end
                    break

    def forks(self) -> None:
        theirs = sorted(
            enumerate(self.source.flow.forks),
            key=lambda entry: (entry[1].test.start, -entry[1].test.end),
        )
        starts = [fork.test.start for _, fork in theirs]
        outer = _nesting([fork.test for _, fork in theirs])
        for ours in sorted(self.script.flow.forks, key=lambda fork: fork.start):
            if (
                not self._is_mapped(ours.test.start, ours.test.end)
                or (lead := self._lead(ours.test)) is None
            ):
                continue
            at = bisect_right(starts, lead) - 1
            while at >= 0 and not self._pair_fork(ours, *theirs[at]):
                at = outer[at]

    def _pair_fork(self, ours: Fork, index: int, theirs: Fork) -> bool:
        if (ours.kind == "switch") != (theirs.kind == "switch") or not self._is_from(
            ours.test, theirs.test
        ):
            return False
        arms = self._cases(ours, theirs) if ours.kind == "switch" else self._outcomes(ours, theirs)
        if arms is None:
            return False
        for arm, place in zip(ours.arms, arms, strict=True):
            self._link("arm", index, arm.node, theirs.arms[place].node)
            if arm.start < arm.end:
                self._guards[arm.start] = theirs.arms[place].start
        if self._lead(ours.test) == _past_padding(self.source, theirs.test.start):
            self._link("test", index, ours.test.node, theirs.test.node)
        if ours.kind == theirs.kind:
            self._intact.add(index)
        return True

    def _outcomes(self, ours: Fork, theirs: Fork) -> tuple[int, int] | None:
        """Which of the source's two outcomes each of the script's is.

        A temporary that opens an arm may have the origin of the word before it, so the arm's last word must agree.
        """
        swapped = set()
        for place, arm in enumerate(ours.arms):
            if (lead := self._lead(arm)) is not None:
                homes = [index for index, other in enumerate(theirs.arms) if _holds(other, lead)]
                last = bisect_left(self._word_offsets, arm.end) - 1
                if (
                    homes
                    and last >= 0
                    and self._word_offsets[last] >= arm.start
                    and self._owners[last] < arm.end
                ):
                    homes += [
                        at
                        for at, other in enumerate(theirs.arms)
                        if _holds(other, self._word_origins[last])
                    ]
                swapped |= {index != place for index in homes}
        if ours.kind == theirs.kind != "logical" and self._is_same_test(ours.test, theirs.test):
            swapped |= {False} if swapped or ours.kind == "if" else set()
        return None if len(swapped) != 1 else (1, 0) if swapped.pop() else (0, 1)

    def _is_same_test(self, ours: Site, theirs: Site) -> bool:
        return (
            self.script.units[ours.start : ours.end] == self.source.units[theirs.start : theirs.end]
        )

    def _cases(self, ours: Fork, theirs: Fork) -> range | None:
        if (
            ours.cases != theirs.cases
        ):  # A minifier may drop a `break` that only empty cases follow.
            return None
        for arm, other in zip(ours.arms, theirs.arms, strict=True):
            last = self._words(arm.start, arm.end)[-1:]
            is_default = self.script.units.startswith("default", arm.start)
            if is_default != self.source.units.startswith("default", other.start):
                return None
            if not is_default and not (last and _holds(other, last[0])):
                return None
        return range(len(ours.arms))

    def statements(self) -> None:
        theirs = defaultdict(list)
        for index, statement in self._undisturbed():
            theirs[statement.kind, _past_padding(self.source, statement.start)].append(
                (index, statement)
            )
        for ours in self.script.flow.statements:
            if not self._is_mapped(ours.start, ours.end):
                continue
            keys = (
                (ours.kind, _past_padding(self.source, origin))
                for origin in self._anchors(ours.start)
            )
            found = next((theirs[key] for key in keys if key in theirs), [])
            if len(found) == 1 and self._is_same_statement(ours, found[0][1]):
                [(index, statement)] = found
                self._link("statement", index, ours.node, statement.node)
                self.links.scopes.setdefault(ours.scope, statement.scope)

    def _undisturbed(self) -> Iterator[tuple[int, Statement]]:
        """Once a minifier has rebuilt an `if` or a `switch`, a later statement may stand for several."""
        rebuilt: dict[int, int] = {}
        for index, fork in enumerate(self.source.flow.forks):
            if fork.kind in ("if", "switch") and index not in self._intact:
                rebuilt[fork.scope] = min(fork.start, rebuilt.get(fork.scope, fork.start))
        for index, statement in enumerate(self.source.flow.statements):
            if statement.start < rebuilt.get(statement.scope, statement.end):
                yield index, statement

    def _is_same_statement(self, ours: Statement, theirs: Statement) -> bool:
        if theirs.guard >= 0 and self._guards.get(ours.guard) != theirs.guard:
            return False
        if self._is_made_up(ours.start, ours.head):
            return False
        return min(self._words(ours.start, ours.head), default=theirs.start) >= theirs.start


def _functions(text: Text) -> Iterator[tuple[int, Scope]]:
    return (
        (index, scope) for index, scope in enumerate(text.flow.scopes) if scope.kind == "function"
    )


def _wordless(text: Text) -> set[int]:
    """The scopes in whose bodies there is nothing that a map could place."""
    worded = (it for it in text.flow.statements if _WORDLY.search(text.units, it.start, it.head))
    return set(range(len(text.flow.scopes))) - {statement.scope for statement in worded}


def _nesting(sites: list[Site]) -> list[int]:
    """For sites in order, outer ones first: the index of the one around each, or -1."""
    outer: list[int] = []
    for index, site in enumerate(sites):
        around = index - 1
        while around >= 0 and sites[around].end < site.end:
            around = outer[around]
        outer.append(around)
    return outer
