"""Walks a syntax tree, and deals its tokens out to the parts of a fingerprint."""

import hashlib
from collections.abc import Callable, Iterable
from typing import ClassVar

from tree_sitter import Node

from truegreen.syntax.fingerprint import Binding, Body, Part, Wire
from truegreen.syntax.functions import Function
from truegreen.syntax.script import line_of


def digest_of(tokens: Iterable[bytes]) -> str:
    return hashlib.blake2b(
        b"\xff".join(tokens), digest_size=12
    ).hexdigest()  # No UTF-8 text holds that byte.


class Draft:
    """A part that is being filled."""

    def __init__(self, key: str, binding: str | None = None, outer: "Draft | None" = None) -> None:
        self.key, self.binding, self.outer = key, binding, outer
        # The names that may be declared in it, the parameters of its functions among them.
        self.declared: set[bytes] = set()
        self.tokens: list[bytes] = []
        self.mentions: set[bytes] = set()
        self.places: list[int] = []
        self.functions = 0

    def roots(self) -> set[bytes]:
        """The first name of each mention."""
        return {mention.partition(b".")[0] for mention in self.mentions}

    def free_names(self) -> set[bytes]:
        """The names that it mentions and that surely are the module's, or global."""
        names = self.roots()
        scope: Draft | None = self
        while scope:
            names, scope = names - scope.declared, scope.outer
        return names

    def part(self) -> Part:
        return Part(digest_of(self.tokens), b" ".join(sorted(self.mentions)).decode())


class Dissection:
    """Text is read from `source`, since the parser may have seen a repaired one."""

    # The kinds of node in which a comma before the closing bracket means nothing.
    LISTS: ClassVar[frozenset[str]]

    def __init__(self, source: bytes, functions: list[Function]) -> None:
        self.source = source
        self.top = self.draft = Draft("")
        self.effects = 0
        self.bindings: dict[str, Draft] = {}
        self.imports: dict[str, list[Wire]] = {}
        self.handlers: dict[str, Callable[[Node], None]] = {"comment": self.skip, ";": self.skip}
        self._functions = functions
        self._indexes = {function.node.id: index for index, function in enumerate(functions)}
        self.drafts = [Draft(f"?{index}") for index in range(len(functions))]

    def text(self, node: Node | None) -> bytes:
        return self.source[node.start_byte : node.end_byte] if node else b""

    def visit(self, node: Node) -> None:
        self.handlers.get(node.type, self.plain)(node)

    def skip(self, node: Node) -> None:
        """Leave out a node that means nothing."""

    def verbatim(self, node: Node) -> None:
        self.draft.tokens.append(self.source[node.start_byte : node.end_byte])

    def plain(self, node: Node, children: list[Node] | None = None) -> None:
        """The tokens within marks for the node, so that what layout decides is kept without the layout."""
        tokens = self.draft.tokens
        children = node.children if children is None else children
        if not children:
            tokens.append(self.source[node.start_byte : node.end_byte])
            return
        kind, handler, plain = node.type, self.handlers.get, self.plain
        if kind in self.LISTS:
            children = _without_last_comma(children)
        tokens.append(b"\xfe" + kind.encode())
        for child in children:
            handler(child.type, plain)(child)
        tokens.append(b"\xfe")

    def body(self, function: Node, children: list[Node]) -> Draft:
        """Put `children` into the function's own part."""
        outer = self.draft
        inner = self.draft = Draft(f"{outer.key}/{outer.functions}", outer.binding, outer)
        self.drafts[self._indexes[function.id]] = inner
        outer.functions += 1
        for child in children:
            self.visit(child)
        self.draft = outer
        return inner

    def declare(self, name: str, node: Node, *, hoisted: bool = False) -> Draft:
        """Put an inert declaration into the part for its name."""
        draft = self.draft = self.bindings.setdefault(name, Draft(name, name))
        draft.places.append(-1 if hoisted else self.effects)
        self.visit(node)
        self.draft = self.top
        return draft

    def run(self, statement: Node) -> None:
        """Put a statement that may have effects into the top level."""
        before = len(self.top.tokens)
        self.visit(statement)
        self.effects += len(self.top.tokens) > before

    def finished_bodies(self) -> list[Body]:
        bodies = []
        for function, draft in zip(self._functions, self.drafts, strict=True):
            part, name, line = draft.part(), self._name(function.node), line_of(function.node)
            bodies.append(
                Body(
                    part.digest,
                    part.mentions,
                    draft.key,
                    function.parent,
                    draft.binding,
                    name,
                    line,
                )
            )
        return bodies

    def finished_bindings(self) -> dict[str, Binding]:
        parts = ((name, draft.part(), tuple(draft.places)) for name, draft in self.bindings.items())
        return {name: Binding(part.digest, part.mentions, places) for name, part, places in parts}

    def _name(self, function: Node) -> str:
        """Its own name, or that of what it is assigned to."""
        holder = function.parent
        names = (
            holder.child_by_field_name(field)
            for field in ("name", "key", "left", "property")
            if holder
        )
        name = function.child_by_field_name("name") or next(filter(None, names), None)
        return " ".join(self.text(name).decode().split())[:60]


def _without_last_comma(children: list[Node]) -> list[Node]:
    """Two commas, or one alone, leave a hole in an array."""
    code = [child for child in children if child.type != "comment"]
    if len(code) > 3 and code[-2].type == "," and code[-3].type != ",":
        del code[-2]
    return code
