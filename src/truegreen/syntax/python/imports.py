"""Every way in which Python names a module to load."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.facts import GAP, Facts, Form
from truegreen.syntax.python.nodes import (
    TYPE_CHECKING_SET,
    arguments,
    call_of,
    is_definition,
    reference,
)
from truegreen.syntax.python.values import PythonValues
from truegreen.syntax.script import line_of, operands, parent_by, parent_kind

_LOADERS = (b"import_module", b"__import__", b"importorskip", b"find_spec", b"import_string")


class ImportedName(NamedTuple):
    """A variable that an import binds, and the dotted name of what it stands for."""

    local: str
    origin: str
    line: int


class _Alias(NamedTuple):
    """One item of an import statement. `alias` is empty unless it has an `as`."""

    name: str
    alias: str


class ImportReader:
    """Adds the imports of one script to its facts."""

    def __init__(self, values: PythonValues, facts: Facts) -> None:
        self._values = values
        self._script = values.script
        self._facts = facts

    def read(self, statements: Iterable[Node]) -> list[ImportedName]:
        """Record statements, calls of loaders and pytest's plugins.

        Returns the names that the statements bind at run time.
        """
        imported = []
        for statement in statements:
            if self._is_only_for_types(statement):
                self._read_statement(statement, Form.TYPE)
            else:
                imported.extend(self._read_statement(statement, Form.STATIC))
        for name in self._script.named(_LOADERS):
            self._read_loader(name)
        for name in self._script.named([b"pytest_plugins"]):
            self._read_plugins(name)
        return imported

    def _is_only_for_types(self, statement: Node) -> bool:
        return any(statement.start_byte in block for block in self._type_checking_blocks)

    @cached_property
    def _type_checking_blocks(self) -> list[range]:
        """The offsets of the bodies of `if TYPE_CHECKING:`."""
        names = list(self._script.named([b"TYPE_CHECKING"]))
        if not names or TYPE_CHECKING_SET.search(self._script.source):
            return []
        blocks = []
        for name in names:
            statement = parent_by(reference(name), "condition", "if_statement")
            if statement is None:
                continue
            if body := statement.child_by_field_name("consequence"):
                blocks.append(range(body.start_byte, body.end_byte))
        return blocks

    def _read_statement(self, statement: Node, form: Form) -> list[ImportedName]:
        line = line_of(statement)
        module = self._dotted_name(statement.child_by_field_name("module_name"))
        items = [self._alias(node) for node in statement.children_by_field_name("name")]
        if module:
            return self._read_from_import(module, items or [_Alias("*", "")], form, line)
        return [self._read_plain_import(item, form, line) for item in items]

    def _read_from_import(
        self, module: str, items: list[_Alias], form: Form, line: int
    ) -> list[ImportedName]:
        self._facts.add_import(module, form, line, tuple(item.name for item in items))
        return [ImportedName(alias or name, f"{module}.{name}", line) for name, alias in items]

    def _read_plain_import(self, item: _Alias, form: Form, line: int) -> ImportedName:
        self._facts.add_import(item.name, form, line)
        if item.alias:
            return ImportedName(item.alias, item.name, line)
        package = item.name.partition(".")[0]  # `import a.b` binds `a`.
        return ImportedName(package, package, line)

    def _alias(self, node: Node) -> _Alias:
        name = node.child_by_field_name("name") or node
        return _Alias(self._dotted_name(name), self._script.field(node, "alias"))

    def _dotted_name(self, node: Node | None) -> str:
        return re.sub(r"[\s\\]", "", self._script.text(node))

    def _read_loader(self, name: Node) -> None:
        if call := call_of(reference(name)):
            self._read_loader_call(self._script.text(name), call)
        elif not _is_imported_under_own_name(name):
            self._note_passed_on(name)

    def _read_loader_call(self, loader: str, call: Node) -> None:
        given = arguments(call)
        if self._script.field(call, "arguments").lstrip("( \n").startswith("package="):
            given.reverse()
        module = GAP
        if given:
            module = self._values.take(given[0])
        if loader == "__import__" and len(given) > 1:
            self._facts.add_unknown("calls __import__ with a level or names", line_of(call))
        elif module.startswith(".") and len(given) > 1:
            module = self._relative_to(given[1], module)
        if loader == "import_string":  # It names an attribute, as `a.b:c` or `a.b.c`.
            module = module.replace(":", ".").rpartition(".")[0] or GAP

        form = Form.DYNAMIC
        if loader == "find_spec" and GAP not in module:
            form = Form.OPTIONAL
        self._facts.add_import(module or ".", form, line_of(call))

    def _note_passed_on(self, name: Node) -> None:
        if not is_definition(name):
            self._facts.add_unknown(f"passes `{self._script.text(name)}` on", line_of(name))

    def _relative_to(self, package: Node, module: str) -> str:
        """What `..a` means depends on whether `__name__` is a package, which no text says."""
        base = self._values.take(package)
        if module.startswith("..") and self._script.text(package) != "__package__":
            return GAP
        return base + module

    def _read_plugins(self, name: Node) -> None:
        value = None
        if assignment := parent_by(name, "left", "assignment", "augmented_assignment"):
            value = assignment.child_by_field_name("right")
        if value is None:
            if parent_kind(name) in ("attribute", "dotted_name"):
                self._note_passed_on(name)
            return

        items = [value]
        if value.type in ("list", "tuple", "expression_list"):
            items = operands(value)
        for item in items:
            for module in self._values.take(item).split(","):
                self._facts.add_import(module, Form.STATIC, line_of(item))


def _is_imported_under_own_name(name: Node) -> bool:
    """Calls of such a name are found by its spelling. Those of an alias are not."""
    parent = name.parent
    if parent is None or parent.type != "dotted_name":
        return False
    return parent_kind(parent) != "aliased_import"
