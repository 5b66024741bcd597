"""The state and the dispatch of the walk that makes an outline."""

from collections.abc import Callable

from msgspec.structs import replace

from truegreen.syntax.outline.conditions import Conditions
from truegreen.syntax.outline.endings import Endings
from truegreen.syntax.outline.facts import (
    UNKNOWN,
    Context,
    End,
    Ending,
    Function,
    Origin,
    Outline,
    Site,
    Use,
    Wait,
)
from truegreen.syntax.outline.promises import HeldPromises
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.outline.sites import SiteRecorder
from truegreen.syntax.terms.term import (
    CASE,
    ITEM,
    YIELD,
    Kind,
    Term,
)

# A handler that lets a failure go no further.
SWALLOWS = Ending(End.GOES_ON)


class Visitor:
    """Visits each term by the method that a subclass lists for its kind.

    Such a method takes the term, its context, how its value is used, and whether it is awaited.
    """

    def __init__(self, resolver: Resolver, outline: Outline) -> None:
        self._resolver = resolver
        self._variables = resolver.scopes.variables
        self._outline = outline
        self._conditions = Conditions(resolver)
        self._endings = Endings(resolver)
        self._sites = SiteRecorder(resolver, outline)
        self._held = HeldPromises(resolver.scopes)
        # The functions around the term that is being visited, and the decorators of those to come.
        self._enclosing: list[Function] = []
        self._decorators: dict[Term, tuple[Origin, ...]] = {}
        self._visitors: dict[Kind, Callable[[Term, Context, Use, Wait], None]] = dict.fromkeys(
            Kind, self._other
        )

    def visit_body(self, body: Term, at: Context) -> None:
        """A call whose result a variable holds is visited last, once its handlers are known."""
        held_outside = self._held.count
        self._visit(body, at)
        for call in self._held.release_since(held_outside):
            self._visit(call.term, call.context, wait=call.wait)

    def _visit(
        self, term: Term, at: Context, use: Use = Use.INSPECTED, wait: Wait = Wait.NONE
    ) -> None:
        self._visitors[term.kind](term, at, use, wait)

    def _inspect_parts(self, term: Term, at: Context) -> None:
        for part in term.parts:
            self._visit(part, at)

    def _other(self, term: Term, at: Context, _use: Use, _wait: Wait) -> None:
        if term.text == CASE:
            at = self._conditions.optional(at)
        elif term.text == ITEM:
            # A loop runs a generator, as a call that is given one may.
            at = wrapped(at, (UNKNOWN, ITEM))
        elif term.text == YIELD and self._enclosing:
            self._enclosing[-1].is_generator = True
            self._note_argument_use(term, at, Use.CALLED, Wait.NONE)
        for part in term.parts:
            self._visit(part, at, Use.STORED)

    def _note_waiting(self, promise: Term, at: Context) -> None:
        """Note that a failure of what this name holds is raised here."""
        self._held.note_handlers(promise, at)
        if self._is_parameter(promise):
            self._note_argument_use(promise, at, Use.INSPECTED, Wait.AWAITED)

    def _note_argument_use(self, term: Term, at: Context, use: Use, wait: Wait) -> None:
        site = Site(term.line, self._sites.index_of(at), use, wait)
        for function in self._enclosing:
            function.argument_uses.append(site)

    def _is_parameter(self, term: Term) -> bool:
        variable = self._variables.get(term)
        if variable is None:
            return False
        return any(value.kind is Kind.PARAMETER for value in variable.values)


def wrapped(at: Context, wrapper: Origin) -> Context:
    """The context within one more call or `with` block."""
    return replace(at, wrappers=(wrapper, *at.wrappers))


def handled(at: Context, *endings: Ending) -> Context:
    """The context within one more `try`, whose handlers end in these ways."""
    if not endings:
        return at
    return replace(at, handlers=(endings, *at.handlers))
