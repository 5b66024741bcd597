"""The base of each language's translation from tree-sitter's nodes to terms."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

from tree_sitter import Node

from truegreen.syntax.script import Script
from truegreen.syntax.terms.term import APPEND, DELETED, UNKNOWN_UPDATE, YIELD, Kind, Term

Method = TypeVar("Method", bound=Callable[..., Term])


def lowers(*node_types: str) -> Callable[[Method], Method]:
    """Mark a method of a `Lowering` as the one for nodes of these types."""

    def mark(method: Method) -> Method:
        vars(method)["node_types"] = node_types
        return method

    return mark


class Lowering:
    """Turns a script's nodes into terms.

    A node is lowered by the method that `@lowers` its type, or else by its row in `PLAIN`. Any
    other becomes an unknown value that still holds its children, so no call in it is lost.
    """

    # The nodes that become a term of this kind, with their named children as its parts.
    PLAIN: ClassVar[Mapping[str, Kind]]
    # The types of the nodes to leave out: comments and types.
    IGNORED: ClassVar[frozenset[str]]

    _methods: ClassVar[Mapping[str, Callable[[Any, Node], Term]]] = {}

    def __init_subclass__(cls) -> None:
        methods = dict(cls._methods)
        for method in vars(cls).values():
            for node_type in getattr(method, "node_types", ()):
                methods[node_type] = method
        cls._methods = methods

    def __init__(self, script: Script, first_line: int = 1) -> None:
        self.script = script
        self._first_line = first_line

    def lower(self, node: Node | None) -> Term:
        """The term for a node. A missing node is an empty sequence."""
        if node is None:
            return nothing()
        if method := self._methods.get(node.type):
            return method(self, node)
        kind = self.PLAIN.get(node.type, Kind.OTHER)
        return self.term(kind, node, *self.lower_children(node))

    def lower_all(self, nodes: Iterable[Node | None]) -> list[Term]:
        """A term for each node."""
        return [self.lower(node) for node in nodes]

    def lower_children(self, node: Node | None) -> list[Term]:
        """A term for each named child that is not ignored."""
        return [self.lower(child) for child in self.children(node)]

    def lower_field(self, node: Node, name: str) -> Term:
        """The term for the child that the grammar calls `name`."""
        return self.lower(node.child_by_field_name(name))

    def lower_fields(self, node: Node, *names: str) -> list[Term]:
        """A term for each of these children, even for one that is missing."""
        return [self.lower(node.child_by_field_name(name)) for name in names]

    def lower_optional(self, node: Node, name: str) -> list[Term]:
        """The term for this child, or none if it is missing."""
        child = node.child_by_field_name(name)
        if child is None:
            return []
        return [self.lower(child)]

    def lower_inner(self, node: Node) -> Term:
        """The term for what a wrapper, such as parentheses, holds."""
        return self.lower(self.first_child(node))

    def children(self, node: Node | None) -> list[Node]:
        """The named children that are not ignored."""
        if node is None:
            return []
        return [child for child in node.named_children if child.type not in self.IGNORED]

    def first_child(self, node: Node) -> Node | None:
        """The first named child that is not ignored."""
        return next(iter(self.children(node)), None)

    def line(self, node: Node) -> int:
        """The line of the file on which a node starts."""
        return node.start_point[0] + self._first_line

    def term(self, kind: Kind, node: Node, *parts: Term, text: str = "") -> Term:
        """A new term on the node's line."""
        return Term(kind, self.line(node), text, list(parts))

    def leaf(self, kind: Kind, node: Node) -> Term:
        """A term whose text is the node's own."""
        return Term(kind, self.line(node), self.script.text(node))

    def unknown(self, node: Node, *parts: Term) -> Term:
        """An unknown value, for which the parts are evaluated."""
        return self.term(Kind.OTHER, node, *parts)

    # What JavaScript and Python write alike.

    def number(self, node: Node) -> Term:
        """A number as JSON, or an unknown value if Python cannot read it."""
        digits = self.script.text(node).replace("_", "").removesuffix("n")
        with suppress(ValueError):
            return self.term(Kind.LITERAL, node, text=json.dumps(int(digits, 0)))
        with suppress(ValueError):
            return self.term(Kind.LITERAL, node, text=json.dumps(float(digits)))
        return self.unknown(node)

    def signed(self, node: Node, operator: str, operand: Term) -> Term:
        """`-x` as `0 - x`."""
        zero = self.term(Kind.LITERAL, node, text="0")
        return self.term(Kind.BINARY, node, zero, operand, text=operator)

    def augmented_assignment(self, node: Node) -> Term:
        """`x += y`, or another update, whose result is left unknown."""
        parts = self.lower_fields(node, "left", "right")
        if self.script.field(node, "operator") == "+=":
            return self.term(Kind.ASSIGN, node, *parts, text=APPEND)
        return self.term(Kind.ASSIGN, node, *parts, text=UNKNOWN_UPDATE)

    def deletion(self, node: Node, target: Term) -> Term:
        """`delete x` or `del x`, as an assignment."""
        deleted = self.term(Kind.OTHER, node, text=DELETED)
        return self.term(Kind.ASSIGN, node, target, deleted, text=UNKNOWN_UPDATE)

    def decorator(self, node: Node) -> Term:
        """`@f` as the call that it stands for."""
        applied = self.lower_inner(node)
        if applied.kind is Kind.CALL:
            return applied
        return self.term(Kind.CALL, node, applied)

    def yielding(self, node: Node) -> Term:
        """A `yield`, whose value is unknown."""
        return self.term(Kind.OTHER, node, *self.lower_children(node), text=YIELD)


def nothing() -> Term:
    """The term for code that is absent or erased."""
    return Term(Kind.SEQUENCE, 0)


def returning(value: Term) -> Term:
    """The body of a function that is a single expression."""
    return Term(Kind.RETURN, value.line, "", [value])


def children_of_type(node: Node, node_type: str) -> list[Node]:
    """A node's children of one type, named or not."""
    return [child for child in node.children if child.type == node_type]
