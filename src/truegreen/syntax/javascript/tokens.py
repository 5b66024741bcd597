"""What counts in the text of JavaScript and TypeScript, and which names it refers to."""

import re

from tree_sitter import Node

from truegreen.syntax.fingerprinter import MARK, Draft, Fingerprinter
from truegreen.syntax.functions import SCRIPT_FUNCTIONS, Function
from truegreen.syntax.script import parent_kind

_ERASED = (
    "abstract_method_signature",
    "asserts_annotation",
    "function_signature",
    "implements_clause",
    "index_signature",
    "interface_declaration",
    "method_signature",
    "type_alias_declaration",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_predicate_annotation",
)
_ASSERTIONS = ("as_expression", "satisfies_expression", "non_null_expression")
# In these, a name before `=`, `of` or `in` may be a new variable.
_BINDERS = (
    "abstract_class_declaration",
    "array_pattern",
    "assignment_pattern",
    "catch_clause",
    "class",
    "class_declaration",
    "enum_declaration",
    "for_in_statement",
    "formal_parameters",
    "import_alias",
    "internal_module",
    "module",
    "object_assignment_pattern",
    "object_pattern",
    "optional_parameter",
    "pair_pattern",
    "required_parameter",
    "rest_pattern",
    "variable_declarator",
)
_NAMES = (
    "identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "this",
    "undefined",
)
_HOLDERS_OF_METHODS = ("class_body", "object", "pair")
_JSX_PROSE = ("jsx_text", "html_character_reference", "comment")
# A line break after one of these ends the statement.
_ENDED_BY_LINE_BREAK = ("return", "throw", "yield", "async", "break", "continue")
_LINE_BREAK = re.compile(rb"[ \t]*(?:[\r\n]|/[/*])")
_JSX_MARGIN = re.compile(rb"[ \t\r]*\n[ \t\r\n]*")
_PRAGMA = re.compile(
    rb"@(?:jsx|vitest|jest|flow|noflow|vite-|module-tag|refresh)"
    rb"|webpack[A-Z]"
    rb"|[#@]\s*source(?:Mapping)?URL"
)
_MOCKERS = frozenset(b"mock doMock setMock enableAutomock unstable_mockModule".split())
_LOADERS = _MOCKERS | frozenset(
    b"""
    require createRequire importActual importMock requireActual requireMock createMockFromModule
    eval
    """.split()
)


