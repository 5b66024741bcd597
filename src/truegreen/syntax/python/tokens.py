"""What counts in the text of Python, and which names it refers to."""

import re

from tree_sitter import Node

from truegreen.syntax.fingerprint import Wire
from truegreen.syntax.fingerprinter import MARK, Draft, Fingerprinter
from truegreen.syntax.functions import Function
from truegreen.syntax.python.import_items import ImportItem, import_items
from truegreen.syntax.python.nodes import is_prose
from truegreen.syntax.script import operands

# They show a module's names to the code in it.
_SHOW_OWN_NAMES = frozenset((b"globals", b"locals", b"vars", b"dir", b"__annotations__"))
# They lead to any module's names, here or in a child that runs a string.
_LOADERS = frozenset(
    b"""
    eval exec __import__ import_module reload modules getmodule __globals__ f_globals f_locals
    get_objects get_referrers subprocess system popen runpy pkgutil pydoc doctest pickle shelve
    pytester testdir from_object __subclasses__
    """.split()
)
# They import a project's modules, and look up names in them by convention.
_FRAMEWORKS = frozenset(
    b"django celery scrapy airflow alembic pyramid venusian sphinx gunicorn dynaconf".split()
)
_PRAGMA = re.compile(rb"^#!|coding[:=]")
# A dotted name whose last part is computed.
_OPEN_ENDED_NAME = re.compile(rb"""\w[.:]["'{%]""")
_WORD = re.compile(rb"[^\W\d]\w*")


class PythonTokens(Fingerprinter):
    """The handlers for Python's kinds of node, other than functions."""

    LISTS = frozenset(("argument_list", "parameters", "list", "dictionary", "set"))

    def __init__(self, source: bytes, functions: list[Function]) -> None:
        super().__init__(source, functions)
        self.handlers |= {
            "comment": self._comment,
            "line_continuation": self.skip,
            "identifier": self._reference,
            "attribute": self._reference,
            "string": self._string,
            "class_definition": self._class,
            "import_statement": self._import,
            "import_from_statement": self._import,
        }

    def visit_in(self, draft: Draft, node: Node) -> None:
        """Add a node to another part than the current one."""
        current = self.draft
        self.draft = draft
        self.visit(node)
        self.draft = current

    def _comment(self, node: Node) -> None:
        row = node.start_point[0]
        if row < 2 and _PRAGMA.search(self.text(node)):
            self.top.tokens.append(b"%d %s" % (row, self.text(node)))

    def _class(self, node: Node) -> None:
        """A string that stands alone means nothing, unless it is the docstring."""
        block = node.child_by_field_name("body")
        self.add_tree(node, [child for child in node.children if child != block])
        statements = operands(block)
        for position, statement in enumerate(statements):
            if position == 0 or not is_prose(statement, self.text(statement)):
                self.visit(statement)
        self.draft.tokens.append(MARK)

    def _reference(self, node: Node) -> None:
        """`a.b.c` is one mention, and `f().b.c` is `.b.c`."""
        draft = self.draft
        names: list[bytes] = []  # From the last to the first.
        while node.type == "attribute":
            children = node.children
            name = self.text(children[-1])
            names.append(name)
            draft.tokens.append(MARK + b"." + name)
            node = children[0]
        if node.type == "identifier":
            first = self.text(node)
            draft.tokens.append(first)
        else:
            first = b""
            self.visit(node)
        names.append(first)

        draft.mentions.add(b".".join(reversed(names)))
        if first in _SHOW_OWN_NAMES:
            draft.mention_own_module()
        if not _LOADERS.isdisjoint(names):
            draft.mention_any_module()

    def _string(self, node: Node) -> None:
        """A word in a string may be looked up as a name. A quote marks it as holding no module."""
        draft = self.draft
        text = self.text(node)
        children = node.children
        opening = self.text(children[0])
        closing = self.text(children[-1])
        prefix = opening.rstrip(b"\"'")
        draft.tokens.append(prefix + b'"')
        draft.tokens.append(text[len(opening) : len(text) - len(closing)])

        words = _WORD.findall(text)
        draft.mentions.update(b"'" + word for word in words)
        if b">>>" in text:  # A doctest is code.
            draft.mentions.update(words)
        if b" " not in text and _OPEN_ENDED_NAME.search(text):
            draft.mention_any_module()
        for child in children:
            if child.type == "interpolation":
                self.add_tree(child)

    def _import(self, node: Node) -> None:
        for item in import_items(node, self.source):
            self.draft.tokens += item.tokens
            self.mention_import(item)

    def mention_import(self, item: ImportItem) -> None:
        """Importing a name is no use of it, but the name must exist. `=` marks such a mention."""
        wire = Wire(item.source.decode(), item.bound.decode())
        self.imports.setdefault(item.local.decode(), []).append(wire)
        words = item.dotted.split(b".")
        self.draft.mentions.update(b"=" + word for word in words)

        path = [*item.source.split(b"."), *words]
        # The uses of a loader are seen only while it keeps a loader's name.
        hides_loader = item.local not in _LOADERS and not _LOADERS.isdisjoint(path)
        if hides_loader or not _FRAMEWORKS.isdisjoint(path):
            self.draft.mention_any_module()
