"""Every way in which JavaScript names a module to load.

A loader that is passed on, or given a name that cannot be worked out, makes an unknown import.
"""

import re

from tree_sitter import Node

from truegreen.syntax.facts import FILE, GAP, Facts, Form
from truegreen.syntax.javascript.nodes import (
    WRAPPERS,
    arguments,
    call_of,
    is_binding,
    is_typeof_operand,
    member_of,
    reference,
)
from truegreen.syntax.javascript.values import JavaScriptValues
from truegreen.syntax.script import line_of, operands, parent_kind

_MOCK_FUNCTIONS = frozenset(
    b"""
    mock doMock unmock doUnmock dontMock deepUnmock setMock importActual importMock requireActual
    requireMock unstable_mockModule unstable_unmockModule createMockFromModule genMockFromModule
    """.split()
)
_MOCKING_OBJECT = re.compile(r"(?:globalThis\.)?(?:vi|vitest|jest)\b")
_ERASED = re.compile(r"(?:import|export)\s+type(?:of)?(?:\s*[{*]|\s+(?!from\b)[\w$])")
_ONLY_TYPES = re.compile(
    r"(?:import|export)\s*\{(?:\s*type\s+(?!as\b)[\w$]++(?:\s+as\s+[\w$]++)?\s*,?)+\s*\}"
)
# A pattern that takes from `import.meta` only what loads nothing.
_META_SETTINGS = re.compile(r"\{(?:\s*(?:env|hot|main|vitest)\s*,?)+\s*\}")
_HIDDEN_IMPORT = re.compile(rb"""import\s*\(\s*["']([^"']+)""")
_TYPE_PARENTS = ("type_query", "nested_type_identifier", "nested_identifier")
_IDENTIFIERS = ("identifier", "shorthand_property_identifier")
_OBJECTS_WITH_REQUIRE = (
    "module",
    "require.main",
    "process.mainModule",
    "globalThis",
    "global",
    "import.meta",
)


