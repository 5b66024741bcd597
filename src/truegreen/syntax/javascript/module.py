"""Sorts the top-level statements of JavaScript and TypeScript into a fingerprint."""

import re

from tree_sitter import Node

from truegreen.syntax.components import blocks
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.dissection import digest_of
from truegreen.syntax.fingerprint import (
    ANYWHERE,
    EVERY,
    LOADS,
    MAY_BE_DROPPED,
    Fingerprint,
    Request,
    Wire,
)
from truegreen.syntax.functions import Function
from truegreen.syntax.javascript.inert import Inertness
from truegreen.syntax.javascript.tokens import ScriptDissection
from truegreen.syntax.javascript.wiring import child_of, exported_names, has_keyword, imported_names
from truegreen.syntax.script import Script, operands

# What a compiler acts on even in a function that never runs.
_UNDIVIDED = re.compile(
    rb"\b(?:vi|vitest)\s*\.\s*(?:mock|unmock|hoisted)\b|import\s*\.\s*meta\s*\.\s*glob|\$(?:state|derived)\b"
)
# TypeScript drops `import a = b` unless some function uses it, and we don't follow that.
_IMPORT_ALIAS = re.compile(rb"\bimport\s+[\w$]+\s*=")
_ESCAPED_NAME = re.compile(rb"\\u")
_READS_TYPES = re.compile(rb"\bdefine[A-Z]\w*\s*<")
_HOISTED = ("function_declaration", "generator_function_declaration")
_CLASSES = ("class_declaration", "abstract_class_declaration")
_TYPES = ("interface_declaration", "type_alias_declaration", "function_signature")
# Node finds a CommonJS module's exports by its text.
_EXPORTED = re.compile(rb"(?:module\.)?exports\b")


def fingerprint_module(
    source: bytes, language: Dialect, scripts: list[Script], functions: list[Function]
) -> Fingerprint | None:
    """None if some of the code is not in the tree, or acts from wherever it stands."""
    if _UNDIVIDED.search(source) or _IMPORT_ALIAS.search(source):
        return None
    is_typescript = language in (Dialect.TYPESCRIPT, Dialect.TSX)
    erases = is_typescript and not any(map(_has_decorators, scripts))
    module = _Module(source, functions, erases_types=erases)
    if language is Dialect.COMPONENT:
        module.read_markup()
    for script in scripts:
        module.read(script)
    if not all(map(module.saw_all_of, scripts)):
        return None
    return module.fingerprint(drops_imports=language is not Dialect.JAVASCRIPT)


