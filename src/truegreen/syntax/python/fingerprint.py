"""Sorts the top level of Python into imports, inert declarations and code with effects."""

import re

from msgspec import structs
from tree_sitter import Node

from truegreen.syntax.fingerprint import LOADS, ONLY_FOR_TYPES, Binding, Fingerprint, Request
from truegreen.syntax.fingerprinter import MARK, Draft, digest_of
from truegreen.syntax.functions import Function
from truegreen.syntax.python.function_parts import PythonFunctions
from truegreen.syntax.python.import_items import IMPORTS, ImportItem, import_items
from truegreen.syntax.python.inert import Inertness, bases_of
from truegreen.syntax.python.nodes import (
    TYPE_CHECKING_SET,
    is_prose,
    may_be_docstring,
    undecorated,
)
from truegreen.syntax.python.top_names import TopNames, plain_assignment
from truegreen.syntax.script import Script, operands

# Python and pytest look these up by themselves, so no mention shows their use.
_CONVENTIONAL = re.compile(r"__|pytest|test|Test|setup|teardown|setUp|tearDown|collect_ignore")
_TYPE_CHECKING_PATCHED = re.compile(rb"""TYPE_CHECKING["']""")


def fingerprint_module(
    source: bytes, script: Script, functions: list[Function]
) -> Fingerprint | None:
    """None if a name is not ASCII, since Python takes several spellings for the same one."""
    module = _Module(source, script, functions)
    for statement in script.root.children:
        module.read(statement)
    for draft in module.all_drafts():
        if not all(mention.isascii() for mention in draft.mentions):
            return None
    return Fingerprint(
        top=module.top.finish(),
        bodies=module.finished_bodies(),
        bindings=module.finished_bindings(),
        has_effects=True,
        imports=module.imports,
        requests=module.finished_requests(),
        mocks=bool(TYPE_CHECKING_SET.search(source) or _TYPE_CHECKING_PATCHED.search(source)),
        defined=sorted(module.names.defined),
        evaluated=digest_of(module.evaluated),
    )


class _Module(PythonFunctions):
    """Deals out the statements of the top level."""

    def __init__(self, source: bytes, script: Script, functions: list[Function]) -> None:
        super().__init__(source, functions, TopNames(script))
        self._inertness = Inertness(script, self.names)
        self._requests: list[Request] = []
        self._only_for_types: list[bytes] = []
        self._classes: set[str] = set()
        self._is_first = True
        # An import that follows a declaration may show that to another module, in a cycle.
        self._has_declared = False

    def read(self, statement: Node) -> None:
        if statement.type in ("comment", ";"):
            self.visit(statement)
            return
        if is_prose(statement, self.text(statement)):
            if self._is_first:
                self.add_declaration("__doc__", statement)
        elif self._is_only_for_types(statement):
            self._only_for_types.append(self.text(statement))
        elif items := self._leading_imports(statement):
            for item in items:
                self._add_request(item)
        else:
            self._read_code(statement)
        self.names.pass_over(statement)
        self._is_first = False

    def finished_bindings(self) -> dict[str, Binding]:
        """The parts of the inert declarations, as they are stored."""
        bindings = super().finished_bindings()
        for name in self._classes:
            is_class = len(bindings[name].places) == 1
            bindings[name] = structs.replace(bindings[name], is_class=is_class)
        return bindings

    def finished_requests(self) -> list[Request]:
        """The leading imports, and one request for all that only a type checker reads."""
        if not self._only_for_types:
            return self._requests
        return [*self._requests, Request(ONLY_FOR_TYPES, digest_of(self._only_for_types), 0)]

    def _read_code(self, statement: Node) -> None:
        name = self._inertness.declared_by(statement)
        if name and not _CONVENTIONAL.match(name):
            self._add_inert(name, statement)
            return
        if self._is_first and may_be_docstring(statement):
            self.top.tokens.append(MARK + b"first")
        self.add_statement(statement)

    def _add_inert(self, name: str, statement: Node) -> None:
        self._has_declared = True
        self.add_declaration(name, statement)
        definition = undecorated(statement)
        members = [statement]
        if definition.type == "class_definition":
            self._classes.add(name)
            self._show_through_bases(name, definition)
            members = operands(definition.child_by_field_name("body"))
        for assignment in filter(None, map(plain_assignment, members)):
            if annotation := assignment.child_by_field_name("type"):
                self.mention_evaluated(annotation)

    def _show_through_bases(self, name: str, definition: Node) -> None:
        """Whoever holds a class can ask it for its subclasses."""
        for base in bases_of(definition):
            base_name = self.text(base).decode()
            if base_name in self._classes:
                self.bindings[base_name].tokens += (MARK + b"subclass", name.encode())
                self.bindings[base_name].mentions.add(name.encode())
            elif not self.names.origin(base):  # Its base is code with effects, by its name.
                self.top.tokens += (MARK + b"subclass", name.encode())
                self.top.mentions.add(name.encode())

    def _is_only_for_types(self, statement: Node) -> bool:
        if statement.type != "if_statement" or statement.child_by_field_name("alternative"):
            return False
        condition = statement.child_by_field_name("condition")
        return self.names.origin(condition) == "typing.TYPE_CHECKING"

    def _leading_imports(self, statement: Node) -> list[ImportItem]:
        """Its items, if it is an import of plain names that comes before every declaration."""
        if statement.type not in IMPORTS or self._has_declared:
            return []
        items = import_items(statement, self.source)
        if any(item.local == b"*" or _CONVENTIONAL.match(item.local.decode()) for item in items):
            return []
        return items

    def _add_request(self, item: ImportItem) -> None:
        """The name is declared like any other. What it takes to load the module is the request."""
        self.mention_import(item)
        name = item.local.decode()
        declaration = self.bindings.setdefault(name, Draft(name, name))
        declaration.tokens += item.tokens
        declaration.places.append(self.effects)
        if item.source:
            request = Request(item.source.decode(), LOADS, self.effects, item.dotted.decode())
        else:
            request = Request(item.dotted.decode(), LOADS, self.effects)
        self._requests.append(request)