class JavaScriptTokens(Fingerprinter):
    """The handlers for the kinds of node of JavaScript and TypeScript.

    All that can be seen of a function without calling it goes into the part around its body, or
    into `file_traits`.
    """

    LISTS = frozenset(
        ("object", "array", "arguments", "formal_parameters", "object_pattern", "enum_body")
    )

    def __init__(self, source: bytes, functions: list[Function], *, erases_types: bool) -> None:
        super().__init__(source, functions)
        # The byte ranges that mean nothing, or that are taken as they are written.
        self.unparsed: list[tuple[int, int]] = []
        # What decides how the whole file is compiled or loaded, wherever in it that stands.
        self.file_traits: set[bytes] = set()
        self.mocks = False
        # The parts whose `this` is the module's namespace, if their function is exported and is
        # called as `namespace.f()`.
        self.this_users: set[Draft] = set()
        self._this_may_be_namespace = False
        self.handlers |= {
            **dict.fromkeys(_BINDERS, self._binder),
            **dict.fromkeys(SCRIPT_FUNCTIONS, self._function),
            **dict.fromkeys(_NAMES, self._reference),
            **dict.fromkeys(_ENDED_BY_LINE_BREAK, self._keyword_and_line_break),
            "member_expression": self._reference,
            "comment": self._comment,
            ";": self._semicolon,
            "string": self._string,
            "regex": self._regex,
            "template_string": self._template,
            "jsx_element": self._jsx_element,
            "jsx_opening_element": self._jsx_tag,
            "jsx_self_closing_element": self._jsx_tag,
            "meta_property": self._meta_property,
            "import": self._dynamic_import,
            "type_identifier": self._kept_type,
        }
        if erases_types:
            self.handlers |= dict.fromkeys(_ERASED, self.erase)
            self.handlers |= dict.fromkeys(_ASSERTIONS, self._assertion)
            self.handlers["class_heritage"] = self._heritage

    def erase(self, node: Node) -> None:
        """Leave out a node that is gone once the file is compiled."""
        self.unparsed.append(node.byte_range)

    def _assertion(self, node: Node) -> None:
        value = node.children[0]
        self.visit(value)
        self.unparsed.append((value.end_byte, node.end_byte))

    def _heritage(self, node: Node) -> None:
        """It gets no marks of its own, so that a lone `implements` leaves nothing behind."""
        for clause in node.children:
            self.visit(clause)

    def _kept_type(self, node: Node) -> None:
        """Decorator metadata may turn a type into a reference, and a class declares one."""
        self.draft.declared.add(self.text(node))
        self._reference(node)

    def _binder(self, node: Node) -> None:
        children = node.children
        self._note_declared(children)
        self.add_tree(node, children)

    def _note_declared(self, children: list[Node]) -> None:
        for child in children:
            if child.type in ("=", "of", "in"):
                break
            if child.type in _NAMES:
                self.draft.declared.add(self.text(child))

    def _function(self, node: Node) -> None:
        block = node.child_by_field_name("body")
        assert block is not None
        signature = [child for child in node.children if child != block]
        self._note_declared(signature)

        outer_this = self._this_may_be_namespace
        if node.type != "arrow_function":  # An arrow has the `this` of the code around it.
            is_top_level = self.draft.outer is None
            self._this_may_be_namespace = (
                is_top_level and parent_kind(node) not in _HOLDERS_OF_METHODS
            )
        self.add_tree(node, signature)
        body = self.add_body(node, [block])
        self._this_may_be_namespace = outer_this

        # A caller can tell a strict function by its own properties.
        if b'"use strict' in body.tokens[:5]:
            self.draft.tokens.append(b"strict")

    def _reference(self, node: Node) -> None:
        """`a.b.c` is one mention. A chain that starts with any other expression is none."""
        draft = self.draft
        names: list[bytes] = []  # From the last to the first.
        while node.type == "member_expression":
            children = node.children
            if len(children) != 3:  # A comment stands in it.
                self.add_tree(node, children)
                return
            node, dot, member = children
            name = self.text(member)
            names.append(name)
            draft.tokens += (MARK + self.text(dot), name)

        kind = node.type
        if kind in _NAMES or kind == "type_identifier":
            name = self.text(node)
            names.append(name)
            draft.tokens.append(name)
            draft.mentions.add(b".".join(reversed(names)))
            if kind == "this" and self._this_may_be_namespace:
                self.this_users.add(draft)
        else:
            self.visit(node)

        if not _LOADERS.isdisjoint(names):
            draft.mention_any_module()
            if not _MOCKERS.isdisjoint(names):
                self.mocks = True

    def _dynamic_import(self, node: Node) -> None:
        self.add_text(node)
        self.draft.mention_any_module()

    def _meta_property(self, node: Node) -> None:
        """`import.meta` anywhere makes Node take the file for an ES module."""
        name = b"".join(self.text(node).split())
        self.draft.tokens.append(name)
        if name != b"new.target":
            self.file_traits.add(name)

    def _keyword_and_line_break(self, node: Node) -> None:
        token = self.text(node)
        if _LINE_BREAK.match(self.source, node.end_byte):
            token += b"\n"
        self.draft.tokens.append(token)

    def _semicolon(self, node: Node) -> None:
        """Only in the head of a `for` does one say more than the tree does."""
        if parent_kind(node) == "for_statement":
            self.add_text(node)

    def _comment(self, node: Node) -> None:
        self.erase(node)
        if _PRAGMA.search(self.source, node.start_byte, node.end_byte):
            self.file_traits.add(b"%d %s" % (self.effects, self.text(node)))

    def _regex(self, node: Node) -> None:
        self.unparsed.append(node.byte_range)
        self.add_text(node)

    def _string(self, node: Node) -> None:
        """The kind of quotes means nothing."""
        self.unparsed.append(node.byte_range)
        self.draft.tokens.append(b'"' + self.source[node.start_byte + 1 : node.end_byte - 1])

    def _template(self, node: Node) -> None:
        code = [child for child in node.children if child.type == "template_substitution"]
        self._prose_and_code(node, code, is_jsx=False)

    def _jsx_element(self, node: Node) -> None:
        code = [child for child in node.children if child.type not in _JSX_PROSE]
        self._prose_and_code(node, code, is_jsx=True)

    def _prose_and_code(self, node: Node, code: list[Node], *, is_jsx: bool) -> None:
        """Visit the children that are code, and keep the text between them as it is written."""
        position = node.start_byte
        for child in code:
            self._prose(position, child.start_byte, is_jsx=is_jsx)
            self.visit(child)
            position = child.end_byte
        self._prose(position, node.end_byte, is_jsx=is_jsx)

    def _prose(self, start: int, end: int, *, is_jsx: bool) -> None:
        text = self.source[start:end]
        if is_jsx:  # Compilers drop the white space around a line break, and keep all the rest.
            text = _JSX_MARGIN.sub(b"\n", text)
        self.unparsed.append((start, end))
        self.draft.tokens.append(b"`" + text)

    def _jsx_tag(self, node: Node) -> None:
        """A tag calls a factory that may have any name, and one in lower case is no reference."""
        self.file_traits.add(b"jsx")
        self.draft.mention_own_module()
        name = self.field(node, "name")
        if name[:1].islower():
            self.draft.declared.add(name)
        self.add_tree(node)
