"""Collects the edges and the opening of one file."""

from collections.abc import Iterable

from truegreen.model.graph import Edge, EdgeKind, Opening
from truegreen.syntax.facts import CWD, FILE, GAP, Form

KINDS = {
    **dict.fromkeys(
        (Form.STATIC, Form.TYPED, Form.MOCK, Form.OPTIONAL, Form.STYLE), EdgeKind.RUNTIME
    ),
    **dict.fromkeys((Form.TYPE, Form.AUGMENTED), EdgeKind.TYPE_ONLY),
    **dict.fromkeys((Form.DYNAMIC, Form.GLOB, Form.WORKER), EdgeKind.DYNAMIC),
}


class Links:
    """Keeps one edge for each target and kind, and the first opening of each sort."""

    def __init__(self, path: str) -> None:
        self.path = path
        # The file touches files or processes, so any string of its may be a path.
        self.reaches_out: Opening | None = None
        self.unresolved: Opening | None = None
        self.unknown: Opening | None = None
        # The installed packages that it imports, of which nothing is known.
        self.packages: set[str] = set()
        self._edges: dict[tuple[str, EdgeKind], Edge] = {}

    @property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(self._edges.values())

    @property
    def opening(self) -> Opening | None:
        return self.unresolved or self.reaches_out or self.unknown

    def add(self, nodes: Iterable[str], kind: EdgeKind, line: int = 0) -> None:
        for node in nodes:
            if node != self.path and (node, kind) not in self._edges:
                self._edges[node, kind] = Edge(node, kind, line)

    def add_opening(self, why: str, line: int = 0) -> None:
        self.reaches_out = self.reaches_out or Opening(why, line)

    def add_unknown(self, why: str, line: int) -> None:
        self.unknown = self.unknown or Opening(why, line)

    def add_unresolved(
        self, specifier: str, line: int, why: str = "which cannot be resolved"
    ) -> None:
        """A specifier with a gap that matches nothing is an unknown target, which the user may declare."""
        written = specifier.replace(f"{FILE}/..", ".").replace(FILE, self.path).replace(CWD, ".")
        if GAP in specifier:
            self.add_unknown(f"imports {written}, whose name is computed", line)
        else:
            self._edges.setdefault(
                (written, EdgeKind.UNRESOLVED), Edge(written, EdgeKind.UNRESOLVED, line)
            )
            self.unresolved = self.unresolved or Opening(f"imports {written}, {why}", line)
