"""Collects the edges and the opening of one file."""

from collections.abc import Iterable

from truegreen.model.graph import Edge, EdgeKind, Opening
from truegreen.syntax.facts import CWD, FILE, GAP, Facts, Form

EDGE_KINDS = {
    Form.STATIC: EdgeKind.RUNTIME,
    Form.TYPED: EdgeKind.RUNTIME,
    Form.MOCK: EdgeKind.RUNTIME,
    Form.OPTIONAL: EdgeKind.RUNTIME,
    Form.STYLE: EdgeKind.RUNTIME,
    Form.TYPE: EdgeKind.TYPE_ONLY,
    Form.AUGMENTED: EdgeKind.TYPE_ONLY,
    Form.DYNAMIC: EdgeKind.DYNAMIC,
    Form.GLOB: EdgeKind.DYNAMIC,
    Form.WORKER: EdgeKind.DYNAMIC,
}


class Links:
    """Keeps one edge for each target and kind, and the first opening of each sort."""

    def __init__(self, path: str) -> None:
        self.path = path
        # It touches files or processes, so any of its strings may be a path.
        self.reaches_out: Opening | None = None
        # It imports something that is not there, and may be generated.
        self.unresolved: Opening | None = None
        # It imports something whose name is not known.
        self.unknown: Opening | None = None
        # The installed packages that it imports, of which nothing is known.
        self.packages: set[str] = set()
        self._edges: dict[tuple[str, EdgeKind], Edge] = {}

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges, in the order in which they were found."""
        return tuple(self._edges.values())

    @property
    def opening(self) -> Opening | None:
        """Why the file may use more than its edges show, if it may."""
        return self.unresolved or self.reaches_out or self.unknown

    def add(self, nodes: Iterable[str], kind: EdgeKind, line: int = 0) -> None:
        """Add an edge to each node but the file itself."""
        for node in nodes:
            if node != self.path and (node, kind) not in self._edges:
                self._edges[node, kind] = Edge(node, kind, line)

    def add_opening(self, why: str, line: int = 0) -> None:
        """Note that the file may use files that it does not name."""
        if self.reaches_out is None:
            self.reaches_out = Opening(why, line)

    def add_unknown(self, why: str, line: int) -> None:
        """Note an import whose target is unknown, which the user may declare."""
        if self.unknown is None:
            self.unknown = Opening(why, line)

    def add_unresolved(
        self, specifier: str, line: int, why: str = "which cannot be resolved"
    ) -> None:
        """Note an import that finds nothing. If its name has a gap, its target is just unknown."""
        written = specifier.replace(f"{FILE}/..", ".").replace(FILE, self.path).replace(CWD, ".")
        if GAP in specifier:
            self.add_unknown(f"imports {written}, whose name is computed", line)
            return
        edge = Edge(written, EdgeKind.UNRESOLVED, line)
        self._edges.setdefault((written, EdgeKind.UNRESOLVED), edge)
        if self.unresolved is None:
            self.unresolved = Opening(f"imports {written}, {why}", line)

    def declare_unknown_targets(self, nodes: Iterable[str]) -> None:
        """Take the user's word for all that the unknown imports load, which closes that opening."""
        line = 0
        if self.unknown:
            line = self.unknown.line
        self.add(nodes, EdgeKind.DYNAMIC, line)
        self.unknown = None

    def strings_that_count(self, facts: Facts) -> dict[str, int]:
        """The loose strings that may name something. Plain words do if the file reaches out."""
        if self.reaches_out is None:
            return facts.strings
        return facts.words | facts.strings
