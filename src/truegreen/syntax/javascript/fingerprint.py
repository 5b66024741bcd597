"""Sorts the top-level statements of JavaScript and TypeScript into the parts of a fingerprint."""

import re
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.components import blocks
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.fingerprint import EVERY, LOADS, MAY_BE_DROPPED, Fingerprint, Request, Wire
from truegreen.syntax.fingerprinter import digest_of
from truegreen.syntax.functions import Function
from truegreen.syntax.javascript.inert import Inertness
from truegreen.syntax.javascript.tokens import JavaScriptTokens
from truegreen.syntax.javascript.wiring import child_of, exported_names, has_keyword, imported_names
from truegreen.syntax.script import Script, has_child, operands

# What a compiler acts on even in a function that never runs.
_ACTS_WITHOUT_RUNNING = re.compile(
    rb"\b(?:vi|vitest)\s*\.\s*(?:mock|unmock|hoisted)\b"
    rb"|import\s*\.\s*meta\s*\.\s*glob"
    rb"|\$(?:state|derived)\b"
)
# TypeScript drops `import a = b` unless some function uses it, and we don't follow that.
_IMPORT_ALIAS = re.compile(rb"\bimport\s+[\w$]+\s*=")
_READS_TYPES = re.compile(rb"\bdefine[A-Z]\w*\s*<")
# Node finds a CommonJS module's exports by its text, wherever they stand.
_COMMONJS_EXPORT = re.compile(rb"(?:module\.)?exports\b")

_HOISTED = ("function_declaration", "generator_function_declaration")
_CLASSES = ("class_declaration", "abstract_class_declaration")
_TYPES = ("interface_declaration", "type_alias_declaration", "function_signature")


def fingerprint_module(
    source: bytes, dialect: Dialect, scripts: list[Script], functions: list[Function]
) -> Fingerprint | None:
    """None if some of the code is not in the tree, or acts from wherever it stands."""
    if _ACTS_WITHOUT_RUNNING.search(source) or _IMPORT_ALIAS.search(source):
        return None
    is_typescript = dialect in (Dialect.TYPESCRIPT, Dialect.TSX)
    # The metadata of decorators turns types into values.
    erases_types = is_typescript and not any(map(_has_decorators, scripts))
    module = _Module(source, functions, erases_types=erases_types)
    if dialect is Dialect.COMPONENT:
        module.read_markup()
    for script in scripts:
        module.read(script)
    if not all(map(module.saw_all_of, scripts)):
        return None
    return module.finish(drops_unused_imports=dialect is not Dialect.JAVASCRIPT)


class _Statement(NamedTuple):
    """A statement that may load a module: a `Request` whose use is not known yet."""

    specifier: str
    place: int
    # TypeScript keeps it only if one of these variables is used. None if it is always kept.
    variables: list[str] | None


