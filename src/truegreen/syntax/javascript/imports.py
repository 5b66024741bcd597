"""Every way in which JavaScript names a module to load."""

import re

from tree_sitter import Node

from truegreen.syntax.facts import FILE, GAP, Facts, Form
from truegreen.syntax.javascript.nodes import (
    WRAPPERS,
    arguments,
    call_of,
    is_tested,
    member_of,
    reference,
)
from truegreen.syntax.javascript.values import ScriptValues, is_binding
from truegreen.syntax.script import line_of, operands, parent_by, parent_kind

_MOCKS = frozenset(
    b"mock doMock unmock doUnmock dontMock deepUnmock setMock importActual importMock requireActual "
    b"requireMock unstable_mockModule unstable_unmockModule createMockFromModule genMockFromModule".split()
)
_MOCKERS = re.compile(r"(?:globalThis\.)?(?:vi|vitest|jest)\b")
_ERASED = re.compile(r"(?:import|export)\s+type(?:of)?(?:\s*[{*]|\s+(?!from\b)[\w$])")
_ONLY_TYPES = re.compile(
    r"(?:import|export)\s*\{(?:\s*type\s+(?!as\b)[\w$]++(?:\s+as\s+[\w$]++)?\s*,?)+\s*\}"
)
_META_SETTINGS = re.compile(r"\{(?:\s*(?:env|hot|main|vitest)\s*,?)+\s*\}")
_HIDDEN_TYPE = re.compile(rb"""import\s*\(\s*["']([^"']+)""")
_TYPE_PARENTS = ("type_query", "nested_type_identifier", "nested_identifier")
_IDENTIFIERS = ("identifier", "shorthand_property_identifier")
_MODULE_OBJECTS = (
    "module",
    "require.main",
    "process.mainModule",
    "globalThis",
    "global",
    "import.meta",
)


