"""Finds the variables, in any scope, that stand for a module or for a part of one."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from truegreen.features.rules.values.expressions import Expressions
from truegreen.syntax.outline.scopes import Variable
from truegreen.syntax.terms.term import Kind, Term, dotted


class Imported(NamedTuple):
    specifier: str
    value: Term

    def is_from(self, specifiers: Collection[str]) -> bool:
        """Python's `import a.b` gives a variable for `a`."""
        return any(f"{specifier}.".startswith(f"{self.specifier}.") for specifier in specifiers)


def imported_variables(body: Term, expressions: Expressions) -> dict[Variable | str, Imported]:
    found: dict[Variable | str, Imported] = {}
    for name, value in _bindings(body):
        start = value
        while start.kind in (Kind.MEMBER, Kind.AWAIT):
            start = start.parts[0]
        if start.kind is Kind.MODULE:
            specifier = start.text
        elif start.kind is Kind.CALL and dotted(start.parts[0]) in ("require", "import"):
            specifier = start.parts[-1].text
        elif start.kind is Kind.NAME and expressions.slot(start) in found:
            specifier = found[expressions.slot(start)].specifier
        else:
            continue
        found.setdefault(expressions.slot(name), Imported(specifier, value))
    return found


def _bindings(term: Term) -> Iterator[tuple[Term, Term]]:
    """Each name that is given a value, with that value, in the order of the text."""
    if term.kind in (Kind.LET, Kind.VAR) and term.parts:
        yield term, term.parts[0]
    elif term.kind is Kind.ASSIGN and term.parts[0].kind is Kind.NAME:
        yield term.parts[0], term.parts[1]
    for part in term.parts:
        yield from _bindings(part)
