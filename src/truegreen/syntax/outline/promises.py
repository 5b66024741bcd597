"""Calls whose promise a variable holds. What handles their failure is written after them."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from truegreen.syntax.outline.facts import Context, Ending, Wait
from truegreen.syntax.outline.scopes import Scopes, Variable
from truegreen.syntax.terms.term import Term


class HeldCall(NamedTuple):
    """A call whose result goes into a variable."""

    variable: Variable
    term: Term
    context: Context
    wait: Wait


class HeldPromises:
    """Keeps such calls back until their function has been read, and then adds their handlers."""

    def __init__(self, scopes: Scopes) -> None:
        self._variables = scopes.variables
        self._calls: list[HeldCall] = []
        self._handlers: dict[Variable, list[tuple[Ending, ...]]] = {}

    @property
    def count(self) -> int:
        """How many calls are being kept back."""
        return len(self._calls)

    def hold(self, call: HeldCall) -> None:
        """Keep a call back."""
        self._calls.append(call)

    def note_handlers(self, name: Term, context: Context) -> None:
        """Note that the variable of this name is waited for in this context."""
        if variable := self._variables.get(name):
            self._handlers.setdefault(variable, []).extend(context.handlers)

    def release_since(self, count: int) -> Iterator[HeldCall]:
        """The calls after the first `count`. The last comes first, since it may handle others."""
        while len(self._calls) > count:
            call = self._calls.pop()
            if handlers := self._handlers.get(call.variable):
                context = replace(call.context, handlers=(*handlers, *call.context.handlers))
                call = call._replace(context=context)
            yield call
