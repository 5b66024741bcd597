"""Walks what V8 counts apart: the top level, functions, and the initialisers of classes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from truegreen.syntax.flow.facts import UNGUARDED, Scope, ScopeKind
from truegreen.syntax.flow.loops import LoopWalker
from truegreen.syntax.flow.names import Binding
from truegreen.syntax.flow.nodes import is_hoisted, required, without_directives
from truegreen.syntax.script import Script, has_child, operands, parent_kind

_FIELDS = ("field_definition", "public_field_definition")
_COMMONJS = re.compile(r"module\.exports\b|exports\.|(?:const|let|var)\s[^=;]+=\s*require\(")
# The field that holds the name which each kind of node gives to an anonymous function inside it.
_NAMED_BY = {
    "variable_declarator": "name",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
_LONGEST_NAME = 80


class Walker(LoopWalker):
    """Builds the flow of one file. It can be used once."""

    def top(self, scripts: Sequence[Script], length: int, *, is_component: bool) -> None:
        """Walk all the scripts of a file as one top level, which is the flow's first scope."""
        with self._scope("top", "(top level)", start=0, end=length, body=0):
            for script in scripts:
                self.script = script
                self._top_level(operands(script.root), is_component)
        # The tables of methods hold the walker, and so the syntax trees, in a cycle.
        self.expression_walks.clear()
        self.statement_walks.clear()

    def _top_level(self, nodes: Sequence[Node], is_component: bool) -> None:
        if not _is_commonjs(self.script.source, nodes):
            # A module is counted when it is linked, and one before it may throw.
            self.graph.may_stop()
        if not is_component:
            self.block(without_directives(nodes))
            return
        # A component's compiler moves the statements of its top level, so none speaks for another.
        for node in nodes:
            self.graph.go(self.graph.new())
            self.block(without_directives([node]))

    @contextmanager
    def _scope(
        self, kind: ScopeKind, name: str, start: int, end: int, body: int
    ) -> Iterator[Scope]:
        """Set the walk of the outer code aside, while a scope with its own count is walked."""
        graph = self.graph
        outer_node = graph.here()
        outer_scope = graph.scope
        outer_guard = self.guard
        outer_continuation = self.continuation
        outer_targets = self.jump_targets

        entry = graph.new_entry()
        graph.go(entry)
        graph.scope = len(self.flow.scopes)
        self.guard = UNGUARDED
        self.jump_targets = []
        scope = Scope(start, end, entry, kind, name, body, entry)
        self.flow.scopes.append(scope)
        self.names.open()
        yield scope
        self.names.close()

        graph.go(outer_node)
        graph.scope = outer_scope
        self.guard = outer_guard
        self.continuation = outer_continuation
        self.jump_targets = outer_targets

    def function(self, node: Node) -> None:
        """Walk the making of a function, and its body as a scope of its own."""
        body = required(node, "body")
        key = node.child_by_field_name("name")
        is_method = node.type == "method_definition"
        if is_method and parent_kind(node) == "object":
            self.expression(key)
        if is_hoisted(node) and self.graph.scope == 0:
            # In a cycle of imports, a module's functions can be called before it has begun.
            made = self.flow.scopes[0].entry
        else:
            made = self.graph.here()

        name = self._name_of(node)
        with self._scope(
            "function", name, node.start_byte, node.end_byte, body.start_byte
        ) as scope:
            self.graph.only_if(made, scope.entry)
            scope.counted = key is None or key.type != "private_property_identifier"
            if key and not is_method:
                self.names.bind(self.script.text(key), Binding.CONSTANT)
            self._before_body(node, name)
            scope.node = self.graph.here()
            if body.type == "statement_block":
                self.block(without_directives(operands(body)))
            else:
                self.value(body, "body")

    def _before_body(self, function: Node, name: str) -> None:
        """Walk what happens between the call that V8 counts and the start of the body."""
        if function.type != "arrow_function":
            self.names.bind("this", Binding.CONSTANT)
        owner = function.parent
        if owner and owner.type == "class_body" and name.strip("'\"") == "constructor":
            if owner.parent and has_child(owner.parent, "class_heritage"):
                self.names.bind("this", Binding.IN_DOUBT)
            elif any(member.type in _FIELDS for member in owner.named_children):
                self.graph.may_stop()  # The fields are set first.
        if single := function.child_by_field_name("parameter"):
            self.parameters([single])
        else:
            self.parameters(operands(function.child_by_field_name("parameters")))
        if has_child(function, "*"):
            # A generator is counted when it is made, and may never be started.
            self.graph.may_stop()

    def _name_of(self, function: Node) -> str:
        name = self.script.field(function, "name")
        holder = function.parent
        if not name and holder and holder.type in _NAMED_BY:
            name = self.script.field(holder, _NAMED_BY[holder.type])
        if not name or len(name) > _LONGEST_NAME or "\n" in name:
            return "(anonymous)"
        return name

    def class_(self, node: Node) -> None:
        """Walk the making of a class, and its members as scopes of their own."""
        graph = self.graph
        members = operands(required(node, "body"))
        start = graph.here()
        self.names.open()
        self.names.bind(self.script.field(node, "name"), Binding.IN_DOUBT)
        heads = _evaluated_first(node, members)
        for head in heads:
            self.expression(head)
        ready = graph.here()
        # A computed key can call nothing of its class, but a decorator can.
        defined = ready
        if any(head.type == "decorator" for head in heads):
            defined = start

        graph.go(defined)
        fields = []
        statics = []
        for member in members:
            if member.type == "method_definition":
                self.function(member)
            elif _is_static_initialiser(member):
                statics.append(member)
            elif member.type in _FIELDS:
                fields.append(member)
        if fields:
            graph.only_if(defined, self._initialiser("fields", node, fields))
        graph.go(ready)
        if statics:
            graph.only_if(defined, self._initialiser("statics", node, statics))
            graph.may_stop()
        self.names.close()
        self.continuation = None

    def _initialiser(self, kind: ScopeKind, owner: Node, members: Sequence[Node]) -> int:
        """Walk the members that V8 runs as one function, and return the node of its count.

        V8's ranges for the two initialisers of a class overlap, so each member's scope is taken
        from the syntax.
        """
        name = f"(class {kind})"
        body = members[0].start_byte
        with self._scope(kind, name, owner.start_byte, owner.end_byte, body) as scope:
            self.names.bind("this", Binding.CONSTANT)
            for member in members:
                if member.type == "class_static_block":
                    self.block(operands(required(member, "body")))
                elif value := member.child_by_field_name("value"):
                    self.value(value)
                if kind == "fields" and has_child(owner, "class_heritage"):
                    self.graph.may_stop()  # The base class may have frozen the object.
        return scope.entry


def _is_commonjs(source: bytes, nodes: Sequence[Node]) -> bool:
    if any(node.type in ("import_statement", "export_statement") for node in nodes):
        return False
    if b"createRequire" in source:
        return False
    for node in nodes:
        head = source[node.start_byte : node.start_byte + 200]
        if _COMMONJS.match(head.decode(errors="replace")):
            return True
    return False


def _is_static_initialiser(member: Node) -> bool:
    if member.type in _FIELDS:
        return has_child(member, "static")
    return member.type == "class_static_block"


def _evaluated_first(class_: Node, members: Sequence[Node]) -> list[Node]:
    """The base class, decorators and computed keys, which run before the class exists."""
    heads = [
        child for child in class_.named_children if child.type in ("class_heritage", "decorator")
    ]
    for member in members:
        if member.type == "decorator":
            heads.append(member)
        else:
            heads += [child for child in member.named_children if child.type == "decorator"]
        key = member.child_by_field_name("name") or member.child_by_field_name("property")
        if key and key.type == "computed_property_name":
            heads.append(key)
    return heads
