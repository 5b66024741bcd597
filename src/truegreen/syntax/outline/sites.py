"""Writes the sites of references, names, strings and imports into an outline."""

import re

from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import (
    COMPUTED,
    UNKNOWN,
    Context,
    Origin,
    Outline,
    Reference,
    Site,
    Use,
    Wait,
)
from truegreen.syntax.outline.resolver import Origins, Resolver
from truegreen.syntax.terms.term import Kind, Term

# The functions whose first argument is a message or a title.
_TAKES_A_MESSAGE = re.compile(
    r"(?i)log|print|debug|info|warn(?:ing)?|describe|it|test|\w*(?:error|exception)"
)


class SiteRecorder:
    """Stores each distinct context once, and groups the sites by what they use."""

    def __init__(self, resolver: Resolver, outline: Outline) -> None:
        self._resolver = resolver
        self._constants = resolver.constants
        self._outline = outline
        self._indexes: dict[Context, int] = {}
        self._references: dict[Origins, Reference] = {}
        # Most sites share the context of the one before, and hashing a context is slow.
        self._last_context: Context | None = None
        self._last_index = 0

    def index_of(self, context: Context) -> int:
        """Where the context is in the outline's list, to which it is added if it is new."""
        if context is not self._last_context:
            contexts = self._outline.contexts
            self._last_context = context
            self._last_index = self._indexes.setdefault(context, len(contexts))
            if self._last_index == len(contexts):
                contexts.append(context)
        return self._last_index

    def add_reference(self, term: Term, context: Context, use: Use, wait: Wait = Wait.NONE) -> None:
        """Record that what a term refers to is called or passed on."""
        if use is Use.INSPECTED:
            return
        origins = self._resolver.origins(term)
        if all(_tells_nothing(origin, use) for origin in origins):
            return
        if origins not in self._references:
            self._references[origins] = Reference(origins, [])
            self._outline.references.append(self._references[origins])
        line = term.line
        if term.kind is Kind.MEMBER:
            line = term.parts[1].line
        self._references[origins].sites.append(Site(line, self.index_of(context), use, wait))

    def add_name(self, name: str, line: int, context: Context) -> None:
        """Record a free name or a property."""
        if name != COMPUTED:
            self._add(self._outline.names, name, line, context)

    def add_key(self, key: Term, context: Context) -> None:
        """Record the name that a member's key spells, unless it is computed."""
        self.add_name(self._constants.key(key), key.line, context)

    def add_looked_up_key(self, call: Term, context: Context) -> None:
        """`getenv("KEY")` and `required("KEY")` name their key. A message or a title does not."""
        callee, argument = call.parts[:2]
        value = argument
        if argument.kind is Kind.PAIR:
            value = argument.parts[1]
        key = self._constants.key(value)
        if key == COMPUTED or " " in key:
            return
        callees = self._resolver.origins(callee)
        if not all(_TAKES_A_MESSAGE.fullmatch(origin[-1]) for origin in callees):
            self.add_name(key, argument.line, context)

    def add_string(self, term: Term, context: Context) -> None:
        """Record what a term folds to, and its pieces if some of them are imported."""
        text = self._constants.text(term)
        if text.strip(GAP):
            self._add(self._outline.strings, text, term.line, context)
        if GAP not in text:
            return
        pieces = self._resolver.pieces(term)
        has_imported = any(isinstance(piece, tuple) for piece in pieces)
        if has_imported and len(pieces) > 1:
            site = Site(term.line, self.index_of(context))
            self._outline.joined_strings.append((pieces, site))

    def add_import(self, specifier: str, line: int, context: Context) -> None:
        """Record where a module is loaded."""
        self._add(self._outline.imports, specifier, line, context)

    def _add(self, table: dict[str, list[Site]], key: str, line: int, context: Context) -> None:
        sites = table.setdefault(key, [])
        site = Site(line, self.index_of(context))
        if not sites or sites[-1] != site:
            sites.append(site)


def _tells_nothing(origin: Origin, use: Use) -> bool:
    """A member of something unknown matters only where it may be called."""
    return origin[0] == UNKNOWN and (len(origin) == 1 or use is Use.STORED)