class _Module(ScriptDissection):
    def __init__(self, source: bytes, functions: list[Function], *, erases_types: bool) -> None:
        super().__init__(source, functions, erases_types=erases_types)
        self._erases_types = erases_types
        self._exports: dict[str, list[Wire]] = {}
        self._stars: list[str] = []
        # Each with its place, and the local names of which one must be used for TypeScript to keep it.
        self._requests: list[tuple[str, int, list[str] | None]] = []
        self._inert = Inertness(self.text)
        self._reads_types = False

    def read_markup(self) -> None:
        """A template can use any name of its script."""
        position = 0
        for block in blocks(self.source):
            if block.dialect is not Dialect.STYLE:
                self.top.tokens.append(self.source[position : block.start])
                position = block.end
        self.top.tokens.append(self.source[position:])
        self.top.mentions.add(EVERY.encode())
        self.effects += 1
        self._reads_types = bool(_READS_TYPES.search(self.source))

    def read(self, script: Script) -> None:
        self.top.tokens.append(b"script")
        for statement in script.root.children:
            if statement.type == "comment":
                self.visit(statement)
            elif statement.type == "import_statement" and statement.child_by_field_name("source"):
                self._import(statement)
            elif statement.type == "export_statement":
                self._export(statement)
            elif (
                statement.type == "ambient_declaration"
                and self._erases_types
                and b"enum" not in self.text(statement)
            ):
                self.erase(statement)
            elif self._declaration(statement) is None:
                self.run(statement)

    def saw_all_of(self, script: Script) -> bool:
        """A repair hides text from the parser, which is harmless only where its tree doesn't matter."""
        start, end = script.root.byte_range
        seen = script.root.text or b""
        position = start
        for gap_start, gap_end in (*sorted(self.unparsed), (end, end)):
            if (
                position < gap_start
                and seen[position - start : gap_start - start] != self.source[position:gap_start]
            ):
                return False
            position = max(position, gap_end)
        return True

    def fingerprint(self, *, drops_imports: bool) -> Fingerprint | None:
        drafts = (self.top, *self.bindings.values(), *self.drafts)
        mentions = set().union(*(draft.mentions for draft in drafts))
        names = set().union(*(draft.roots() for draft in drafts))
        if b"eval" in names or any(map(_ESCAPED_NAME.search, mentions)):
            return None
        declared = set(map(str.encode, self.imports)).union(*(draft.declared for draft in drafts))
        if not declared.isdisjoint(self._inert.built_ins):
            return None
        used = {
            wire.name.encode()
            for wires in self._exports.values()
            for wire in wires
            if not wire.specifier
        }
        for draft in self.receivers:
            if draft.binding is None or self._may_be_exported(draft.binding, used):
                draft.mentions.add(ANYWHERE.encode())
        used = used.union(*(draft.free_names() for draft in drafts))
        self.top.tokens += sorted(self.marks | set(filter(_EXPORTED.match, mentions)))
        self.top.tokens += (b"*" + specifier.encode() for specifier in self._stars)
        requests = (
            Request(specifier, self._use(local, used, names) if drops_imports else LOADS, place)
            for specifier, place, local in self._requests
        )
        return Fingerprint(
            top=self.top.part(),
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

    def _may_be_exported(self, name: str, exported: set[bytes]) -> bool:
        """Under its own name, or by way of another value, as in `export const g = f`."""
        others = (draft for draft in (self.top, *self.bindings.values()) if draft.binding != name)
        return name.encode() in exported or any(name.encode() in draft.mentions for draft in others)

    def _use(self, local: list[str] | None, used: set[bytes], mentioned: set[bytes]) -> str:
        """A mention proves no use where something else may have that name."""
        names = [name.encode() for name in local or ()]
        if local is None or not used.isdisjoint(names):
            return LOADS
        return MAY_BE_DROPPED if mentioned.isdisjoint(names) else digest_of([self.source])

    def _import(self, statement: Node) -> None:
        if not self._is_type(statement):
            wired = list(imported_names(statement, self.text))
            specifier = self._request(
                statement,
                [local for local, _ in wired] if child_of(statement, "import_clause") else None,
            )
            for local, name in wired:
                self.imports.setdefault(local, []).append(Wire(specifier, name))

    def _export(self, statement: Node) -> None:
        if self._is_type(statement):
            return
        declaration = statement.child_by_field_name("declaration")
        if child_of(statement, "decorator") or has_keyword(statement, "=", "namespace"):
            self.run(statement)
        elif has_keyword(statement, "default"):
            self._export_default(statement, declaration or statement.child_by_field_name("value"))
        elif declaration is None:
            self._export_list(statement)
        elif (names := self._declaration(declaration)) is None:
            self.run(statement)
        else:
            for name in names:
                self._wire(name, Wire("", name))

    def _export_default(self, statement: Node, value: Node | None) -> None:
        name = self.text(value).decode()
        if any(wire.name == EVERY for wire in self.imports.get(name, ())):
            self._wire("default", Wire("", name))
        elif value and (names := self._declaration(value)) is not None:
            for name in names:
                self._wire("default", Wire("", name))
        elif value and value.type != "identifier" and self._inert.value(value):
            self.declare("default", value)
            self._wire("default", Wire("", "default"))
        else:
            self.run(statement)

    def _export_list(self, statement: Node) -> None:
        wired = list(exported_names(statement, self.text))
        is_star = has_keyword(statement, "*")
        has_source = statement.child_by_field_name("source") is not None
        specifier = self._request(statement, None if wired or is_star else []) if has_source else ""
        for exported, name in wired:
            self._wire(exported, Wire(specifier, name))
        if is_star and not wired:
            self._stars.append(specifier)

    def _wire(self, exported: str, wire: Wire) -> None:
        self._exports.setdefault(exported, []).append(wire)

    def _is_type(self, statement: Node) -> bool:
        """Any such statement, even an erased one, makes the file a module."""
        self.marks.add(b"module")
        declaration = statement.child_by_field_name("declaration")
        is_type = has_keyword(statement, "type", "typeof") or (
            declaration is not None and declaration.type in _TYPES
        )
        if is_type and self._erases_types:
            self.erase(statement)
        elif is_type:
            self.run(statement)
        return is_type

    def _request(self, statement: Node, local: list[str] | None) -> str:
        specifier = self.text(statement.child_by_field_name("source"))[1:-1].decode()
        if attributes := child_of(statement, "import_attribute"):
            self.top.tokens += (specifier.encode(), self.text(attributes))
        self._requests.append((specifier, self.effects, local))
        return specifier

    def _declaration(self, node: Node) -> list[str] | None:
        """Take in a declaration if it is inert, and return its names."""
        if node.type in _HOISTED or (node.type in _CLASSES and self._inert.value(node)):
            parts, keyword = [node], b""
        elif node.type == "lexical_declaration" and all(
            map(self._is_inert_variable, operands(node))
        ):
            parts, keyword = operands(node), self.text(node.children[0])
        else:
            return None
        names = [self.text(part.child_by_field_name("name")) for part in parts]
        for name, part in zip(names, parts, strict=True):
            self.declare(name.decode(), part, hoisted=node.type in _HOISTED).tokens.append(keyword)
        if (
            keyword == b"const"
        ):  # Anything else can be assigned to, so its value depends on when it is read.
            self._inert.settled.update(names)
        return [name.decode() for name in names]

    def _is_inert_variable(self, declarator: Node) -> bool:
        name = declarator.child_by_field_name("name")
        return bool(name and name.type == "identifier") and self._inert.value(
            declarator.child_by_field_name("value")
        )


def _has_decorators(script: Script) -> bool:
    return any(script.at(found.start()).type == "@" for found in re.finditer(rb"@", script.source))
