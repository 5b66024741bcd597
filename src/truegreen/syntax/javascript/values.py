"""The JavaScript expressions that build strings and paths."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from truegreen.syntax.facts import CWD, FILE
from truegreen.syntax.javascript.nodes import (
    CALLS,
    WRAPPERS,
    arguments,
    call_of,
    member_of,
    reference,
)
from truegreen.syntax.script import operands, parent_by, parent_kind, words_in
from truegreen.syntax.values import Step, Values, above, join, literal, unescape

_ANCHORS = {
    **dict.fromkeys(
        ("__filename", "import.meta.url", "import.meta.filename", "import.meta.path"), FILE
    ),
    **dict.fromkeys(("__dirname", "import.meta.dirname", "import.meta.dir"), FILE + "/.."),
    **dict.fromkeys(("process.cwd()", "Deno.cwd()"), CWD),
}
_CONVERSIONS = ("fileURLToPath", "pathToFileURL", "fromFileUrl", "toFileUrl", "String")
_PATH_FUNCTIONS = {"join": join, "resolve": join, "normalize": join, "dirname": above(1)}
_PATH_MODULE = re.compile(
    rb"""["'](?:node:|jsr:)?(?:@std/)?(?:u?path|pathe)(?:/posix|@[\d.^~]+)?["']"""
)

# The parents that bind a name, and the field that holds it. None stands for any child.
_BINDINGS: dict[str, str | None] = {
    **dict.fromkeys(("formal_parameters", "array_pattern", "rest_pattern", "update_expression")),
    **dict.fromkeys(
        ("import_specifier", "import_clause", "namespace_import", "import_require_clause")
    ),
    **dict.fromkeys(("assignment_expression", "augmented_assignment_expression"), "left"),
    **dict.fromkeys(("assignment_pattern", "for_in_statement"), "left"),
    **dict.fromkeys(("variable_declarator", "function_declaration", "class_declaration"), "name"),
    **dict.fromkeys(("required_parameter", "optional_parameter"), "pattern"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
    "pair_pattern": "value",
}


def is_binding(name: Node) -> bool:
    kind = parent_kind(name)
    if kind not in _BINDINGS:
        return name.type == "shorthand_property_identifier_pattern"
    field = _BINDINGS[kind]
    return field is None or parent_by(name, field, kind) is not None


class ScriptValues(Values):
    def path_seeds(self) -> Iterator[Node]:
        """The expressions that are certainly paths."""
        for name in self.script.named((b"__dirname", b"__filename")):
            if not is_binding(name):
                yield name
        for name in self.script.named((b"meta", b"cwd")):
            whole = member_of(name.parent or name) or call_of(reference(name))
            if whole and self.script.text(whole) in _ANCHORS:
                yield whole
        for name in self.script.named((b"join", b"resolve")):
            if self._path_names and (call := call_of(reference(name))) and self._step_of(call):
                yield call

    @cached_property
    def _path_names(self) -> set[bytes]:
        """The words of the statements that import a path library, so `Promise.resolve` is no path."""
        names: set[bytes] = set()
        has_library = not self.script.words.isdisjoint((b"path", b"upath", b"pathe"))
        for found in _PATH_MODULE.finditer(self.script.source) if has_library else ():
            node: Node | None = self.script.at(found.start())
            while node and not node.type.endswith(("statement", "declarator")):
                node = node.parent
            if node and (words := words_in(self.script.source[node.start_byte : found.start()])):
                names |= words if words & {b"import", b"require"} else set()
        return names

    def _step(self, node: Node) -> Step | None:
        kind = node.type
        if kind == "string":
            return literal(unescape(self.script.text(node)[1:-1]))
        if kind in ("string_fragment", "escape_sequence"):
            return literal(unescape(self.script.text(node)))
        if kind == "template_string":
            return Step(node.named_children)
        if kind == "template_substitution" or kind in WRAPPERS:
            return Step(operands(node)[:1])
        if kind == "binary_expression":
            return Step(operands(node)) if self.script.field(node, "operator") == "+" else None
        if node.end_byte - node.start_byte <= 20 and (anchor := self._anchor(node)):
            return literal(anchor)
        if kind == "member_expression" and self.script.field(node, "property") in (
            "href",
            "pathname",
        ):
            return Step(operands(node)[:1])
        return self._call_step(node) if kind in CALLS else None

    def _anchor(self, node: Node) -> str | None:
        """ES modules define `__dirname` for themselves, and not always as their own folder."""
        text = self.script.text(node)
        if text not in _ANCHORS or (node.type == "identifier" and self.constant(text)):
            return None
        return _ANCHORS[text]

    def _call_step(self, call: Node) -> Step | None:
        callee, given = call.named_children[0], arguments(call)
        is_member = callee.type == "member_expression"
        name = self.script.field(callee, "property") if is_member else self.script.text(callee)
        if name == "URL" and given:
            return Step(given[:2], _url)
        if name in _CONVERSIONS:
            return Step(given[:1])
        if name == "toString" and is_member:
            return Step(operands(callee)[:1])
        if (
            name in _PATH_FUNCTIONS
            and self.script.text(callee).split(".")[0].encode() in self._path_names
        ):
            return Step(given, _PATH_FUNCTIONS[name])
        return None

    def _binds(self, name: Node) -> bool:
        return is_binding(name)

    def _assigned(self, name: Node) -> Node | None:
        declarator = parent_by(name, "name", "variable_declarator")
        return declarator.child_by_field_name("value") if declarator else None

    def private_name(self, value: Node) -> str | None:
        declarator = parent_by(value, "value", "variable_declarator")
        if declarator is None or parent_kind(declarator.parent or declarator) == "export_statement":
            return None
        return self.script.field(declarator, "name")


def _url(parts: list[str]) -> str:
    """`new URL(reference, base)` starts in the base's folder, which is the base itself after a slash."""
    if len(parts) == 1 or ":" in parts[0]:
        return parts[0]
    target, base = parts
    is_folder = base.endswith(("/", "/.", "/.."))
    return join([base, target] if is_folder else [base, "..", target])
