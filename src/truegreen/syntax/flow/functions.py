"""Walks what V8 counts apart: the top level, functions, and the initialisers of classes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from truegreen.syntax.flow.expressions import part
from truegreen.syntax.flow.facts import Scope, ScopeKind
from truegreen.syntax.flow.names import Binding
from truegreen.syntax.flow.statements import Statements, is_hoisted, without_directives
from truegreen.syntax.script import Script, has_child, operands, parent_kind

_FIELDS = ("field_definition", "public_field_definition")
_COMMONJS = re.compile(r"module\.exports\b|exports\.|(?:const|let|var)\s[^=;]+=\s*require\(")
_NAMED_BY = {
    "variable_declarator": "name",
    "pair": "key",
    "field_definition": "property",
    _FIELDS[1]: "name",
}


def _key(member: Node) -> Node | None:
    return member.child_by_field_name("name") or member.child_by_field_name("property")


class Walker(Statements):
    def top(self, scripts: Sequence[Script], length: int, *, is_component: bool) -> None:
        with self._scope("top", "(top level)", 0, length, 0) as scope:
            self._top = scope
            for self.script in scripts:
                nodes = operands(self.script.root)
                if not self._is_commonjs(nodes):
                    self.graph.risk()  # A module is counted when it is linked, and one before it may throw.
                # The compiler of a component moves the statements of its top level, so none speaks for another.
                for run in ([node] for node in nodes) if is_component else [nodes]:
                    if is_component:
                        self.graph.go(self.graph.new())
                    self.block(without_directives(run))
        # The tables of methods hold the walker, and so the syntax trees, in a cycle.
        self._visitors.clear()
        self._walkers.clear()

    def _is_commonjs(self, nodes: Sequence[Node]) -> bool:
        source = self.script.source
        heads = (
            source[node.start_byte : node.start_byte + 200].decode(errors="replace")
            for node in nodes
        )
        is_module = any(node.type in ("import_statement", "export_statement") for node in nodes)
        return not is_module and b"createRequire" not in source and any(map(_COMMONJS.match, heads))

    @contextmanager
    def _scope(
        self, kind: ScopeKind, name: str, start: int, end: int, body: int
    ) -> Iterator[Scope]:
        graph = self.graph
        outer = graph.here(), graph.scope, self.guard, self.running_on, self.targets
        graph.go(entry := graph.entry())
        graph.scope, self.guard, self.targets = len(self.flow.scopes), -1, []
        self.flow.scopes.append(scope := Scope(start, end, entry, kind, name, body, entry))
        self.names.open()
        yield scope
        self.names.close()
        at, graph.scope, self.guard, self.running_on, self.targets = outer
        graph.go(at)

    def function(self, node: Node) -> None:
        graph, body, key = self.graph, part(node, "body"), node.child_by_field_name("name")
        is_method, owner = node.type == "method_definition", node.parent
        if is_method and parent_kind(node) == "object":
            self.expression(key)
        # In a cycle of imports, a module's functions can be called before it has begun.
        is_early = is_hoisted(node) and graph.scope == 0
        made = self._top.entry if is_early else graph.here()
        with self._scope(
            "function", self._name_of(node), node.start_byte, node.end_byte, body.start_byte
        ) as scope:
            graph.only_if(made, scope.entry)
            scope.counted = key is None or key.type != "private_property_identifier"
            if key and not is_method:
                self.names.bind(self.script.text(key), Binding.CONSTANT)
            if node.type != "arrow_function":
                self.names.bind("this", Binding.CONSTANT)
            if owner and owner.type == "class_body" and scope.name.strip("'\"") == "constructor":
                if owner.parent and has_child(owner.parent, "class_heritage"):
                    self.names.bind("this", Binding.IN_DOUBT)
                elif any(member.type in _FIELDS for member in owner.named_children):
                    graph.risk()  # The fields are set first.
            single = node.child_by_field_name("parameter")
            self.parameters(
                [single] if single else operands(node.child_by_field_name("parameters"))
            )
            if has_child(node, "*"):
                graph.risk()  # A generator is counted when it is made, and may never be started.
            scope.node = graph.here()
            if body.type == "statement_block":
                self.block(without_directives(operands(body)))
            else:
                self.value(body, "body")

    def _name_of(self, node: Node) -> str:
        holder = node.parent
        given = (
            self.script.field(holder, _NAMED_BY[holder.type])
            if holder and holder.type in _NAMED_BY
            else ""
        )
        name = self.script.field(node, "name") or given
        return name if 0 < len(name) <= 80 and "\n" not in name else "(anonymous)"

    def class_(self, node: Node) -> None:
        graph, members = self.graph, operands(part(node, "body"))
        start = graph.here()
        self.names.open()
        self.names.bind(self.script.field(node, "name"), Binding.IN_DOUBT)
        fields = [member for member in members if member.type in (*_FIELDS, "class_static_block")]
        heads = [
            child for child in node.named_children if child.type in ("class_heritage", "decorator")
        ]
        for member in members:
            decorators = [child for child in member.named_children if child.type == "decorator"]
            heads += [member] if member.type == "decorator" else decorators
            if (key := _key(member)) and key.type == "computed_property_name":
                heads.append(key)
        for head in heads:
            self.expression(head)
        # A computed key can call nothing of its class, but a decorator can.
        defined = start if any(head.type == "decorator" for head in heads) else graph.here()
        ready = graph.here()
        graph.go(defined)
        for member in members:
            if member.type == "method_definition":
                self.function(member)
        statics = [
            member
            for member in fields
            if member.type == "class_static_block" or has_child(member, "static")
        ]
        if own := [member for member in fields if member not in statics]:
            graph.only_if(defined, self._initialiser("fields", node, own))
        graph.go(ready)
        if statics:
            graph.only_if(defined, self._initialiser("statics", node, statics))
            graph.risk()
        self.names.close()
        self.running_on = None

    def _initialiser(self, kind: ScopeKind, owner: Node, members: Sequence[Node]) -> int:
        """V8's ranges for the two initialisers of a class overlap, so each member's owner is taken from the syntax."""
        with self._scope(
            kind, f"(class {kind})", owner.start_byte, owner.end_byte, members[0].start_byte
        ) as scope:
            self.names.bind("this", Binding.CONSTANT)
            for member in members:
                if member.type == "class_static_block":
                    self.block(operands(part(member, "body")))
                elif value := member.child_by_field_name("value"):
                    self.value(value)
                if kind == "fields" and has_child(owner, "class_heritage"):
                    self.graph.risk()  # The base class may have frozen the object.
        return scope.entry
