"""Links say which nodes of the script that ran are evidence for which nodes of a source."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from truegreen.syntax.flow.facts import Flow, Site

# What a site is, and its place among the source's sites of that kind.
Slot = tuple[str, int, int]


class Link(NamedTuple):
    """`node` ran at least as often as `ran` did. Links with one slot come from separate copies, and so add up."""

    node: int
    slot: Slot
    ran: int


@dataclass
class Links:
    nodes: list[Link] = field(default_factory=list)
    # The source's scope for each of the script's.
    scopes: dict[int, int] = field(default_factory=dict)

    def extend(self, other: "Links") -> None:
        self.nodes += other.nodes
        self.scopes |= other.scopes

    def through(self, onward: "Links") -> "Links":
        """These lead from a script to an artifact, and `onward` from that to a source."""
        ran = {link.node: link.ran for link in self.nodes}
        nodes = [link._replace(ran=ran[link.ran]) for link in onward.nodes if link.ran in ran]
        return Links(
            nodes,
            {ours: onward.scopes[its] for ours, its in self.scopes.items() if its in onward.scopes},
        )


def _sites(flow: Flow) -> Iterator[tuple[Slot, Site, int | None]]:
    """Each site, with the scope that it stands for or in, where that is known."""
    for index, scope in enumerate(flow.scopes[1:], 1):
        yield (scope.kind, index, 0), scope, index
        yield (scope.kind, index, 1), Site(scope.start, scope.end, scope.entry), index
    for index, statement in enumerate(flow.statements):
        yield (statement.kind, index, 0), statement, statement.scope
    for index, branch in enumerate(flow.branches):
        yield from (
            ((branch.kind, index, place), arm, None) for place, arm in enumerate(branch.arms)
        )
    for index, fork in enumerate(flow.forks):
        for place, site in enumerate((fork.test, *fork.arms)):
            yield (f"fork {fork.kind}", index, place), site, None


def _linked(
    pairs: Iterator[tuple[tuple[Slot, Site, int | None], tuple[Slot, Site, int | None]]],
) -> Links:
    links = Links()
    for (_, ran, its_scope), (slot, site, scope) in pairs:
        links.nodes.append(Link(site.node, slot, ran.node))
        if its_scope is not None and scope is not None:
            links.scopes.setdefault(its_scope, scope)
    return links


def in_order(script: Flow, source: Flow) -> Links:
    """For the same program, laid out in another way."""
    return _linked(zip(_sites(script), _sites(source), strict=True))


class Host:
    """A script that may hold other texts whole."""

    def __init__(self, flow: Flow) -> None:
        self._sites = {
            (slot[0], slot[2], site.start, site.end): (slot, site, at)
            for slot, site, at in _sites(flow)
        }

    def holding(self, guest: Flow, shift: int) -> Links | None:
        """None unless every part of the guest is that same part of the script.

        So a copy in a string or a comment has no links, and nor has one whose first or last statement runs into the
        code around it.
        """
        sites = list(_sites(guest))
        keys = [(slot[0], slot[2], site.start + shift, site.end + shift) for slot, site, _ in sites]
        if not all(key in self._sites for key in keys):
            return None
        return _linked(zip(map(self._sites.__getitem__, keys), sites, strict=True))
