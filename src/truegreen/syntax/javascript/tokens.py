"""What counts in the text of JavaScript and TypeScript, and which names it refers to."""

import re

from tree_sitter import Node

from truegreen.syntax.dissection import Dissection, Draft
from truegreen.syntax.fingerprint import ANYWHERE, EVERY
from truegreen.syntax.functions import SCRIPT_FUNCTIONS, Function
from truegreen.syntax.script import parent_kind

_ERASED = (
    *(
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "asserts_annotation",
        "type_predicate_annotation",
    ),
    *("interface_declaration", "type_alias_declaration", "implements_clause", "index_signature"),
    *("function_signature", "method_signature", "abstract_method_signature"),
)
_ASSERTIONS = ("as_expression", "satisfies_expression", "non_null_expression")
# In these, a name before `=`, `of` or `in` may be a new variable.
_BINDERS = (
    *(
        "variable_declarator",
        "formal_parameters",
        "required_parameter",
        "optional_parameter",
        "catch_clause",
    ),
    *("array_pattern", "object_pattern", "pair_pattern", "rest_pattern", "assignment_pattern"),
    *(
        "object_assignment_pattern",
        "for_in_statement",
        "class",
        "class_declaration",
        "abstract_class_declaration",
    ),
    *("enum_declaration", "internal_module", "module", "import_alias"),
)
_NAMES = (
    "identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "this",
    "undefined",
)
# A line break after one of these ends the statement.
_ONE_LINE = ("return", "throw", "yield", "async", "break", "continue")
_LINE_BREAK = re.compile(rb"[ \t]*(?:[\r\n]|/[/*])")
_JSX_MARGIN = re.compile(rb"[ \t\r]*\n[ \t\r\n]*")
_PRAGMA = re.compile(
    rb"@(?:jsx|vitest|jest|flow|noflow|vite-|module-tag|refresh)|webpack[A-Z]|[#@]\s*source(?:Mapping)?URL"
)
_MOCKERS = frozenset(b"mock doMock setMock enableAutomock unstable_mockModule".split())
_LOADERS = _MOCKERS | frozenset(
    b"require createRequire importActual importMock requireActual requireMock createMockFromModule eval".split()
)