class ImportReader:
    """Adds the imports of one script to its facts."""

    def __init__(self, values: JavaScriptValues, facts: Facts) -> None:
        self._values = values
        self._script = values.script
        self._facts = facts

    def read(self) -> None:
        """Record statements, `require`, `import()`, `import.meta`, mocks and workers."""
        named = self._script.named
        for keyword in named([b"import"]):
            self._read_import_keyword(keyword)
        for keyword in named([b"from", b"module"]):
            self._read_export_or_augmentation(keyword)
        for name in named([b"require", b"__non_webpack_require__"]):
            self._read_require(name)
        for name in named([b"createRequire"]):
            self._read_create_require(name)
        for name in named(_MOCK_FUNCTIONS):
            self._read_mock(name)
        for name in named([b"getBuiltinModule"]):
            self._read_call(call_of(reference(name)), Form.STATIC)
        self._read_workers()

    def _read_import_keyword(self, keyword: Node) -> None:
        parent = keyword.parent or keyword
        if parent.type == "import_statement":
            self._read_statement(parent)
        elif parent.type == "import":
            self._read_call(call_of(parent), Form.DYNAMIC)
        elif parent.type == "meta_property":
            self._read_import_meta(parent)
        elif keyword.is_named and keyword.type != "property_identifier":
            self._read_hidden_import(keyword)

    def _read_hidden_import(self, keyword: Node) -> None:
        """`hide_import_types` made this `import("x")` a plain name, so its string is in no node."""
        found = _HIDDEN_IMPORT.match(self._script.source, keyword.start_byte)
        if found is None:
            return
        form = Form.DYNAMIC
        if _is_in_type(keyword):
            form = Form.TYPE
        self._facts.add_import(found[1].decode(errors="replace"), form, line_of(keyword))

    def _read_statement(self, statement: Node) -> None:
        # `import x = require("y")` has its source in its first clause.
        for clause in (statement, *statement.named_children[:1]):
            if source := clause.child_by_field_name("source"):
                form = _form_of(self._script.text(statement))
                specifier = self._values.take(source)
                taken = _values_taken_by(statement)
                names: tuple[str, ...] = ()
                if not specifier.startswith("."):
                    names = tuple(self._script.field(one, "name") for one in taken)
                is_droppable = bool(taken) and all(map(self._is_used_only_as_type, taken))
                self._facts.add_import(
                    specifier, form, line_of(statement), names, is_droppable=is_droppable
                )

    def _is_used_only_as_type(self, taken: Node) -> bool:
        """A name that is never used may be the factory of the file's JSX."""
        binding = taken.named_children[-1]
        name = self._script.text(binding)
        # Few types start otherwise, so this spares the search for most values.
        if not name[:1].isupper() or self._script.root.has_error:
            return False
        is_used = False
        for mention in self._script.named([name.encode()]):
            if mention.type == "type_identifier":
                is_used = True
            elif mention.type != "property_identifier" and mention.parent != taken:
                return False
        return is_used

    def _read_export_or_augmentation(self, keyword: Node) -> None:
        """`export … from "x"` and `declare module "x"`."""
        if keyword.is_named:  # It is a variable of that name.
            return
        parent = keyword.parent
        if parent is None:
            return
        if parent.type == "export_statement":
            self._read_statement(parent)
            return
        name = parent.child_by_field_name("name")
        if name and name.type == "string":
            self._facts.add_import(self._values.take(name), Form.AUGMENTED, line_of(name))

    def _read_import_meta(self, meta: Node) -> None:
        while meta.parent and meta.parent.type in WRAPPERS:
            meta = meta.parent
        member = member_of(meta)
        if member is None:
            pattern = self._script.field(meta.parent or meta, "name")
            if not _META_SETTINGS.fullmatch(pattern) and not is_typeof_operand(meta):
                self._facts.add_unknown("passes `import.meta` on", line_of(meta))
            return
        match self._script.field(member, "property"):
            case "resolve":
                self._read_call(call_of(member), Form.DYNAMIC)
            case "webpackContext":
                self._read_context(call_of(member))
            case "glob" | "globEager":
                self._read_glob(member)

    def _read_glob(self, callee: Node) -> None:
        given = arguments(call_of(callee))
        options = " ".join(self._script.text(option) for option in given[1:])
        if not given or re.search(r"\bbase\b", options):
            self._facts.add_unknown("uses import.meta.glob with an unknown base", line_of(callee))
        if not given:
            return

        patterns = given[:1]
        if given[0].type == "array":
            patterns = operands(given[0])
        for pattern in patterns:
            glob = self._values.take(pattern)
            if not glob.startswith("!"):
                self._facts.add_import(glob, Form.GLOB, line_of(callee))

    def _read_context(self, call: Node | None) -> None:
        """A context of webpack may load anything below its folder."""
        if given := arguments(call):
            folder = self._values.take(given[0]).rstrip("/")
            self._facts.add_import(f"{folder}/**", Form.GLOB, line_of(given[0]))

    def _read_require(self, name: Node) -> None:
        whole = reference(name)
        is_method = whole != name and self._script.field(whole, "object") in _OBJECTS_WITH_REQUIRE
        if is_method or _is_use_of_variable(name):
            self._read_use_of_require(whole)

    def _read_use_of_require(self, function: Node) -> None:
        if call := call_of(function):
            self._read_call(call, Form.STATIC)
        elif member := member_of(function):
            self._read_member_of_require(function, member)
        elif not is_typeof_operand(function):
            self._facts.add_unknown("passes `require` on", line_of(function))

    def _read_member_of_require(self, function: Node, member: Node) -> None:
        name = self._script.field(member, "property")
        call = call_of(member)
        if name == "context":
            self._read_context(call)
        elif call and name in ("resolve", "resolveWeak"):
            self._read_call(call, Form.DYNAMIC)
        elif name not in ("main", "cache", "extensions"):
            self._facts.add_unknown("passes `require` on", line_of(function))

    def _read_create_require(self, name: Node) -> None:
        call = call_of(reference(name))
        if call is None:
            if not self._is_imported_under_own_name(name):
                self._facts.add_unknown("passes `createRequire` on", line_of(name))
            return
        bases = [self._values.take(base) for base in arguments(call)]
        if bases != [FILE]:
            self._facts.add_unknown("makes a `require` for another folder", line_of(call))

        variable = self._values.private_name(call)
        if variable is None or not variable.isidentifier():
            self._read_use_of_require(call)
        elif variable != "require":  # The uses of that name have been read.
            for use in self._script.named([variable.encode()]):
                if _is_use_of_variable(use):
                    self._read_use_of_require(use)

    def _is_imported_under_own_name(self, name: Node) -> bool:
        if name.type == "shorthand_property_identifier_pattern":
            return True
        if parent_kind(name) != "import_specifier":
            return False
        return self._script.text(name.parent) == self._script.text(name)

    def _read_mock(self, name: Node) -> None:
        callee = reference(name)
        member = member_of(callee)
        if member and self._script.field(member, "property") == "module":  # node:test's and Bun's.
            self._read_call(call_of(member), Form.MOCK)
        elif self._script.text(name) != "mock" or _MOCKING_OBJECT.match(self._script.text(callee)):
            self._read_call(call_of(callee), Form.MOCK)
        else:  # Many things are called `mock`.
            self._read_call(call_of(callee), Form.OPTIONAL)

    def _read_workers(self) -> None:
        names = list(self._script.named((b"Worker", b"SharedWorker", b"importScripts")))
        is_called = False
        for name in names:
            if call := call_of(reference(name)):
                is_called = True
                self._read_call(call, Form.WORKER)
        if names and not is_called and b"worker_threads" in self._script.words:
            self._facts.add_unknown("passes `Worker` on", line_of(names[0]))

    def _read_call(self, call: Node | None, form: Form) -> None:
        """Record the module that a call's first argument names, or each that it may name."""
        pending = arguments(call)[:1]
        while pending:
            target = pending.pop()
            if target.type == "ternary_expression":
                pending.extend(operands(target)[1:])
            elif target.type == "call_expression" and target.children[0].type == "import":
                pending.extend(arguments(target)[:1])  # vi.mock(import("./a"))
            else:
                self._facts.add_import(self._specifier(target, form) or GAP, form, line_of(target))

    def _specifier(self, node: Node, form: Form) -> str:
        if form is Form.OPTIONAL:  # If it is no module, it may still be a path.
            return self._values.fold(node)
        return self._values.take(node)


def _values_taken_by(statement: Node) -> list[Node]:
    """The specifiers of values in `import { a, b as c }`. Any other form gives none."""
    clause = statement.named_children[0]
    kinds = [part.type for part in clause.named_children]
    if statement.has_error or kinds != ["named_imports"]:
        return []
    listed = clause.named_children[0].named_children
    specifiers = [node for node in listed if node.type == "import_specifier"]
    return [node for node in specifiers if node.children[0].type != "type"]


def _form_of(statement: str) -> Form:
    if _ERASED.match(statement):
        return Form.TYPE
    if _ONLY_TYPES.match(statement):
        return Form.TYPED
    return Form.STATIC


def _is_use_of_variable(name: Node) -> bool:
    return name.type in _IDENTIFIERS and not is_binding(name)


def _is_in_type(name: Node) -> bool:
    member = member_of(name)
    while member:
        name = member
        member = member_of(name)
    return parent_kind(name) in _TYPE_PARENTS
