"""The JavaScript expressions that build strings and paths."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from truegreen.syntax.facts import CWD, FILE
from truegreen.syntax.folding import Step
from truegreen.syntax.javascript.nodes import (
    WRAPPERS,
    arguments,
    call_of,
    is_binding,
    member_of,
    reference,
)
from truegreen.syntax.script import operands, parent_by, parent_kind, words_in
from truegreen.syntax.values import Values, folder_above, join_path, literal, unescape

_OWN_FOLDER = FILE + "/.."
# The expressions from which a path can start.
_ANCHORS = {
    "__filename": FILE,
    "import.meta.url": FILE,
    "import.meta.filename": FILE,
    "import.meta.path": FILE,
    "__dirname": _OWN_FOLDER,
    "import.meta.dirname": _OWN_FOLDER,
    "import.meta.dir": _OWN_FOLDER,
    "process.cwd()": CWD,
    "Deno.cwd()": CWD,
}
_LONGEST_ANCHOR = max(len(anchor) for anchor in _ANCHORS)
_CONVERSIONS = ("fileURLToPath", "pathToFileURL", "fromFileUrl", "toFileUrl", "String")
_PATH_FUNCTIONS = {
    "join": join_path,
    "resolve": join_path,
    "normalize": join_path,
    "dirname": folder_above(1),
}
_PATH_LIBRARY = re.compile(
    rb"""["'](?:node:|jsr:)?(?:@std/)?(?:u?path|pathe)(?:/posix|@[\d.^~]+)?["']"""
)


class JavaScriptValues(Values):
    """Knows templates, `+`, URLs and the path libraries."""

    def path_seeds(self) -> Iterator[Node]:
        """The expressions that are certainly paths."""
        for name in self.script.named((b"__dirname", b"__filename")):
            if not is_binding(name):
                yield name
        for name in self.script.named((b"meta", b"cwd")):
            whole = member_of(name.parent or name) or call_of(reference(name))
            if whole and self.script.text(whole) in _ANCHORS:
                yield whole
        if not self._path_library_names:
            return
        for name in self.script.named((b"join", b"resolve")):
            call = call_of(reference(name))
            if call and self.step_of(call):
                yield call

    def private_name(self, value: Node) -> str | None:
        """The variable that is declared with this value, unless it is exported."""
        declarator = parent_by(value, "value", "variable_declarator")
        if declarator is None or parent_kind(declarator.parent or declarator) == "export_statement":
            return None
        return self.script.field(declarator, "name")

    def _is_binding(self, name: Node) -> bool:
        return is_binding(name)

    def _assigned_value(self, name: Node) -> Node | None:
        if declarator := parent_by(name, "name", "variable_declarator"):
            return declarator.child_by_field_name("value")
        return None

    @cached_property
    def _path_library_names(self) -> set[bytes]:
        """The words of the statements that import a path library. `Promise.resolve` is no path."""
        names: set[bytes] = set()
        if self.script.words.isdisjoint((b"path", b"upath", b"pathe")):
            return names
        for specifier in _PATH_LIBRARY.finditer(self.script.source):
            statement = _statement_around(self.script.at(specifier.start()))
            if statement is None:
                continue
            words = words_in(self.script.source[statement.start_byte : specifier.start()])
            if b"import" in words or b"require" in words:
                names |= words
        return names

    def _find_step(self, node: Node) -> Step[Node] | None:
        kind = node.type
        if kind == "string":
            return literal(unescape(self.script.text(node)[1:-1]))
        if kind in ("string_fragment", "escape_sequence"):
            return literal(unescape(self.script.text(node)))
        if kind == "template_string":
            return Step(node.named_children)
        if kind == "template_substitution" or kind in WRAPPERS:
            return Step(operands(node)[:1])
        if kind == "binary_expression" and self.script.field(node, "operator") == "+":
            return Step(operands(node))
        if anchor := self._anchor(node):
            return literal(anchor)
        if kind == "member_expression":
            return self._member_step(node)
        if kind in ("call_expression", "new_expression"):
            return self._call_step(node)
        return None

    def _anchor(self, node: Node) -> str | None:
        if node.end_byte - node.start_byte > _LONGEST_ANCHOR:
            return None
        text = self.script.text(node)
        if text not in _ANCHORS:
            return None
        # ES modules define `__dirname` for themselves, and not always as their own folder.
        if node.type == "identifier" and self.constant(text):
            return None
        return _ANCHORS[text]

    def _member_step(self, member: Node) -> Step[Node] | None:
        if self.script.field(member, "property") in ("href", "pathname"):
            return Step(operands(member)[:1])
        return None

    def _call_step(self, call: Node) -> Step[Node] | None:
        callee = call.named_children[0]
        given = arguments(call)
        is_method = callee.type == "member_expression"
        name = self.script.field(callee, "property") if is_method else self.script.text(callee)

        if name == "URL" and given:
            return Step(given[:2], _url)
        if name in _CONVERSIONS:
            return Step(given[:1])
        if name == "toString" and is_method:
            return Step(operands(callee)[:1])
        if name in _PATH_FUNCTIONS and self._is_of_a_path_library(callee):
            return Step(given, _PATH_FUNCTIONS[name])
        return None

    def _is_of_a_path_library(self, callee: Node) -> bool:
        first_name = self.script.text(callee).partition(".")[0]
        return first_name.encode() in self._path_library_names


def _statement_around(node: Node | None) -> Node | None:
    while node and not node.type.endswith(("statement", "declarator")):
        node = node.parent
    return node


def _url(parts: list[str]) -> str:
    """`new URL(target, base)` starts in the base's folder: after a slash, the base itself."""
    if len(parts) == 1 or ":" in parts[0]:
        return parts[0]
    target, base = parts
    if base.endswith(("/", "/.", "/..")):
        return join_path([base, target])
    return join_path([base, "..", target])
