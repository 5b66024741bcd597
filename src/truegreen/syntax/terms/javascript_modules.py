"""JavaScript's and TypeScript's imports and exports, as terms."""

from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.script import has_child
from truegreen.syntax.terms.javascript_declarations import JavaScriptDeclarations
from truegreen.syntax.terms.lowering import lowers, nothing
from truegreen.syntax.terms.term import (
    DECLARATIONS,
    DECORATED,
    IMPORTING,
    STAR_EXPORT,
    WHOLE_EXPORT,
    Kind,
    Term,
    member,
)


class JavaScriptModules(JavaScriptDeclarations):
    """The part of `JavaScript` that lowers imports and exports. Those of types are erased."""

    @lowers("import_statement")
    def _import(self, node: Node) -> Term:
        clauses = self.children(node)
        source = node.child_by_field_name("source")
        if source is None and clauses:  # `import a = require("a")`
            source = clauses[0].child_by_field_name("source")
        if source is None or has_child(node, "type") or has_child(node, "typeof"):
            return nothing()
        module = self._module(node, source)
        variables = self._imported_variables(clauses[0], module)
        return self.term(Kind.SEQUENCE, node, module, *variables, text=IMPORTING)

    @lowers("import_alias")
    def _import_alias(self, node: Node) -> Term:
        name, value = self.children(node)
        return self.bind(name, self.lower(value), Kind.LET)

    def _imported_variables(self, clause: Node, module: Term) -> Iterator[Term]:
        for part in self.children(clause):
            if part.type == "identifier":
                value = module
                if clause.type == "import_clause":
                    value = member(module, "default")
                yield self.term(Kind.LET, part, value, text=self.script.text(part))
            elif part.type in ("namespace_import", "named_imports"):
                yield from self._imported_variables(part, module)
            elif part.type == "import_specifier" and not has_child(part, "type"):
                value = member(module, self._original_name(part), self.line(part))
                yield self.term(Kind.LET, part, value, text=self._new_name(part))

    @lowers("export_statement")
    def _export(self, node: Node) -> Term:
        if declaration := node.child_by_field_name("declaration"):
            return self._export_declaration(node, declaration)
        if has_child(node, "="):
            return self._export_value(node, WHOLE_EXPORT)
        if has_child(node, "default"):
            return self._export_value(node, "default")
        if has_child(node, "type"):
            return self.term(Kind.SEQUENCE, node, text=IMPORTING)
        return self.term(Kind.SEQUENCE, node, *self._listed_exports(node), text=IMPORTING)

    def _export_declaration(self, node: Node, declaration: Node) -> Term:
        decorators = self.decorators(node)
        declared = nothing()
        if declaration.type not in self.IGNORED:
            declared = self.lower(declaration)
        if decorators and declared.parts and declared.parts[0].kind is Kind.CLASS:
            bases = declared.parts[0].parts[0]
            bases.text = DECORATED

        exports = []
        for name in _declared_names(declared):
            export = self.term(Kind.EXPORT, node, self.term(Kind.NAME, node, text=name), text=name)
            if has_child(node, "default"):
                export.text = "default"
            exports.append(export)
        return self.term(Kind.SEQUENCE, node, *decorators, declared, *exports)

    def _export_value(self, node: Node, name: str) -> Term:
        last_child = next(reversed(self.children(node)), None)
        export = self.term(Kind.EXPORT, node, self.lower(last_child), text=name)
        return self.term(Kind.SEQUENCE, node, *self.decorators(node), export)

    def _listed_exports(self, node: Node) -> Iterator[Term]:
        module = None
        if source := node.child_by_field_name("source"):
            module = self._module(node, source)
        if module and has_child(node, "*"):
            yield self.term(Kind.EXPORT, node, module, text=STAR_EXPORT)
        for clause in self.children(node):
            if module and clause.type == "namespace_export":
                name = self.script.text(clause.children[-1])
                yield self.term(Kind.EXPORT, node, module, text=name)
            elif clause.type == "export_clause":
                yield from self._named_exports(clause, module)

    def _named_exports(self, clause: Node, module: Term | None) -> Iterator[Term]:
        for specifier in self.children(clause):
            if has_child(specifier, "type"):
                continue
            name = self._original_name(specifier)
            value = self.term(Kind.NAME, specifier, text=name)
            if module:
                value = member(module, name)
            yield self.term(Kind.EXPORT, specifier, value, text=self._new_name(specifier))

    def _module(self, statement: Node, source: Node) -> Term:
        return self.term(Kind.MODULE, statement, text=self.lower(source).text)

    def _original_name(self, specifier: Node) -> str:
        """`a` in `a as b`."""
        return self.script.field(specifier, "name").strip("\"'")

    def _new_name(self, specifier: Node) -> str:
        """`b` in `a as b`, and `a` in a plain `a`."""
        alias = self.script.field(specifier, "alias").strip("\"'")
        return alias or self._original_name(specifier)


def _declared_names(declaration: Term) -> Iterator[str]:
    """The names that it binds, without the hidden variables of patterns."""
    if declaration.kind in DECLARATIONS and not declaration.text.startswith("%"):
        yield declaration.text
    elif declaration.kind is Kind.SEQUENCE:
        for part in declaration.parts:
            yield from _declared_names(part)
