"""JavaScript's and TypeScript's variables, functions, classes, imports and exports, as terms."""

from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.script import has_child, parent_kind
from truegreen.syntax.terms.lowering import Lowering
from truegreen.syntax.terms.term import FIELD, WHOLE_EXPORT, Kind, Term, member

_DECLARING = (Kind.LET, Kind.VAR)


class Declarations(Lowering):
    def bind(self, pattern: Node, value: Term, kind: Kind) -> Term:
        """Declare or assign a pattern's names. A pattern takes its value apart through a hidden variable."""
        if pattern.type in ("object_pattern", "array_pattern"):
            hidden = f"%{pattern.start_byte}"
            parts = [self._bind_part(part, hidden, kind) for part in self.children(pattern)]
            return self.term(
                Kind.SEQUENCE, pattern, "", [self.term(Kind.LET, pattern, hidden, [value]), *parts]
            )
        if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            either = self.term(Kind.BINARY, pattern, "??", [value, *self.fields(pattern, "right")])
            return self.bind(
                pattern.child_by_field_name("left") or pattern.children[0], either, kind
            )
        if pattern.type == "rest_pattern":
            is_copy = parent_kind(pattern) == "object_pattern"
            rest = self.term(Kind.OTHER, pattern, "", [] if is_copy else [value])
            either = self.term(Kind.BINARY, pattern, "??", [rest, value]) if is_copy else rest
            return self.bind(pattern.children[-1], either, kind)
        if kind is not Kind.ASSIGN:
            return self.term(kind, pattern, self.script.text(pattern), [value])
        target = (
            self.spelled(Kind.NAME, pattern)
            if pattern.type.startswith("shorthand")
            else self.lower(pattern)
        )
        return self.term(kind, pattern, "", [target, value])

    def _bind_part(self, part: Node, hidden: str, kind: Kind) -> Term:
        whole = self.term(Kind.NAME, part, hidden)
        if part.type == "rest_pattern":
            return self.bind(part, whole, kind)
        if parent_kind(part) == "array_pattern":
            return self.bind(part, self.term(Kind.OTHER, part, "", [whole]), kind)
        if part.type == "pair_pattern":
            taken = self.term(Kind.MEMBER, part, "", [whole, *self.fields(part, "key")])
            return self.bind(part.child_by_field_name("value") or part, taken, kind)
        return self.bind(
            part, member(whole, self.script.text(part.child_by_field_name("left") or part)), kind
        )

    def _variable_declarator(self, node: Node) -> Term:
        kind = Kind.VAR if parent_kind(node) == "variable_declaration" else Kind.LET
        name, value = (
            node.child_by_field_name("name") or node.children[0],
            node.child_by_field_name("value"),
        )
        return self.bind(name, self.lower(value), kind) if value else self.spelled(kind, name)

    def _arrow_function(self, node: Node, *marks: str) -> Term:
        lone, body = node.child_by_field_name("parameter"), self.fields(node, "body")[0]
        written = [lone] if lone else self.children(node.child_by_field_name("parameters"))
        parameters = [self._parameter(found, position) for position, found in enumerate(written)]
        parameters += (decorator for found in written for decorator in self._decorators(found))
        if body.kind is not Kind.BLOCK:
            body = Term(Kind.RETURN, body.line, "", [body])
        text = " ".join((*marks, "async") if has_child(node, "async") else marks)
        return self.term(
            Kind.FUNCTION, node, text, [self.term(Kind.SEQUENCE, node, "", parameters), body]
        )

    _function_expression = _generator_function = _arrow_function

    def _decorators(self, node: Node) -> list[Term]:
        return self.lower_all(child for child in node.children if child.type == "decorator")

    def _parameter(self, node: Node, position: int) -> Term:
        default = self.fields(node, "value") if node.child_by_field_name("value") else []
        value = self.term(Kind.PARAMETER, node, str(position), default)
        return self.bind(node.child_by_field_name("pattern") or node, value, Kind.LET)

    def _function_declaration(self, node: Node) -> Term:
        return self.term(
            Kind.LET, node, self.script.field(node, "name"), [self._arrow_function(node, "hoisted")]
        )

    _generator_function_declaration = _function_declaration

    def _method_definition(self, node: Node) -> Term:
        before = node.prev_named_sibling
        is_decorated = has_child(node, "decorator") or (
            before is not None and before.type == "decorator"
        )
        marks = (
            "getter decorated"
            if has_child(node, "get") or has_child(node, "set")
            else "decorated"
            if is_decorated
            else ""
        )
        function = self._arrow_function(node, marks)
        pair = self.term(Kind.PAIR, node, "", [*self.fields(node, "name"), function])
        pair.parts += self._decorators(node)
        return pair

    def _field_definition(self, node: Node) -> Term:
        key = self.lower(node.child_by_field_name("name") or node.child_by_field_name("property"))
        value = (
            self.fields(node, "value")[0]
            if node.child_by_field_name("value")
            else self.term(Kind.OTHER, node)
        )
        decorators = self._decorators(node)
        is_of_instance = node.type.endswith("field_definition") and not has_child(node, "static")
        return self.term(
            Kind.PAIR, node, FIELD if is_of_instance else "", [key, value, *decorators]
        )

    _public_field_definition = _property_signature = _enum_assignment = _field_definition

    def _class(self, node: Node) -> Term:
        heritage = [child for child in node.children if child.type == "class_heritage"]
        bases = [base for clause in heritage for base in self.lower_all(self.children(clause))]
        decorators = [child for child in node.children if child.type == "decorator"]
        members = self.lower_all([*decorators, *self.children(node.child_by_field_name("body"))])
        parts = [self.term(Kind.LIST, node, "decorated" if decorators else "", bases), *members]
        return self.term(Kind.CLASS, node, self.script.field(node, "name"), parts)

    def _extends_clause(self, node: Node) -> Term:
        return self.inner(node)

    def _class_declaration(self, node: Node) -> Term:
        return self.term(Kind.LET, node, self.script.field(node, "name"), [self._class(node)])

    _abstract_class_declaration = _class_declaration

    def _enum_declaration(self, node: Node) -> Term:
        members = self.lower_all(self.children(node.child_by_field_name("body")))
        unknown = self.term(Kind.OTHER, node)
        pairs = [
            it if it.kind is Kind.PAIR else Term(Kind.PAIR, it.line, "", [it, unknown])
            for it in members
        ]
        return self.term(
            Kind.LET,
            node,
            self.script.field(node, "name"),
            [self.term(Kind.OBJECT, node, "", pairs)],
        )

    def _interface_declaration(self, node: Node) -> Term:
        shape = self._shape(
            node.child_by_field_name("body") or node.child_by_field_name("value") or node
        )
        if has_child(node, "extends_type_clause"):
            shape.parts.insert(0, self.term(Kind.SPREAD, node, "", [self.term(Kind.OTHER, node)]))
        return self.term(Kind.TYPE, node, self.script.field(node, "name"), [shape])

    _type_alias_declaration = _interface_declaration

    def _shape(self, node: Node) -> Term:
        """An object type's fields, or the literals of a union."""
        if node.type in ("interface_body", "object_type"):
            fields = (child for child in node.named_children if child.type == "property_signature")
            return self.term(Kind.OBJECT, node, "", self.lower_all(fields))
        if node.type == "union_type":
            members = (
                self.term(Kind.SPREAD, node, "", [self._shape(child)])
                for child in self.children(node)
            )
            return self.term(Kind.LIST, node, "", list(members))
        if node.type == "literal_type":
            return self.term(Kind.LIST, node, "", [self.lower(node)])
        return self.term(Kind.OTHER, node)

    def _import_statement(self, node: Node) -> Term:
        clauses = self.children(node)
        source = node.child_by_field_name("source") or (
            clauses[0].child_by_field_name("source") if clauses else None
        )
        if source is None or has_child(node, "type") or has_child(node, "typeof"):
            return self.lower(None)
        module = self.term(Kind.MODULE, node, self.lower(source).text)
        names = (
            self.term(Kind.LET, at, name, [value])
            for at, name, value in self._imported(clauses[0], module)
        )
        return self.term(Kind.SEQUENCE, node, "import", [module, *names])

    def _import_alias(self, node: Node) -> Term:
        name, value = self.children(node)
        return self.bind(name, self.lower(value), Kind.LET)

    def _imported(self, clause: Node, module: Term) -> Iterator[tuple[Node, str, Term]]:
        for part in self.children(clause):
            if part.type == "identifier":
                is_whole = clause.type != "import_clause"
                yield (
                    part,
                    self.script.text(part),
                    module if is_whole else member(module, "default"),
                )
            elif part.type in ("namespace_import", "named_imports"):
                yield from self._imported(part, module)
            elif part.type == "import_specifier" and not has_child(part, "type"):
                name, alias = self._name_and_alias(part)
                yield part, alias, member(module, name, self.term(Kind.OTHER, part).line)

    def _name_and_alias(self, specifier: Node) -> tuple[str, str]:
        name, alias = (
            self.script.field(specifier, field).strip("\"'") for field in ("name", "alias")
        )
        return name, alias or name

    def _export_statement(self, node: Node) -> Term:
        decorators = self._decorators(node)
        if declaration := node.child_by_field_name("declaration"):
            declared = self.lower(None if declaration.type in self.IGNORED else declaration)
            if decorators and declared.parts and declared.parts[0].kind is Kind.CLASS:
                declared.parts[0].parts[0].text = "decorated"
            exports = [
                self.term(
                    Kind.EXPORT,
                    node,
                    "default" if has_child(node, "default") else name,
                    [self._name(node, name)],
                )
                for name in _declared(declared)
            ]
            return self.term(Kind.SEQUENCE, node, "", [*decorators, declared, *exports])
        if has_child(node, "default") or has_child(node, "="):
            value = self.lower(self.children(node)[-1] if self.children(node) else None)
            export = self.term(
                Kind.EXPORT, node, WHOLE_EXPORT if has_child(node, "=") else "default", [value]
            )
            return self.term(Kind.SEQUENCE, node, "", [*decorators, export])
        return self.term(
            Kind.SEQUENCE,
            node,
            "import",
            [] if has_child(node, "type") else list(self._listed_exports(node)),
        )

    def _listed_exports(self, node: Node) -> Iterator[Term]:
        source = node.child_by_field_name("source")
        module = self.term(Kind.MODULE, node, self.lower(source).text) if source else None
        if module and has_child(node, "*"):
            yield self.term(Kind.EXPORT, node, "*", [module])
        for clause in self.children(node):
            if module and clause.type == "namespace_export":
                yield self.term(Kind.EXPORT, node, self.script.text(clause.children[-1]), [module])
            for part in self.children(clause) if clause.type == "export_clause" else ():
                name, alias = self._name_and_alias(part)
                if not has_child(part, "type"):
                    value = member(module, name) if module else self._name(part, name)
                    yield self.term(Kind.EXPORT, part, alias, [value])

    def _name(self, node: Node, name: str) -> Term:
        return self.term(Kind.NAME, node, name)


def _declared(term: Term) -> Iterator[str]:
    if term.kind in _DECLARING and not term.text.startswith("%"):
        yield term.text
    for part in term.parts if term.kind is Kind.SEQUENCE else ():
        yield from _declared(part)