class Imports:
    def __init__(self, values: ScriptValues, facts: Facts) -> None:
        self._values = values
        self._script = values.script
        self._facts = facts

    def read(self) -> None:
        named = self._script.named
        for keyword in named([b"import"]):
            self._import(keyword)
        for keyword in named([b"from", b"module"]):
            self._other_declaration(keyword)
        for name in named([b"require", b"__non_webpack_require__"]):
            self._require(name)
        for name in named([b"createRequire"]):
            self._create_require(name)
        for name in named(_MOCKS):
            self._mock(name)
        for name in named([b"getBuiltinModule"]):
            self._load(call_of(reference(name)), Form.STATIC)
        self._workers()

    def _declaration(self, statement: Node) -> None:
        clauses = (
            statement,
            *statement.named_children[:1],
        )  # `import x = require()` nests its source.
        for source in filter(None, (clause.child_by_field_name("source") for clause in clauses)):
            text = self._script.text(statement)
            form = (
                Form.TYPE
                if _ERASED.match(text)
                else Form.TYPED
                if _ONLY_TYPES.match(text)
                else Form.STATIC
            )
            self._facts.add_import(self._values.take(source), form, line_of(statement))

    def _other_declaration(self, keyword: Node) -> None:
        """`export … from` and `declare module`."""
        parent = None if keyword.is_named else keyword.parent
        if parent and parent.type == "export_statement":
            self._declaration(parent)
        elif parent and (name := parent.child_by_field_name("name")) and name.type == "string":
            self._facts.add_import(self._values.take(name), Form.AUGMENTED, line_of(name))

    def _import(self, keyword: Node) -> None:
        parent = keyword.parent or keyword
        if parent.type == "import_statement":
            self._declaration(parent)
        elif parent.type == "import":
            self._load(call_of(parent), Form.DYNAMIC)
        elif parent.type == "meta_property":
            self._import_meta(parent)
        elif keyword.is_named and (
            found := _HIDDEN_TYPE.match(self._script.source, keyword.start_byte)
        ):
            # The repair that made this a name took its string out of the tree.
            form = Form.TYPE if _is_in_type(keyword) else Form.DYNAMIC
            if keyword.type != "property_identifier":
                self._facts.add_import(found[1].decode(errors="replace"), form, line_of(keyword))

    def _import_meta(self, meta: Node) -> None:
        while parent_kind(meta) in WRAPPERS:
            meta = meta.parent or meta
        member = member_of(meta)
        if member is None:
            is_taken_apart = _META_SETTINGS.fullmatch(
                self._script.field(meta.parent or meta, "name")
            )
            if not (is_taken_apart or is_tested(meta)):
                self._facts.add_unknown("passes `import.meta` on", line_of(meta))
            return
        name, call = self._script.field(member, "property"), call_of(member)
        if name == "resolve":
            self._load(call, Form.DYNAMIC)
        elif name == "webpackContext":
            self._context(call)
        elif name in ("glob", "globEager"):
            self._glob(member, arguments(call))

    def _glob(self, callee: Node, given: list[Node]) -> None:
        if not given or any(
            re.search(r"\bbase\b", self._script.text(option)) for option in given[1:]
        ):
            self._facts.add_unknown("uses import.meta.glob with an unknown base", line_of(callee))
        for pattern in given[:1]:
            for item in operands(pattern) if pattern.type == "array" else [pattern]:
                if not (glob := self._values.take(item)).startswith("!"):
                    self._facts.add_import(glob, Form.GLOB, line_of(callee))

    def _context(self, call: Node | None) -> None:
        for folder in arguments(call)[:1]:
            self._facts.add_import(
                self._values.take(folder).rstrip("/") + "/**", Form.GLOB, line_of(folder)
            )

    def _require(self, name: Node) -> None:
        whole = reference(name)
        is_method = whole != name and self._script.field(whole, "object") in _MODULE_OBJECTS
        if is_method or (name.type in _IDENTIFIERS and not is_binding(name)):
            self._use_of_require(whole)

    def _use_of_require(self, function: Node) -> None:
        """A `require` that is passed on can load anything."""
        member = member_of(function)
        method = self._script.field(member, "property") if member else None
        if call := call_of(function):
            self._load(call, Form.STATIC)
        elif member and method == "context":
            self._context(call_of(member))
        elif member and method in ("resolve", "resolveWeak") and (call := call_of(member)):
            self._load(call, Form.DYNAMIC)
        elif method not in ("main", "cache", "extensions") and not is_tested(function):
            self._facts.add_unknown("passes `require` on", line_of(function))

    def _create_require(self, name: Node) -> None:
        call = call_of(reference(name))
        if call is None:
            is_plain = name.type == "shorthand_property_identifier_pattern" or (
                parent_kind(name) == "import_specifier"
                and self._script.text(name.parent) == "createRequire"
            )
            if not is_plain:
                self._facts.add_unknown("passes `createRequire` on", line_of(name))
            return
        if [self._values.take(base) for base in arguments(call)] != [FILE]:
            self._facts.add_unknown("makes a `require` for another folder", line_of(call))
        variable = self._values.private_name(call)
        if variable is None or not variable.isidentifier():
            self._use_of_require(call)
        elif variable != "require":
            for use in self._script.named([variable.encode()]):
                if use.type in _IDENTIFIERS and not is_binding(use):
                    self._use_of_require(use)

    def _mock(self, name: Node) -> None:
        callee = reference(name)
        member = member_of(callee)
        if member and self._script.field(member, "property") == "module":  # node:test's and Bun's.
            self._load(call_of(member), Form.MOCK)
        elif call := call_of(callee):
            is_certain = self._script.text(name) != "mock" or _MOCKERS.match(
                self._script.text(callee)
            )
            self._load(call, Form.MOCK if is_certain else Form.OPTIONAL)

    def _workers(self) -> None:
        names = list(self._script.named((b"Worker", b"SharedWorker", b"importScripts")))
        calls = [call for name in names if (call := call_of(reference(name)))]
        for call in calls:
            self._load(call, Form.WORKER)
        if names and not calls and b"worker_threads" in self._script.words:
            self._facts.add_unknown("passes `Worker` on", line_of(names[0]))

    def _load(self, call: Node | None, form: Form) -> None:
        """Record the module that a call's first argument names."""
        pending = arguments(call)[:1]
        while pending:
            target = pending.pop()
            if target.type == "ternary_expression":
                pending.extend(operands(target)[1:])
            elif target.type == "call_expression" and target.children[0].type == "import":
                pending.extend(arguments(target)[:1])  # vi.mock(import("./a"))
            else:
                value = (
                    self._values.fold(target)
                    if form is Form.OPTIONAL
                    else self._values.take(target)
                )
                self._facts.add_import(value or GAP, form, line_of(target))


def _is_in_type(name: Node) -> bool:
    while member := parent_by(name, "object", "member_expression"):
        name = member
    return parent_kind(name) in _TYPE_PARENTS
