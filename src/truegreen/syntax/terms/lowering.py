"""What lowering any grammar takes."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress

from tree_sitter import Node

from truegreen.syntax.script import Script
from truegreen.syntax.terms.term import Kind, Term


class Lowering:
    """A node of type `t` is lowered by the method `_t`, or by its row in `PLAIN`, or else to an unknown value."""

    # The nodes that become a term of this kind, with their named children as its parts.
    PLAIN: "dict[str, Kind]"
    # Comments and types.
    IGNORED: "frozenset[str]"

    def __init__(self, script: Script, first_line: int = 1) -> None:
        self.script = script
        self._first_line = first_line
        self._methods: dict[str, Callable[[Node], Term] | None] = {}

    def lower(self, node: Node | None) -> Term:
        if node is None:
            return Term(Kind.SEQUENCE, 0)
        kind = node.type
        if kind not in self._methods:
            self._methods[kind] = getattr(self, f"_{kind}", None)
        if method := self._methods[kind]:
            return method(node)
        return self.term(
            self.PLAIN.get(kind, Kind.OTHER), node, "", self.lower_all(self.children(node))
        )

    def lower_all(self, nodes: Iterable[Node | None]) -> list[Term]:
        return [self.lower(node) for node in nodes]

    def fields(self, node: Node, *names: str) -> list[Term]:
        return [self.lower(node.child_by_field_name(name)) for name in names]

    def children(self, node: Node | None) -> list[Node]:
        ignored = self.IGNORED
        return [child for child in node.named_children if child.type not in ignored] if node else []

    def term(self, kind: Kind, node: Node, text: str = "", parts: list[Term] | None = None) -> Term:
        return Term(kind, node.start_point[0] + self._first_line, text, parts or [])

    def spelled(self, kind: Kind, node: Node) -> Term:
        return self.term(kind, node, self.script.text(node))

    def inner(self, node: Node) -> Term:
        """What a wrapper such as parentheses holds."""
        return self.lower(next(iter(self.children(node)), None))

    def number(self, node: Node) -> Term:
        text = self.script.text(node).replace("_", "").removesuffix("n")
        for convert in (lambda: int(text, 0), lambda: float(text)):
            with suppress(ValueError):
                return self.term(Kind.LITERAL, node, json.dumps(convert()))
        return self.term(Kind.OTHER, node)

    def signed(self, node: Node, operator: str, operand: Term) -> Term:
        return self.term(Kind.BINARY, node, operator, [self.term(Kind.LITERAL, node, "0"), operand])
