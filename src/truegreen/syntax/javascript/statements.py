"""Sorts a script's top-level statements: imports, exports, inert declarations and effects."""

import re
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.components import blocks
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.fingerprint import EVERY, Wire
from truegreen.syntax.functions import Function
from truegreen.syntax.javascript.inert import Inertness
from truegreen.syntax.javascript.tokens import JavaScriptTokens
from truegreen.syntax.javascript.wiring import child_of, exported_names, has_keyword, imported_names
from truegreen.syntax.script import Script, has_child, operands

_READS_TYPES = re.compile(rb"\bdefine[A-Z]\w*\s*<")
_HOISTED = ("function_declaration", "generator_function_declaration")
_CLASSES = ("class_declaration", "abstract_class_declaration")
_TYPES = ("interface_declaration", "type_alias_declaration", "function_signature")


class LoadingStatement(NamedTuple):
    """A statement that may load a module: a `Request` whose use is not known yet."""

    specifier: str
    place: int
    # TypeScript keeps it only if one of these variables is used. None if it is always kept.
    variables: list[str] | None


class ModuleReader(JavaScriptTokens):
    """Reads a module's statements in order, and keeps what each contributes to a fingerprint."""

    def __init__(self, source: bytes, functions: list[Function], *, erases_types: bool) -> None:
        super().__init__(source, functions, erases_types=erases_types)
        self._erases_types = erases_types
        self.inertness = Inertness(self.text)
        self.exports: dict[str, list[Wire]] = {}
        self.stars: list[str] = []
        self.loading: list[LoadingStatement] = []
        self.reads_types = False

    def read_markup(self) -> None:
        """All of a component but its scripts is top level, and can use any of their names."""
        position = 0
        for block in blocks(self.source):
            if block.dialect is not Dialect.STYLE:
                self.top.tokens.append(self.source[position : block.start])
                position = block.end
        self.top.tokens.append(self.source[position:])
        self.top.mention_own_module()
        self.effects += 1
        self.reads_types = bool(_READS_TYPES.search(self.source))

    def read(self, script: Script) -> None:
        """Read a module, or one script block of a component."""
        self.top.tokens.append(b"script")
        for statement in script.root.children:
            if statement.type == "comment":
                self.visit(statement)
            elif statement.type == "import_statement" and statement.child_by_field_name("source"):
                self._read_import(statement)
            elif statement.type == "export_statement":
                self._read_export(statement)
            elif self._is_erased_ambient(statement):
                self.erase(statement)
            elif self._declare_if_inert(statement) is None:
                self.add_statement(statement)

    def _is_erased_ambient(self, statement: Node) -> bool:
        """The members of a declared enum may be compiled into their uses."""
        if statement.type != "ambient_declaration" or not self._erases_types:
            return False
        return b"enum" not in self.text(statement)

    def _read_import(self, statement: Node) -> None:
        self._mark_as_module()
        if _is_about_types(statement):
            self._add_type(statement)
            return
        links = list(imported_names(statement, self.text))
        variables = None
        if has_child(statement, "import_clause"):
            variables = [link.new_name for link in links]
        specifier = self._add_loading(statement, variables)
        for link in links:
            self.imports.setdefault(link.new_name, []).append(Wire(specifier, link.original))

    def _read_export(self, statement: Node) -> None:
        self._mark_as_module()
        declaration = statement.child_by_field_name("declaration")
        if _is_about_types(statement):
            self._add_type(statement)
        elif has_child(statement, "decorator") or has_keyword(statement, "=", "namespace"):
            self.add_statement(statement)
        elif has_keyword(statement, "default"):
            self._read_default_export(statement)
        elif declaration is None:
            self._read_export_list(statement)
        else:
            self._read_exported_declaration(statement, declaration)

    def _read_exported_declaration(self, statement: Node, declaration: Node) -> None:
        names = self._declare_if_inert(declaration)
        if names is None:
            self.add_statement(statement)
            return
        for name in names:
            self._add_export(name, Wire("", name))

    def _read_default_export(self, statement: Node) -> None:
        declaration = statement.child_by_field_name("declaration")
        value = declaration or statement.child_by_field_name("value")
        if value is None:
            self.add_statement(statement)
            return
        names = self._variables_for_default(value)
        if names is None:
            self.add_statement(statement)
            return
        for name in names:
            self._add_export("default", Wire("", name))

    def _variables_for_default(self, value: Node) -> list[str] | None:
        """The variables that stand for an inert default export. None if it is not inert."""
        text = self.text(value).decode()
        is_namespace = any(wire.name == EVERY for wire in self.imports.get(text, ()))
        if is_namespace:
            return [text]
        names = self._declare_if_inert(value)
        if names is not None:
            return names
        if value.type != "identifier" and self.inertness.is_inert(value):
            self.add_declaration("default", value)
            return ["default"]
        return None

    def _read_export_list(self, statement: Node) -> None:
        links = list(exported_names(statement, self.text))
        is_star = has_keyword(statement, "*")
        if statement.child_by_field_name("source") is None:
            specifier = ""
        elif links or is_star:
            specifier = self._add_loading(statement, variables=None)
        else:  # It hands on only types, or nothing.
            specifier = self._add_loading(statement, variables=[])
        for link in links:
            self._add_export(link.new_name, Wire(specifier, link.original))
        if is_star and not links:
            self.stars.append(specifier)

    def _add_export(self, exported: str, wire: Wire) -> None:
        self.exports.setdefault(exported, []).append(wire)

    def _mark_as_module(self) -> None:
        """Any `import` or `export`, even an erased one, makes the file a module."""
        self.file_traits.add(b"module")

    def _add_type(self, statement: Node) -> None:
        if self._erases_types:
            self.erase(statement)
        else:
            self.add_statement(statement)

    def _add_loading(self, statement: Node, variables: list[str] | None) -> str:
        """Note a statement that has a source, and return its specifier."""
        specifier = self.field(statement, "source")[1:-1].decode()
        if attributes := child_of(statement, "import_attribute"):
            self.top.tokens += (specifier.encode(), self.text(attributes))
        self.loading.append(LoadingStatement(specifier, self.effects, variables))
        return specifier

    def _declare_if_inert(self, node: Node) -> list[str] | None:
        """Add a declaration as parts of its own, and return its names. None if it is not inert."""
        if node.type in _HOISTED:
            return [self._declare(node, hoisted=True)]
        if node.type in _CLASSES and self.inertness.is_inert(node):
            return [self._declare(node)]
        if node.type != "lexical_declaration":
            return None
        declarators = operands(node)
        if not all(map(self._is_inert_variable, declarators)):
            return None
        keyword = self.text(node.children[0])
        names = [self._declare(declarator, keyword) for declarator in declarators]
        # Anything but a constant can be assigned to, so its value depends on when it is read.
        if keyword == b"const":
            self.inertness.constants.update(name.encode() for name in names)
        return names

    def _declare(self, node: Node, keyword: bytes = b"", *, hoisted: bool = False) -> str:
        name = self.field(node, "name").decode()
        declaration = self.add_declaration(name, node, hoisted=hoisted)
        declaration.tokens.append(keyword)
        return name

    def _is_inert_variable(self, declarator: Node) -> bool:
        name = declarator.child_by_field_name("name")
        if name is None or name.type != "identifier":  # A pattern may throw, or call a getter.
            return False
        return self.inertness.is_inert(declarator.child_by_field_name("value"))


def _is_about_types(statement: Node) -> bool:
    if has_keyword(statement, "type", "typeof"):
        return True
    declaration = statement.child_by_field_name("declaration")
    return declaration is not None and declaration.type in _TYPES
