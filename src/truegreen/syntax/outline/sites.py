"""Collects the sites of an outline."""

import re

from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import (
    COMPUTED,
    UNKNOWN,
    Context,
    Outline,
    Reference,
    Site,
    Use,
    Wait,
)
from truegreen.syntax.outline.meaning import Meaning, Origins
from truegreen.syntax.terms.term import Kind, Term

_FOR_PEOPLE = re.compile(
    r"(?i)log|print|debug|info|warn(?:ing)?|describe|it|test|\w*(?:error|exception)"
)


class Sites:
    def __init__(self, meaning: Meaning, outline: Outline) -> None:
        self._meaning = meaning
        self._outline = outline
        self._contexts: dict[Context, int] = {}
        self._references: dict[Origins, Reference] = {}
        self._last: tuple[Context | None, int] = (None, 0)

    def number(self, context: Context) -> int:
        if context is not self._last[0]:
            number = self._contexts.setdefault(context, len(self._contexts))
            if number == len(self._outline.contexts):
                self._outline.contexts.append(context)
            self._last = (context, number)
        return self._last[1]

    def refer(self, term: Term, context: Context, use: Use, wait: Wait = Wait.NONE) -> None:
        if use is Use.INSPECTED:
            return
        origins = self._meaning.origins(term)
        if all(
            origin[0] == UNKNOWN and (len(origin) == 1 or use is Use.STORED) for origin in origins
        ):
            return
        if origins not in self._references:
            self._references[origins] = Reference(origins, [])
            self._outline.references.append(self._references[origins])
        line = term.parts[1].line if term.kind is Kind.MEMBER else term.line
        self._references[origins].sites.append(Site(line, self.number(context), use, wait))

    def name(self, name: str, line: int, context: Context) -> None:
        if name != COMPUTED:
            self._add(self._outline.names, name, line, context)

    def looked_up(self, call: Term, context: Context) -> None:
        """`getenv("KEY")` and `required("KEY")` name their key. A message or a title does not."""
        first = call.parts[1]
        if (
            key := self._meaning.key(first.parts[1] if first.kind is Kind.PAIR else first)
        ) != COMPUTED:
            callees = self._meaning.origins(call.parts[0])
            if " " not in key and not all(_FOR_PEOPLE.fullmatch(callee[-1]) for callee in callees):
                self.name(key, first.line, context)

    def string(self, term: Term, context: Context) -> None:
        if (text := self._meaning.text(term)).strip(GAP):
            self._add(self._outline.strings, text, term.line, context)
        pieces = self._meaning.pieces(term) if GAP in text else ()
        if pieces[1:] and not all(isinstance(piece, str) for piece in pieces):
            self._outline.joined.append((pieces, Site(term.line, self.number(context))))

    def imported(self, specifier: str, line: int, context: Context) -> None:
        self._add(self._outline.imports, specifier, line, context)

    def _add(self, table: dict[str, list[Site]], key: str, line: int, context: Context) -> None:
        sites, site = table.setdefault(key, []), Site(line, self.number(context))
        if not sites or sites[-1] != site:
            sites.append(site)
