"""The names that a program uses without having given them a value, and what it takes from other modules."""

from collections.abc import Iterator

from truegreen.syntax.outline.facts import GLOBAL, OWN, UNKNOWN, Origin
from truegreen.syntax.outline.meaning import Meaning
from truegreen.syntax.outline.scopes import Scopes
from truegreen.syntax.terms.term import THIS, Kind, Term

_DECLARATIONS = (Kind.LET, Kind.VAR)


def free_names(body: Term, scopes: Scopes) -> set[str]:
    """Those that no scope around them declares."""
    return {
        term.text for term in body.walk() if term.kind is Kind.NAME and term not in scopes.variables
    } - {THIS}


def used_too_early(body: Term, scopes: Scopes) -> set[str]:
    """The variables that a function, or the top level, reads before its own declaration of them."""
    found = set()
    for function in (body, *(term for term in body.walk() if term.kind is Kind.FUNCTION)):
        terms = list(_as_evaluated(function))
        waiting = {
            scopes.variables[term]
            for term in terms
            if term.kind in _DECLARATIONS and not _is_hoisted(term)
        }
        for term in terms:
            if term.kind in _DECLARATIONS:
                waiting.discard(scopes.variables[term])
            elif term.kind is Kind.NAME and scopes.variables.get(term) in waiting:
                found.add(term.text)
    return found


def taken_from_modules(body: Term, meaning: Meaning) -> set[Origin]:
    """Each specifier, with the names that lead from its module to something that the program uses."""
    origins = (meaning.only_origin(term) for term in body.walk() if term.kind is Kind.MEMBER)
    return {origin for origin in origins if origin[0] not in (GLOBAL, OWN, UNKNOWN)}


def _as_evaluated(term: Term) -> Iterator[Term]:
    """Each term after its parts, leaving out the functions and classes within."""
    for part in term.parts:
        if part.kind not in (Kind.FUNCTION, Kind.CLASS):
            yield from _as_evaluated(part)
    yield term


def _is_hoisted(declaration: Term) -> bool:
    return any(
        value.kind is Kind.FUNCTION and "hoisted" in value.text for value in declaration.parts
    )
