"""Folds terms to the strings that they build."""

import re
import sys

from truegreen.syntax.facts import GAP
from truegreen.syntax.folding import Step, TextFolder
from truegreen.syntax.outline.facts import COMPUTED
from truegreen.syntax.outline.scopes import Scopes
from truegreen.syntax.terms.term import Kind, Term, is_operator

_PLACEHOLDER = re.compile(r"\{\d*\}|%s")
_LONGEST_TEXT = 4096
_MOST_ALIASES = 12


class Constants(TextFolder[Term]):
    """The constants of one program, and the strings that are built from them."""

    def __init__(self, scopes: Scopes) -> None:
        # A rule may look for any piece of a string, so depth must not hide one. What is too deep
        # raises RecursionError instead.
        super().__init__(longest=_LONGEST_TEXT, deepest=sys.maxsize)
        self._scopes = scopes

    def text(self, term: Term) -> str:
        """The string that a term folds to, with `GAP` for each part that is not certain."""
        if term.kind is Kind.STRING or term.kind is Kind.LITERAL:
            return term.text
        return self.fold(term)

    def key(self, term: Term) -> str:
        """The name of the member that a term selects, or `COMPUTED`."""
        name = term.text
        if term.kind is not Kind.KEY:
            name = self.text(term)
        if GAP in name:
            return COMPUTED
        return name

    def resolve(self, term: Term) -> Term:
        """What a constant stands for, or a member of a constant object. Else the term itself."""
        for _ in range(_MOST_ALIASES):
            value = None
            if term.kind is Kind.NAME:
                value = self._scopes.only_value(term)
            elif term.kind is Kind.MEMBER:
                value = self._field_value(term)
            if value is None:
                break
            term = value
        return term

    def step_of(self, expression: Term) -> Step[Term] | None:
        """Literals, `+`, templates, `%`, and the methods `concat`, `format` and `join`."""
        parts = expression.parts
        if expression.kind is Kind.STRING or expression.kind is Kind.LITERAL:
            return Step((), lambda _: expression.text)
        if is_concatenation(expression):
            return Step(parts)
        if is_operator(expression, "%"):
            pattern, values = parts
            if values.kind is Kind.LIST:
                return Step([pattern, *values.parts], _fill_in)
            return Step(parts, _fill_in)
        if expression.kind is Kind.CALL and parts[0].kind is Kind.MEMBER:
            return self._method_step(parts[0], parts[1:])
        return None

    def value_of(self, expression: Term) -> Term | None:
        """As `resolve`, but None for a term that names no constant."""
        value = self.resolve(expression)
        if value is expression:
            return None
        return value

    def _method_step(self, callee: Term, arguments: list[Term]) -> Step[Term] | None:
        owner, method = callee.parts
        if method.text == "concat":
            return Step([owner, *arguments])
        if method.text == "format":
            return Step([owner, *arguments], _fill_in)
        if method.text == "join" and arguments:
            # JavaScript has `items.join(separator)`, and Python `separator.join(items)`.
            return self._join_step(owner, arguments[0]) or self._join_step(arguments[0], owner)
        return None

    def _join_step(self, items: Term, separator: Term) -> Step[Term] | None:
        items = self.resolve(items)
        if items.kind is not Kind.LIST:
            return None
        return Step([separator, *items.parts], _join)

    def _field_value(self, member: Term) -> Term | None:
        if self._folded.get(member, GAP) != GAP:
            return None  # Its text is known already.
        name, key = member.parts
        owner = self._scopes.only_value(name)
        if owner is None or owner.kind not in (Kind.OBJECT, Kind.CLASS):
            return None
        for pair in reversed(owner.parts):
            is_match = pair.kind is Kind.PAIR and pair.parts[0].text == key.text
            if is_match and pair.parts[1].kind is not Kind.MEMBER:
                return pair.parts[1]
        return None


def is_concatenation(term: Term) -> bool:
    """Whether the term's text is that of its parts, one after another."""
    return term.kind is Kind.TEMPLATE or is_operator(term, "+")


def _fill_in(texts: list[str]) -> str:
    values = iter(texts[1:])
    return _PLACEHOLDER.sub(lambda _: next(values, GAP), texts[0])


def _join(texts: list[str]) -> str:
    separator, *items = texts
    return separator.join(items)
