"""Links say which nodes of the script that ran are evidence for which nodes of a source."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from truegreen.syntax.flow.facts import Flow, Site


class Slot(Struct, frozen=True, order=True, gc=False):
    """Names one part of a source, such as the second arm of its fifth branch."""

    kind: str
    index: int
    piece: int


class Link(NamedTuple):
    """The source's `node` was reached at least as often as the script's node `ran`.

    Links with the same slot come from separate copies of the source, so their counts add up.
    """

    node: int
    slot: Slot
    ran: int


class Links(Struct):
    """All that ties one script to one source."""

    nodes: list[Link] = []
    # The source's scope for each of the script's.
    scopes: dict[int, int] = {}

    def extend(self, other: "Links") -> None:
        """Add the links of another copy of the same source."""
        self.nodes += other.nodes
        self.scopes |= other.scopes

    def through(self, onward: "Links") -> "Links":
        """Join these, from a script to an artifact, with those from that artifact to a source."""
        joined = Links()
        evidence = {link.node: link.ran for link in self.nodes}
        for link in onward.nodes:
            if link.ran in evidence:
                joined.nodes.append(Link(link.node, link.slot, evidence[link.ran]))
        for scope, middle in self.scopes.items():
            if middle in onward.scopes:
                joined.scopes[scope] = onward.scopes[middle]
        return joined


class _Part(Struct, gc=False):
    slot: Slot
    site: Site
    # The scope that it stands for or in, where that is known.
    scope: int | None = None
    # The start of the choice that it is an arm of. Nested ones may have empty arms at one place.
    choice: int | None = None

    def position(self, place: Callable[[int], int]) -> tuple[str, int, int, int, int]:
        """What it has in common with itself in another text, whose offsets `place` gives."""
        start = place(self.site.start)
        owner = start if self.choice is None else place(self.choice)
        return self.slot.kind, self.slot.piece, owner, start, place(self.site.end)


def link_in_order(script: Flow, source: Flow) -> Links:
    """Link two texts that are the same program, laid out in different ways."""
    return _link(_parts(script), _parts(source))


class Host:
    """A script that may hold other texts. `place` turns its offsets into those to go by."""

    def __init__(self, flow: Flow, place: Callable[[int], int] = int) -> None:
        self._parts = {part.position(place): part for part in _parts(flow)}

    def link_shared(self, other: Flow) -> Links:
        """Link those parts of another text that have the same place as one here."""
        shared = [part for part in _parts(other) if part.position(int) in self._parts]
        return _link([self._parts[part.position(int)] for part in shared], shared)

    def link_copy(self, embedded: Flow, shift: int) -> Links | None:
        """Link a text that stands at the offset `shift`, if each of its parts is one here too.

        So a copy in a string or a comment has no links, and nor has one whose first or last
        statement runs into the code around it.
        """
        parts = list(_parts(embedded))
        own_parts = []
        for part in parts:
            own = self._parts.get(part.position(lambda offset: offset + shift))
            if own is None:
                return None
            own_parts.append(own)
        return _link(own_parts, parts)


def _parts(flow: Flow) -> Iterator[_Part]:
    for index, scope in enumerate(flow.scopes[1:], 1):
        call = Site(scope.start, scope.end, scope.entry)
        yield _Part(Slot(scope.kind, index, 0), scope, index)
        yield _Part(Slot(scope.kind, index, 1), call, index)
    for index, statement in enumerate(flow.statements):
        yield _Part(Slot(statement.kind, index, 0), statement, statement.scope)
    for index, branch in enumerate(flow.branches):
        for piece, arm in enumerate(branch.arms):
            yield _Part(Slot(branch.kind, index, piece), arm, choice=branch.start)
    for index, fork in enumerate(flow.forks):
        for piece, site in enumerate((fork.test, *fork.arms)):
            yield _Part(Slot(f"fork {fork.kind}", index, piece), site, choice=fork.start)


def _link(script: Iterable[_Part], source: Iterable[_Part]) -> Links:
    links = Links()
    for ran, part in zip(script, source, strict=True):
        links.nodes.append(Link(part.site.node, part.slot, ran.site.node))
        if ran.scope is not None and part.scope is not None:
            links.scopes.setdefault(ran.scope, part.scope)
    return links
