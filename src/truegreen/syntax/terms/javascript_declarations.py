"""JavaScript's and TypeScript's variables, functions, classes and types, as terms."""

from tree_sitter import Node

from truegreen.syntax.script import has_child, parent_kind
from truegreen.syntax.terms.lowering import Lowering, children_of_type, lowers, returning
from truegreen.syntax.terms.term import (
    ASYNC,
    DECORATED,
    FIELD,
    GETTER,
    HOISTED,
    Kind,
    Term,
    member,
)


class JavaScriptDeclarations(Lowering):
    """The part of `JavaScript` that lowers what declares a name."""

    # Variables

    def bind(self, pattern: Node, value: Term, kind: Kind) -> Term:
        """Give a value to the names in a pattern. `kind` is `LET`, `VAR` or `ASSIGN`."""
        if pattern.type in ("object_pattern", "array_pattern"):
            return self._destructure(pattern, value, kind)
        if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            return self._bind_with_default(pattern, value, kind)
        if pattern.type == "rest_pattern":
            return self._bind_rest(pattern, value, kind)
        if kind is not Kind.ASSIGN:
            return self.term(kind, pattern, value, text=self.script.text(pattern))
        if pattern.type.startswith("shorthand"):
            return self.term(kind, pattern, self.leaf(Kind.NAME, pattern), value)
        return self.term(kind, pattern, self.lower(pattern), value)

    def _destructure(self, pattern: Node, value: Term, kind: Kind) -> Term:
        """The value goes into a hidden variable, from which each name takes its part."""
        hidden = f"%{pattern.start_byte}"
        declaration = self.term(Kind.LET, pattern, value, text=hidden)
        bindings = [self._bind_part(part, hidden, kind) for part in self.children(pattern)]
        return self.term(Kind.SEQUENCE, pattern, declaration, *bindings)

    def _bind_part(self, part: Node, hidden: str, kind: Kind) -> Term:
        whole = self.term(Kind.NAME, part, text=hidden)
        if part.type == "rest_pattern":
            return self.bind(part, whole, kind)
        if parent_kind(part) == "array_pattern":
            return self.bind(part, self.unknown(part, whole), kind)
        if part.type == "pair_pattern":
            taken = self.term(Kind.MEMBER, part, whole, self.lower_field(part, "key"))
            return self.bind(part.child_by_field_name("value") or part, taken, kind)
        name = self.script.text(part.child_by_field_name("left") or part)
        return self.bind(part, member(whole, name), kind)

    def _bind_with_default(self, pattern: Node, value: Term, kind: Kind) -> Term:
        default = self.lower_field(pattern, "right")
        either = self.term(Kind.BINARY, pattern, value, default, text="??")
        target = pattern.child_by_field_name("left") or pattern.children[0]
        return self.bind(target, either, kind)

    def _bind_rest(self, pattern: Node, value: Term, kind: Kind) -> Term:
        """The rest of an object may have any member of the whole."""
        if parent_kind(pattern) == "object_pattern":
            rest = self.term(Kind.BINARY, pattern, self.unknown(pattern), value, text="??")
        else:
            rest = self.unknown(pattern, value)
        return self.bind(pattern.children[-1], rest, kind)

    @lowers("variable_declarator")
    def _variable(self, node: Node) -> Term:
        kind = Kind.LET
        if parent_kind(node) == "variable_declaration":
            kind = Kind.VAR
        name = node.child_by_field_name("name") or node.children[0]
        if value := node.child_by_field_name("value"):
            return self.bind(name, self.lower(value), kind)
        return self.leaf(kind, name)

    def _declare(self, node: Node, value: Term) -> Term:
        return self.term(Kind.LET, node, value, text=self.script.field(node, "name"))

    # Functions

    @lowers("arrow_function", "function_expression", "generator_function")
    def _function(self, node: Node, *flags: str) -> Term:
        body = self.lower_field(node, "body")
        if body.kind is not Kind.BLOCK:
            body = returning(body)
        if has_child(node, "async"):
            flags = (*flags, ASYNC)
        return self.term(Kind.FUNCTION, node, self._parameters(node), body, text=" ".join(flags))

    def _parameters(self, function: Node) -> Term:
        if lone := function.child_by_field_name("parameter"):
            written = [lone]
        else:
            written = self.children(function.child_by_field_name("parameters"))
        parts = [self._parameter(node, position) for position, node in enumerate(written)]
        for node in written:
            parts.extend(self.decorators(node))
        return self.term(Kind.SEQUENCE, function, *parts)

    def _parameter(self, node: Node, position: int) -> Term:
        default = self.lower_optional(node, "value")
        value = self.term(Kind.PARAMETER, node, *default, text=str(position))
        return self.bind(node.child_by_field_name("pattern") or node, value, Kind.LET)

    @lowers("function_declaration", "generator_function_declaration")
    def _function_declaration(self, node: Node) -> Term:
        return self._declare(node, self._function(node, HOISTED))

    def decorators(self, node: Node) -> list[Term]:
        """The calls that a node's own decorators make."""
        return self.lower_all(children_of_type(node, "decorator"))

    @lowers("decorator")
    def _decorator(self, node: Node) -> Term:
        return self.decorator(node)

    # Classes

    @lowers("class")
    def _class(self, node: Node) -> Term:
        bases = self.term(Kind.LIST, node)
        for clause in children_of_type(node, "class_heritage"):
            bases.parts.extend(self.lower_children(clause))
        decorators = self.decorators(node)
        if decorators:
            bases.text = DECORATED
        members = self.lower_children(node.child_by_field_name("body"))
        name = self.script.field(node, "name")
        return self.term(Kind.CLASS, node, bases, *decorators, *members, text=name)

    @lowers("class_declaration", "abstract_class_declaration")
    def _class_declaration(self, node: Node) -> Term:
        return self._declare(node, self._class(node))

    @lowers("method_definition")
    def _method(self, node: Node) -> Term:
        function = self._function(node, *_method_flags(node))
        name = self.lower_field(node, "name")
        return self.term(Kind.PAIR, node, name, function, *self.decorators(node))

    @lowers("field_definition", "public_field_definition", "property_signature", "enum_assignment")
    def _field(self, node: Node) -> Term:
        key = self.lower(node.child_by_field_name("name") or node.child_by_field_name("property"))
        value = self.lower_optional(node, "value") or [self.unknown(node)]
        pair = self.term(Kind.PAIR, node, key, *value, *self.decorators(node))
        if node.type.endswith("field_definition") and not has_child(node, "static"):
            pair.text = FIELD
        return pair

    # Enums and types

    @lowers("enum_declaration")
    def _enum(self, node: Node) -> Term:
        unknown = self.unknown(node)
        pairs = []
        for entry in self.lower_children(node.child_by_field_name("body")):
            if entry.kind is Kind.PAIR:
                pairs.append(entry)
            else:
                pairs.append(Term(Kind.PAIR, entry.line, "", [entry, unknown]))
        return self._declare(node, self.term(Kind.OBJECT, node, *pairs))

    @lowers("interface_declaration", "type_alias_declaration")
    def _type_declaration(self, node: Node) -> Term:
        definition = node.child_by_field_name("body") or node.child_by_field_name("value") or node
        contents = self._type_contents(definition)
        if has_child(node, "extends_type_clause"):
            inherited = self.term(Kind.SPREAD, node, self.unknown(node))
            contents.parts.insert(0, inherited)
        return self.term(Kind.TYPE, node, contents, text=self.script.field(node, "name"))

    def _type_contents(self, node: Node) -> Term:
        """An object type's fields, or the literals of a union."""
        if node.type in ("interface_body", "object_type"):
            fields = self.lower_all(children_of_type(node, "property_signature"))
            return self.term(Kind.OBJECT, node, *fields)
        if node.type == "union_type":
            members = [self._type_contents(child) for child in self.children(node)]
            spreads = [self.term(Kind.SPREAD, node, contents) for contents in members]
            return self.term(Kind.LIST, node, *spreads)
        if node.type == "literal_type":
            return self.term(Kind.LIST, node, self.lower(node))
        return self.unknown(node)


def _method_flags(method: Node) -> tuple[str, ...]:
    """An accessor counts as decorated, since it runs where no call is written."""
    if has_child(method, "get") or has_child(method, "set"):
        return (GETTER, DECORATED)
    before = method.prev_named_sibling
    follows_decorator = before is not None and before.type == "decorator"
    if follows_decorator or has_child(method, "decorator"):
        return (DECORATED,)
    return ()
