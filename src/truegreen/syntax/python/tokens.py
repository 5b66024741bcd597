"""What counts in the text of Python, and which names it refers to."""

import re

from tree_sitter import Node

from truegreen.syntax.fingerprint import Wire
from truegreen.syntax.fingerprinter import MARK, Draft, Fingerprinter
from truegreen.syntax.functions import Function
from truegreen.syntax.script import operands, words_in

# They show a module's names to the code in it.
_SHOW_OWN_NAMES = frozenset((b"globals", b"locals", b"vars", b"dir", b"__annotations__"))
# They lead to any module's names, here or in a child that runs a string.
_LOADERS = frozenset(
    b"""
    eval exec __import__ import_module reload modules getmodule __globals__ f_globals f_locals
    get_objects get_referrers subprocess system popen runpy pkgutil pydoc doctest pickle shelve
    pytester testdir from_object
    """.split()
)
# They import a project's modules, and look up names in them by convention.
_FRAMEWORKS = frozenset(
    b"django celery scrapy airflow alembic pyramid venusian sphinx gunicorn dynaconf".split()
)
# Without being run, these make a function a generator, or change where its names and its class
# are bound.
_SEEN_FROM_OUTSIDE = frozenset((b"yield", b"global", b"nonlocal", b"super", b"__class__"))
_PRAGMA = re.compile(rb"^#!|coding[:=]")
# A dotted name whose last part is computed.
_OPEN_ENDED_NAME = re.compile(rb"""\w[.:]["'{%]""")
_WORD = re.compile(rb"[^\W\d]\w*")
_DOCSTRING_KINDS = ("string", "concatenated_string", "parenthesized_expression")


class PythonTokens(Fingerprinter):
    """The handlers for Python's kinds of node.

    All that can be seen of a function without calling it goes into the part around its body.
    """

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
        # The bodies that are done, each after those that it holds.
        self._finished: list[Draft] = []

    def _comment(self, node: Node) -> None:
        row = node.start_point[0]
        if row < 2 and _PRAGMA.search(self.text(node)):
            self.top.tokens.append(b"%d %s" % (row, self.text(node)))

    def _function(self, node: Node) -> None:
        block = node.child_by_field_name("body")
        signature = [child for child in node.children if child != block]
        self.add_tree(node, signature)
        statements = operands(block)
        if statements and may_be_docstring(statements[0]):
            self.visit(statements.pop(0))

        first_nested = len(self._finished)
        body = self.add_body(node, statements)
        self.draft.tokens += sorted(_SEEN_FROM_OUTSIDE.intersection(body.tokens))
        self._add_captures(node, body, self._finished[first_nested:])
        self._finished.append(body)

    def _add_captures(self, function: Node, body: Draft, nested: list[Draft]) -> None:
        """A closure keeps alive and shows the variables that it names, whether or not it runs."""
        if not nested:
            return
        variables = words_in(self.field(function, "parameters")) | _variables(body)
        for closure in nested:
            body.tokens.append(MARK)
            body.tokens += sorted(variables & _variables(closure))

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
        module = node.child_by_field_name("module_name")
        specifier = self._without_spaces(module)
        self.draft.tokens += (MARK + b"import", specifier)
        for item in operands(node):
            if item != module:
                self._imported_item(specifier, item)

    def _imported_item(self, specifier: bytes, item: Node) -> None:
        """Importing a name is no use of it, but the name must exist. `=` marks such a mention."""
        draft = self.draft
        dotted = self._without_spaces(item.child_by_field_name("name") or item)
        alias = self.field(item, "alias")
        draft.tokens += (dotted, alias)

        words = dotted.split(b".")
        local = alias or words[0]
        bound = words[0]  # `import a.b` binds `a`.
        if item.type == "aliased_import":
            bound = dotted
        wire = Wire(specifier.decode(), bound.decode())
        self.imports.setdefault(local.decode(), []).append(wire)
        draft.mentions.update(b"=" + word for word in words)

        path = [*specifier.split(b"."), *words]
        # The uses of a loader are seen only while it keeps a loader's name.
        hides_loader = local not in _LOADERS and not _LOADERS.isdisjoint(path)
        if hides_loader or not _FRAMEWORKS.isdisjoint(path):
            draft.mention_any_module()

    def _without_spaces(self, node: Node | None) -> bytes:
        return b"".join(self.text(node).split())


def _variables(draft: Draft) -> set[bytes]:
    """The names that the code itself uses: not those in strings or imports, nor the wildcards."""
    return {name for name in draft.first_names() if name[:1] not in b"'=*"}


def may_be_docstring(statement: Node) -> bool:
    """Whether the statement would be a docstring if it came first."""
    if statement.type != "expression_statement":
        return statement.type in _DOCSTRING_KINDS
    values = operands(statement)
    return bool(values) and values[0].type in _DOCSTRING_KINDS
