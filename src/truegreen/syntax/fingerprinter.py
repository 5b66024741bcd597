"""Walks a syntax tree, and deals its tokens out to the parts of a fingerprint.

A token goes into exactly one part, unless a language's handler knows that it means nothing. A kind
of node that has no handler is kept in full, so new syntax can only make an edit count for more.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import ClassVar

from tree_sitter import Node

from truegreen.syntax.fingerprint import ANYWHERE, EVERY, Binding, Body, Part, Wire
from truegreen.syntax.functions import Function
from truegreen.syntax.script import line_of

# No UTF-8 text holds these two bytes. One parts tokens, and the other starts those that we make up.
_SEPARATOR = b"\xff"
MARK = b"\xfe"

_LONGEST_NAME = 60


def digest_of(tokens: Iterable[bytes]) -> str:
    """A digest that differs for any other sequence of tokens."""
    return hashlib.blake2b(_SEPARATOR.join(tokens), digest_size=12).hexdigest()


class Draft:
    """A part that is being filled. `outer` is the part around it, if it is a function's body."""

    def __init__(self, key: str, binding: str | None = None, outer: "Draft | None" = None) -> None:
        self.key = key
        self.binding = binding
        self.outer = outer
        self.tokens: list[bytes] = []
        self.mentions: set[bytes] = set()
        # The names that may be declared in it, the parameters of its functions among them.
        self.declared: set[bytes] = set()
        # As in `Binding`.
        self.places: list[int] = []
        self.function_count = 0

    def mention_own_module(self) -> None:
        """Note that this code can get at every name of its module."""
        self.mentions.add(EVERY.encode())

    def mention_any_module(self) -> None:
        """Note that this code can get at the names of any module."""
        self.mentions.add(ANYWHERE.encode())

    def first_names(self) -> set[bytes]:
        """The first name of each mention."""
        return {mention.partition(b".")[0] for mention in self.mentions}

    def free_names(self) -> set[bytes]:
        """The names that it mentions and that surely are the module's, or global."""
        names = self.first_names()
        scope: Draft | None = self
        while scope:
            names -= scope.declared
            scope = scope.outer
        return names

    def finish(self) -> Part:
        """The part, as it is stored."""
        return Part(digest_of(self.tokens), b" ".join(sorted(self.mentions)).decode())


class Fingerprinter:
    """The walk that all languages share. A subclass adds `handlers` for its kinds of node.

    Text is read from `source`, since the parser may have seen a repaired one.
    """

    # The kinds of node in which a comma before the closing bracket means nothing.
    LISTS: ClassVar[frozenset[str]]

    def __init__(self, source: bytes, functions: list[Function]) -> None:
        self.source = source
        self.top = Draft("")
        self.bindings: dict[str, Draft] = {}
        # A function that the walk never comes to, as in an erased type, keeps its empty draft.
        self.bodies = [Draft(f"?{index}") for index in range(len(functions))]
        # The part that tokens now go to.
        self.draft = self.top
        # How many top-level statements with effects have been seen.
        self.effects = 0
        self.imports: dict[str, list[Wire]] = {}
        self.handlers: dict[str, Callable[[Node], None]] = {"comment": self.skip, ";": self.skip}
        self._functions = functions
        self._indexes = {function.node.id: index for index, function in enumerate(functions)}

    def text(self, node: Node | None) -> bytes:
        """What a node spells, or nothing if there is no node."""
        if node is None:
            return b""
        return self.source[node.start_byte : node.end_byte]

    def field(self, node: Node, name: str) -> bytes:
        """The text of one of a node's fields, or nothing if it has no such field."""
        return self.text(node.child_by_field_name(name))

    def visit(self, node: Node) -> None:
        """Add a node to the current part, by the handler for its kind."""
        self.handlers.get(node.type, self.add_tree)(node)

    def skip(self, node: Node) -> None:
        """Leave out a node that means nothing."""

    def add_text(self, node: Node) -> None:
        """Add a node as one token, as it is written."""
        self.draft.tokens.append(self.source[node.start_byte : node.end_byte])

    def add_tree(self, node: Node, children: list[Node] | None = None) -> None:
        """Add a node's children between marks, which keep what layout decides without the layout.

        Most nodes come this way, so it spells out `add_text` and `visit` to save their calls.
        """
        tokens = self.draft.tokens
        if children is None:
            children = node.children
        if not children:
            tokens.append(self.source[node.start_byte : node.end_byte])
            return
        kind = node.type
        if kind in self.LISTS:
            children = _without_last_comma(children)
        handler_for = self.handlers.get
        add_tree = self.add_tree
        tokens.append(MARK + kind.encode())
        for child in children:
            handler_for(child.type, add_tree)(child)
        tokens.append(MARK)

    def add_body(self, function: Node, children: list[Node]) -> Draft:
        """Put `children` into the function's own part, and return that."""
        outer = self.draft
        body = Draft(f"{outer.key}/{outer.function_count}", outer.binding, outer)
        outer.function_count += 1
        self.bodies[self._indexes[function.id]] = body
        self.draft = body
        for child in children:
            self.visit(child)
        self.draft = outer
        return body

    def add_declaration(self, name: str, node: Node, *, hoisted: bool = False) -> Draft:
        """Put an inert declaration into the part for its name, and return that."""
        declaration = self.bindings.setdefault(name, Draft(name, name))
        if hoisted:
            declaration.places.append(-1)
        else:
            declaration.places.append(self.effects)
        self.draft = declaration
        self.visit(node)
        self.draft = self.top
        return declaration

    def add_statement(self, statement: Node) -> None:
        """Put a statement that may have effects into the top level."""
        before = len(self.top.tokens)
        self.visit(statement)
        if len(self.top.tokens) > before:
            self.effects += 1

    def all_drafts(self) -> list[Draft]:
        """Every part of the module."""
        return [self.top, *self.bindings.values(), *self.bodies]

    def finished_bodies(self) -> list[Body]:
        """The parts of the functions, as they are stored."""
        bodies = []
        for function, draft in zip(self._functions, self.bodies, strict=True):
            part = draft.finish()
            body = Body(
                digest=part.digest,
                mentions=part.mentions,
                key=draft.key,
                parent=function.parent,
                binding=draft.binding,
                name=self._name_for_messages(function.node),
                line=line_of(function.node),
            )
            bodies.append(body)
        return bodies

    def finished_bindings(self) -> dict[str, Binding]:
        """The parts of the inert declarations, as they are stored."""
        bindings = {}
        for name, draft in self.bindings.items():
            part = draft.finish()
            bindings[name] = Binding(part.digest, part.mentions, tuple(draft.places))
        return bindings

    def _name_for_messages(self, function: Node) -> str:
        words = self.text(_name_of(function)).decode().split()
        return " ".join(words)[:_LONGEST_NAME]


def _name_of(function: Node) -> Node | None:
    """Its own name, or that of what it is assigned to."""
    if name := function.child_by_field_name("name"):
        return name
    holder = function.parent
    if holder is None:
        return None
    for field in ("name", "key", "left", "property"):
        if name := holder.child_by_field_name(field):
            return name
    return None


def _without_last_comma(children: list[Node]) -> list[Node]:
    """Two commas, or one alone, leave a hole in an array, so those stay."""
    code = [child for child in children if child.type != "comment"]
    if len(code) > 3 and code[-2].type == "," and code[-3].type != ",":
        del code[-2]
    return code