class ScriptDissection(Dissection):
    LISTS = frozenset(
        ("object", "array", "arguments", "formal_parameters", "object_pattern", "enum_body")
    )

    def __init__(self, source: bytes, functions: list[Function], *, erases_types: bool) -> None:
        super().__init__(source, functions)
        # The stretches that mean nothing, or that are taken as they are written.
        self.unparsed: list[tuple[int, int]] = []
        # Facts about the whole file that decide how it is compiled or loaded.
        self.marks: set[bytes] = set()
        self.mocks = False
        # The parts whose `this` is a namespace if their function is exported, and called as `namespace.f()`.
        self.receivers: set[Draft] = set()
        self._is_exportable = False
        self.handlers |= {
            **dict.fromkeys(_BINDERS, self._binder),
            **dict.fromkeys(SCRIPT_FUNCTIONS, self._function),
            **dict.fromkeys(_NAMES, self._reference),
            **dict.fromkeys(_ONE_LINE, self._one_line),
            **dict.fromkeys(("jsx_opening_element", "jsx_self_closing_element"), self._tag),
            "member_expression": self._reference,
            "comment": self._comment,
            ";": self._semicolon,
            "string": self._string,
            "regex": self._regex,
            "template_string": self._template,
            "jsx_element": self._jsx,
            "meta_property": self._meta,
            "import": self._dynamic_import,
            "type_identifier": self._kept_type,
        }
        if erases_types:
            self.handlers |= dict.fromkeys(_ERASED, self.erase) | dict.fromkeys(
                _ASSERTIONS, self._asserted
            )
            self.handlers["class_heritage"] = self._heritage

    def erase(self, node: Node) -> None:
        self.unparsed.append(node.byte_range)

    def _asserted(self, node: Node) -> None:
        value = node.children[0]
        self.visit(value)
        self.unparsed.append((value.end_byte, node.end_byte))

    def _heritage(self, node: Node) -> None:
        for clause in node.children:
            self.visit(clause)

    def _kept_type(self, node: Node) -> None:
        """Decorator metadata may turn a type into a reference, and a class declares one."""
        self.draft.declared.add(self.text(node))
        self._reference(node)

    def _binder(self, node: Node) -> None:
        children = node.children
        self._note_declared(children)
        self.plain(node, children)

    def _note_declared(self, children: list[Node]) -> None:
        for child in children:
            if child.type in ("=", "of", "in"):
                break
            if child.type in _NAMES:
                self.draft.declared.add(self.text(child))

    def _function(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        assert body is not None
        signature = [child for child in node.children if child != body]
        self._note_declared(signature)
        outer = self._is_exportable
        if node.type != "arrow_function":
            self._is_exportable = self.draft.outer is None and parent_kind(node) not in (
                "class_body",
                "object",
                "pair",
            )
        self.plain(node, signature)
        inner = self.body(node, [body])
        self._is_exportable = outer
        if (
            b'"use strict' in inner.tokens[:5]
        ):  # A caller can tell, by the function's own properties.
            self.draft.tokens.append(b"strict")

    def _reference(self, node: Node) -> None:
        """`a.b.c` is one mention. A chain that starts with any other expression is none."""
        path: list[bytes] = []
        tokens = self.draft.tokens
        while node.type == "member_expression":
            children = node.children
            if len(children) != 3:
                self.plain(node, children)
                return
            node, dot, name = children
            path.append(self.text(name))
            tokens += (b"\xfe" + self.text(dot), path[-1])
        if node.type in _NAMES or node.type == "type_identifier":
            path.append(self.text(node))
            tokens.append(path[-1])
            self.draft.mentions.add(b".".join(reversed(path)))
            if node.type == "this" and self._is_exportable:
                self.receivers.add(self.draft)
        else:
            self.visit(node)
        if not _LOADERS.isdisjoint(path):
            self.draft.mentions.add(ANYWHERE.encode())
            self.mocks |= not _MOCKERS.isdisjoint(path)

    def _dynamic_import(self, node: Node) -> None:
        self.verbatim(node)
        self.draft.mentions.add(ANYWHERE.encode())

    def _meta(self, node: Node) -> None:
        """`import.meta` anywhere makes Node take the file for an ES module."""
        name = b"".join(self.text(node).split())
        self.draft.tokens.append(name)
        if name != b"new.target":
            self.marks.add(name)

    def _one_line(self, node: Node) -> None:
        self.draft.tokens.append(
            self.text(node) + b"\n" * bool(_LINE_BREAK.match(self.source, node.end_byte))
        )

    def _semicolon(self, node: Node) -> None:
        if node.parent and node.parent.type == "for_statement":
            self.verbatim(node)

    def _comment(self, node: Node) -> None:
        self.erase(node)
        if _PRAGMA.search(self.source, node.start_byte, node.end_byte):
            self.marks.add(b"%d %s" % (self.effects, self.text(node)))

    def _regex(self, node: Node) -> None:
        self.unparsed.append(node.byte_range)
        self.verbatim(node)

    def _string(self, node: Node) -> None:
        self.unparsed.append(node.byte_range)
        self.draft.tokens.append(b'"' + self.source[node.start_byte + 1 : node.end_byte - 1])

    def _template(self, node: Node) -> None:
        self._interleaved(
            node, [child for child in node.children if child.type == "template_substitution"]
        )

    def _jsx(self, node: Node) -> None:
        """Compilers drop the white space around a line break, and keep all the rest."""
        code = [
            child
            for child in node.children
            if child.type not in ("jsx_text", "html_character_reference")
        ]
        self._interleaved(node, [child for child in code if child.type != "comment"], trims=True)

    def _interleaved(self, node: Node, code: list[Node], *, trims: bool = False) -> None:
        position = node.start_byte
        for child in (*code, None):
            text = self.source[position : child.start_byte if child else node.end_byte]
            self.unparsed.append((position, position + len(text)))
            self.draft.tokens.append(b"`" + (_JSX_MARGIN.sub(b"\n", text) if trims else text))
            if child:
                self.visit(child)
                position = child.end_byte

    def _tag(self, node: Node) -> None:
        """A tag calls a factory that may have any name, and one in lower case is no reference."""
        self.marks.add(b"jsx")
        self.draft.mentions.add(EVERY.encode())
        if (name := self.text(node.child_by_field_name("name")))[:1].islower():
            self.draft.declared.add(name)
        self.plain(node)
