"""Cuts a Python function into its signature, its description and its body.

The *description* is what Python keeps for whoever asks the function for it: the docstring, the
annotations and the values of literal defaults. The probe hears each such question. All else that
can be seen of a function without calling it goes into the part around it.
"""

import re

from msgspec import structs
from tree_sitter import Node

from truegreen.syntax.fingerprint import Body
from truegreen.syntax.fingerprinter import MARK, Draft, digest_of
from truegreen.syntax.functions import Function
from truegreen.syntax.python.nodes import is_literal, is_prose, may_be_docstring
from truegreen.syntax.python.tokens import PythonTokens
from truegreen.syntax.python.top_names import TopNames
from truegreen.syntax.script import ancestry, operands, parent_by, words_in

# Without being run, these make a function a generator, or change where its names and its class
# are bound.
_SEEN_FROM_OUTSIDE = frozenset((b"yield", b"global", b"nonlocal", b"super", b"__class__"))
# A function that lies in nothing else is defined whenever its module loads.
_ALWAYS_RUN = ("module", "class_definition", "block", "decorated_definition")
_WITH_DETAILS = ("typed_parameter", "default_parameter", "typed_default_parameter")
# `inspect` takes these for a part of the function before them.
_LAST_COMMENTS = re.compile(rb".*(?:\s*\n[ \t]+#.*)*")


class PythonFunctions(PythonTokens):
    """Adds the handler for functions."""

    def __init__(self, source: bytes, functions: list[Function], names: TopNames) -> None:
        super().__init__(source, functions)
        self.handlers["function_definition"] = self._function
        self.names = names
        # The tokens of the plain annotations that the top level evaluates.
        self.evaluated: list[bytes] = []
        # By the id of the function's node.
        self._descriptions = {function.node.id: Draft("") for function in functions}
        # The bodies that are done, each after those that it holds.
        self._finished: list[Draft] = []

    def all_drafts(self) -> list[Draft]:
        """Every part of the module."""
        return [*super().all_drafts(), *self._descriptions.values()]

    def finished_bodies(self) -> list[Body]:
        """The parts of the functions, as they are stored."""
        bodies = []
        for function, body in zip(self._functions, super().finished_bodies(), strict=True):
            description = self._descriptions[function.node.id].finish()
            text = digest_of([self._text_as_quoted(function.node)])
            bodies.append(structs.replace(body, description=description, text=text))
        return bodies

    def mention_evaluated(self, annotation: Node) -> None:
        """Have the top level mention the names in a plain annotation, which it evaluates."""
        if self.names.has_lazy_annotations:
            return
        draft = Draft("")
        self.visit_in(draft, annotation)
        self.evaluated += draft.tokens
        self.top.mentions.update(b":" + name for name in _variables(draft))

    def _function(self, node: Node) -> None:
        description = self._descriptions[node.id]
        self._signature(node, description)
        # A call uses the defaults, and an import hook may have made checks of the annotations.
        tokens_of_call = list(description.tokens)
        mentions_of_call = set(description.mentions)

        statements = operands(node.child_by_field_name("body"))
        if statements and is_prose(statements[0], self.text(statements[0])):
            self.visit_in(description, statements.pop(0))
        elif statements and may_be_docstring(statements[0]):
            self.visit(statements.pop(0))

        first_nested = len(self._finished)
        body = self.add_body(node, statements)
        self.draft.tokens += sorted(_SEEN_FROM_OUTSIDE.intersection(body.tokens))
        self._add_captures(node, body, self._finished[first_nested:])
        self._finished.append(body)
        body.tokens += (MARK + b"described", *tokens_of_call)
        body.mentions |= mentions_of_call

    def _signature(self, function: Node, description: Draft) -> None:
        name = self.field(function, "name")
        # To define a name is no call of the loader that is spelled so.
        self.draft.mentions.add(name)
        self.draft.tokens += (MARK + b"def", self.text(function.children[0]), name)
        if type_parameters := function.child_by_field_name("type_parameters"):
            self.visit(type_parameters)
        for parameter in operands(function.child_by_field_name("parameters")):
            description.tokens.append(MARK + b"parameter")
            if parameter.type in _WITH_DETAILS:
                self.visit(operands(parameter)[0])
                self._annotation(function, parameter.child_by_field_name("type"), description)
                self._default(parameter.child_by_field_name("value"), description)
            else:
                self.visit(parameter)
        self.draft.tokens.append(MARK + b"returns")
        description.tokens.append(MARK + b"returns")
        self._annotation(function, function.child_by_field_name("return_type"), description)
        self.draft.tokens.append(MARK)

    def _annotation(self, function: Node, annotation: Node | None, description: Draft) -> None:
        """One that is evaluated may fail, which a witness shows only if every load evaluates it."""
        if annotation is None:
            return
        is_harmless = self.names.has_lazy_annotations or (
            all(outer.type in _ALWAYS_RUN for outer in ancestry(function)[1:])
            and self.names.is_plain_annotation(annotation)
        )
        if is_harmless:
            self.visit_in(description, annotation)
            self.mention_evaluated(annotation)
        else:
            self.draft.tokens.append(MARK + b":")
            self.visit(annotation)

    def _default(self, value: Node | None, description: Draft) -> None:
        """That there is one decides which calls fail before the function starts."""
        if value is None:
            return
        self.draft.tokens.append(MARK + b"=")
        if is_literal(value):
            self.draft.tokens.append(MARK + b"literal")
            description.tokens.append(MARK + b"=")
            self.visit_in(description, value)
        else:
            self.visit(value)

    def _add_captures(self, function: Node, body: Draft, nested: list[Draft]) -> None:
        """A closure keeps alive and shows the variables that it names, whether or not it runs."""
        if not nested:
            return
        variables = words_in(self.field(function, "parameters")) | _variables(body)
        for closure in nested:
            body.tokens.append(MARK)
            body.tokens += sorted(variables & _variables(closure))

    def _text_as_quoted(self, function: Node) -> bytes:
        """The whole lines that `inspect.getsource` gives."""
        first = parent_by(function, "definition", "decorated_definition") or function
        start = self.source.rfind(b"\n", 0, first.start_byte) + 1
        end = function.end_byte
        if rest := _LAST_COMMENTS.match(self.source, end):
            end = rest.end()
        return self.source[start : end + 1]


def _variables(draft: Draft) -> set[bytes]:
    """The names that the code itself uses: not those in strings or imports, nor the wildcards."""
    return {name for name in draft.first_names() if name[:1] not in b"'=:*"}
