"""What counts in the text of Python, and which names it refers to."""

import re

from tree_sitter import Node

from truegreen.syntax.dissection import Dissection, Draft
from truegreen.syntax.fingerprint import ANYWHERE, EVERY, Wire
from truegreen.syntax.functions import Function
from truegreen.syntax.script import operands, words_in

# They show a module's names to the code in it.
_MIRRORS = frozenset((b"globals", b"locals", b"vars", b"dir", b"__annotations__"))
# They lead to any module's names, here or in a child that runs a string.
_LOADERS = frozenset(
    b"""
    eval exec __import__ import_module reload modules getmodule __globals__ f_globals f_locals get_objects
    get_referrers subprocess system popen runpy pkgutil pydoc doctest pickle shelve pytester testdir from_object
    """.split()
)
# They import a project's modules, and look up names in them by convention.
_FRAMEWORKS = frozenset(
    b"django celery scrapy airflow alembic pyramid venusian sphinx gunicorn dynaconf".split()
)
# Without being run, these make a function a generator, or change where its names and its class are bound.
_VISIBLE = frozenset((b"yield", b"global", b"nonlocal", b"super", b"__class__"))
_PRAGMA = re.compile(rb"^#!|coding[:=]")
# A dotted name whose last part is computed.
_OPEN_ENDED = re.compile(rb"""\w[.:]["'{%]""")
_WORD = re.compile(rb"[^\W\d]\w*")


class PythonDissection(Dissection):
    LISTS = frozenset(("argument_list", "parameters", "list", "dictionary", "set"))

    def __init__(self, source: bytes, functions: list[Function]) -> None:
        super().__init__(source, functions)
        self.handlers |= {
            "comment": self._comment,
            "line_continuation": self.skip,
            "identifier": self._reference,
            "attribute": self._reference,
            "string": self._string,
            "function_definition": self._function,
            "import_statement": self._import,
            "import_from_statement": self._import,
        }
        # The functions that are done, each after those that it holds.
        self._nested: list[Draft] = []

    def _comment(self, node: Node) -> None:
        if node.start_point[0] < 2 and _PRAGMA.search(self.text(node)):
            self.top.tokens.append(b"%d %s" % (node.start_point[0], self.text(node)))

    def _function(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        self.plain(node, [child for child in node.children if child != body])
        statements = operands(body)
        if statements and may_be_docstring(statements[0]):
            self.visit(statements.pop(0))
        first = len(self._nested)
        inner = self.body(node, statements)
        nested = self._nested[first:]
        self.draft.tokens += sorted(_VISIBLE.intersection(inner.tokens))
        self._note_captures(inner, nested, node)
        self._nested.append(inner)

    def _note_captures(self, outer: Draft, nested: list[Draft], node: Node) -> None:
        """A closure keeps the variables that it names alive, and shows them, whether or not it runs."""
        own = (
            words_in(self.text(node.child_by_field_name("parameters"))).union(_variables(outer))
            if nested
            else set()
        )
        for draft in nested:
            outer.tokens += (b"\xfe", *sorted(own & _variables(draft)))

    def _reference(self, node: Node) -> None:
        """`a.b.c` is one mention, and `f().b.c` is `.b.c`."""
        path: list[bytes] = []
        while node.type == "attribute":
            node, *_, name = node.children
            path.append(self.text(name))
        self.draft.tokens += (b"\xfe." + name for name in path)
        if node.type == "identifier":
            path.append(self.text(node))
            self.verbatim(node)
        else:
            path.append(b"")
            self.visit(node)
        mentions = self.draft.mentions
        mentions.add(b".".join(reversed(path)))
        if path[-1] in _MIRRORS:
            mentions.add(EVERY.encode())
        if not _LOADERS.isdisjoint(path):
            mentions.add(ANYWHERE.encode())

    def _string(self, node: Node) -> None:
        """A word in a string may be looked up as a name. It is marked with a quote: it holds no module."""
        text, children = self.text(node), node.children
        start, end = self.text(children[0]), self.text(children[-1])
        self.draft.tokens += (start.rstrip(b"\"'") + b'"', text[len(start) : len(text) - len(end)])
        self.draft.mentions.update(b"'" + word for word in _WORD.findall(text))
        if b" " not in text and _OPEN_ENDED.search(text):
            self.draft.mentions.add(ANYWHERE.encode())
        if b">>>" in text:
            self.draft.mentions.update(_WORD.findall(text))
        for child in children:
            if child.type == "interpolation":
                self.plain(child)

    def _import(self, node: Node) -> None:
        """Importing a name is no use of it, but it must exist."""
        module = node.child_by_field_name("module_name")
        specifier = b"".join(self.text(module).split()).decode()
        self.draft.tokens += (b"\xfeimport", specifier.encode())
        for taken in (part for part in operands(node) if part != module):
            words = b"".join(self.text(taken.child_by_field_name("name") or taken).split())
            local = self.text(taken.child_by_field_name("alias")) or words.partition(b".")[0]
            self.draft.tokens += (words, self.text(taken.child_by_field_name("alias")))
            name = words if taken.type == "aliased_import" else local
            self.imports.setdefault(local.decode(), []).append(Wire(specifier, name.decode()))
            self.draft.mentions.update(b"=" + word for word in words.split(b"."))
            path = [*specifier.encode().split(b"."), *words.split(b".")]
            hides_loader = local not in _LOADERS and not _LOADERS.isdisjoint(path)
            if hides_loader or not _FRAMEWORKS.isdisjoint(path):
                self.draft.mentions.add(ANYWHERE.encode())


def _variables(draft: Draft) -> set[bytes]:
    return {name for name in draft.roots() if name[:1] not in b"'=*"}


def may_be_docstring(statement: Node) -> bool:
    value = operands(statement)[:1] if statement.type == "expression_statement" else [statement]
    return bool(value) and value[0].type in (
        "string",
        "concatenated_string",
        "parenthesized_expression",
    )