class _Module(JavaScriptTokens):
    """Reads a module's statements in order, and then gives its fingerprint."""

    def __init__(self, source: bytes, functions: list[Function], *, erases_types: bool) -> None:
        super().__init__(source, functions, erases_types=erases_types)
        self._erases_types = erases_types
        self._inertness = Inertness(self.text)
        self._exports: dict[str, list[Wire]] = {}
        self._stars: list[str] = []
        self._loading: list[_Statement] = []
        self._reads_types = False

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
        self._reads_types = bool(_READS_TYPES.search(self.source))

    def read(self, script: Script) -> None:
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

    def saw_all_of(self, script: Script) -> bool:
        """Whether the parser saw the text as it is written, wherever its tree mattered.

        A repair hides text from the parser, which is harmless only in the `unparsed` stretches.
        """
        start, end = script.root.byte_range
        position = start
        for gap_start, gap_end in (*sorted(self.unparsed), (end, end)):
            if script.repaired[position:gap_start] != self.source[position:gap_start]:
                return False
            position = max(position, gap_end)
        return True

    def finish(self, *, drops_unused_imports: bool) -> Fingerprint | None:
        """None if the mentions or the inert declarations cannot be trusted."""
        mentions: set[bytes] = set()
        mentioned_names: set[bytes] = set()
        for draft in self.all_drafts():
            mentions |= draft.mentions
            mentioned_names |= draft.first_names()
        has_escaped_name = any(b"\\u" in mention for mention in mentions)
        if b"eval" in mentioned_names or has_escaped_name or self._shadows_a_built_in():
            return None

        exported = self._exported_variables()
        for draft in self.this_users:
            if draft.binding is None or self._may_be_exported(draft.binding, exported):
                draft.mention_any_module()
        commonjs_exports = {mention for mention in mentions if _COMMONJS_EXPORT.match(mention)}
        self.top.tokens += sorted(self.file_traits | commonjs_exports)
        self.top.tokens += [b"*" + specifier.encode() for specifier in self._stars]

        used_names = exported.union(*(draft.free_names() for draft in self.all_drafts()))
        requests = []
        for statement in self._loading:
            use = LOADS
            if drops_unused_imports:
                use = self._use_of(statement, used_names, mentioned_names)
            requests.append(Request(statement.specifier, use, statement.place))

        return Fingerprint(
            top=self.top.finish(),
            bodies=self.finished_bodies(),
            bindings=self.finished_bindings(),
            has_effects=self.effects > 0,
            imports=self.imports,
            exports=self._exports,
            stars=self._stars,
            requests=list(dict.fromkeys(requests)),
            reads_types=self._reads_types,
            mocks=self.mocks,
        )

    def _shadows_a_built_in(self) -> bool:
        declared = {name.encode() for name in self.imports}
        for draft in self.all_drafts():
            declared |= draft.declared
        return not declared.isdisjoint(self._inertness.built_ins)

    def _exported_variables(self) -> set[bytes]:
        variables: set[bytes] = set()
        for wires in self._exports.values():
            variables.update(wire.name.encode() for wire in wires if not wire.specifier)
        return variables

    def _may_be_exported(self, name: str, exported: set[bytes]) -> bool:
        """Under its own name, or by way of another value, as in `export const g = f`."""
        if name.encode() in exported:
            return True
        others = [draft for draft in (self.top, *self.bindings.values()) if draft.binding != name]
        return any(name.encode() in draft.mentions for draft in others)

    def _use_of(self, statement: _Statement, used: set[bytes], mentioned: set[bytes]) -> str:
        """Whether TypeScript keeps an import, as `Request.use` says it."""
        if statement.variables is None:
            return LOADS
        variables = [name.encode() for name in statement.variables]
        if not used.isdisjoint(variables):
            return LOADS
        if mentioned.isdisjoint(variables):
            return MAY_BE_DROPPED
        # It is mentioned only where something else may have that name, so any edit may decide.
        return digest_of([self.source])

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
        if value.type != "identifier" and self._inertness.is_inert(value):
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
            self._stars.append(specifier)

    def _add_export(self, exported: str, wire: Wire) -> None:
        self._exports.setdefault(exported, []).append(wire)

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
        self._loading.append(_Statement(specifier, self.effects, variables))
        return specifier

    def _declare_if_inert(self, node: Node) -> list[str] | None:
        """Add a declaration as parts of its own, and return its names. None if it is not inert."""
        if node.type in _HOISTED:
            return [self._declare(node, hoisted=True)]
        if node.type in _CLASSES and self._inertness.is_inert(node):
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
            self._inertness.constants.update(name.encode() for name in names)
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
        return self._inertness.is_inert(declarator.child_by_field_name("value"))


def _is_about_types(statement: Node) -> bool:
    if has_keyword(statement, "type", "typeof"):
        return True
    declaration = statement.child_by_field_name("declaration")
    return declaration is not None and declaration.type in _TYPES


def _has_decorators(script: Script) -> bool:
    signs = re.finditer(rb"@", script.source)
    return any(script.at(sign.start()).type == "@" for sign in signs)
