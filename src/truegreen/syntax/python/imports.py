"""Every way in which Python names a module to load."""

import re
from collections.abc import Iterable
from functools import cached_property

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


class Imports:
    def __init__(self, values: PythonValues, facts: Facts) -> None:
        self._values = values
        self._script = values.script
        self._facts = facts

    def read(self, statements: Iterable[Node]) -> list[tuple[str, str, int]]:
        """Record the imports. Return each name that they bind at run time, its dotted origin and line."""
        bound = [binding for statement in statements for binding in self._statement(statement)]
        for name in self._script.named(_LOADERS):
            self._loader(name)
        for name in self._script.named([b"pytest_plugins"]):
            self._plugins(name)
        return bound

    @cached_property
    def _erased(self) -> list[range]:
        """The bodies of `if TYPE_CHECKING:`."""
        names = list(self._script.named([b"TYPE_CHECKING"]))
        if not names or TYPE_CHECKING_SET.search(self._script.source):
            return []
        guards = (parent_by(reference(name), "condition", "if_statement") for name in names)
        bodies = (guard.child_by_field_name("consequence") for guard in guards if guard)
        return [range(*body.byte_range) for body in bodies if body]

    def _statement(self, statement: Node) -> list[tuple[str, str, int]]:
        form = (
            Form.TYPE if any(statement.start_byte in body for body in self._erased) else Form.STATIC
        )
        line, module = (
            line_of(statement),
            self._dotted(statement.child_by_field_name("module_name")),
        )
        names = [self._name_and_alias(node) for node in statement.children_by_field_name("name")]
        if module:
            names = names or [("*", "")]
            self._facts.add_import(module, form, line, tuple(name for name, _ in names))
            bound = [(alias or name, f"{module}.{name}", line) for name, alias in names]
        else:
            bound = []
            for name, alias in names:
                self._facts.add_import(name, form, line)
                top = name.partition(".")[0]
                bound.append((alias, name, line) if alias else (top, top, line))
        return bound if form is Form.STATIC else []

    def _name_and_alias(self, node: Node) -> tuple[str, str]:
        return self._dotted(node.child_by_field_name("name") or node), self._script.field(
            node, "alias"
        )

    def _dotted(self, node: Node | None) -> str:
        return re.sub(r"[\s\\]", "", self._script.text(node))

    def _loader(self, name: Node) -> None:
        call = call_of(reference(name))
        if call is None:
            if (
                parent_kind(name) != "dotted_name"
                or parent_kind(name.parent or name) == "aliased_import"
            ):
                self._passed_on(name)
            return
        loader, given = self._script.text(name), arguments(call)
        if self._script.field(call, "arguments").lstrip("( \n").startswith("package="):
            given.reverse()
        module = self._values.take(given[0]) if given else GAP
        if loader == "__import__" and len(given) > 1:
            self._facts.add_unknown("calls __import__ with a level or names", line_of(call))
        elif module.startswith(".") and len(given) > 1:
            module = self._within(given[1], module)
        if loader == "import_string":
            module = module.replace(":", ".").rpartition(".")[0] or GAP
        is_probe = loader == "find_spec" and GAP not in module
        self._facts.add_import(
            module or ".", Form.OPTIONAL if is_probe else Form.DYNAMIC, line_of(call)
        )

    def _passed_on(self, name: Node) -> None:
        if not is_definition(name):
            self._facts.add_unknown(f"passes `{self._script.text(name)}` on", line_of(name))

    def _within(self, package: Node, relative: str) -> str:
        """What `..a` means depends on whether `__name__` is a package, which the text doesn't say."""
        base = self._values.take(package)
        if relative.startswith("..") and self._script.text(package) != "__package__":
            return GAP
        return base + relative

    def _plugins(self, name: Node) -> None:
        assignment = parent_by(name, "left", "assignment", "augmented_assignment")
        value = assignment.child_by_field_name("right") if assignment else None
        if value is None:
            if parent_kind(name) in ("attribute", "dotted_name"):
                self._passed_on(name)
            return
        for item in (
            operands(value) if value.type in ("list", "tuple", "expression_list") else [value]
        ):
            for module in self._values.take(item).split(","):
                self._facts.add_import(module, Form.STATIC, line_of(item))
