"""Finds the variables, in any scope, that stand for a module or for a part of one."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from truegreen.features.rules.values.expressions import Expressions, Slot
from truegreen.syntax.terms.term import DECLARATIONS, Kind, Term, is_call_of


class Imported(NamedTuple):
    """The module that a variable comes from, and the expression that gives its value."""

    specifier: str
    value: Term

    def is_from(self, specifiers: Collection[str]) -> bool:
        """Whether it gives access to one of these. Python's `import a.b` binds only `a`."""
        return any(f"{specifier}.".startswith(f"{self.specifier}.") for specifier in specifiers)


def imported_variables(body: Term, expressions: Expressions) -> dict[Slot, Imported]:
    """Each such variable, with the first imported value that it is given."""
    variables: dict[Slot, Imported] = {}
    for name, value in _bindings(body):
        start = value
        while start.kind in (Kind.MEMBER, Kind.AWAIT):
            start = start.parts[0]
        if start.kind is Kind.MODULE:
            specifier = start.text
        elif is_call_of(start, "require", "import"):
            specifier = start.parts[-1].text
        elif start.kind is Kind.NAME and expressions.slot(start) in variables:
            specifier = variables[expressions.slot(start)].specifier
        else:
            continue
        variables.setdefault(expressions.slot(name), Imported(specifier, value))
    return variables


def _bindings(body: Term) -> Iterator[tuple[Term, Term]]:
    """Each name that is given a value, with that value, in the order of the source."""
    for term in body.walk():
        if term.kind in DECLARATIONS and term.parts:
            yield term, term.parts[0]
        elif term.kind is Kind.ASSIGN and term.parts[0].kind is Kind.NAME:
            yield term.parts[0], term.parts[1]
