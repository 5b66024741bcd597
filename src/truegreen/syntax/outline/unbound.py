"""The names that a program uses without giving them a value, and what it takes from modules."""

from collections.abc import Iterator

from truegreen.syntax.outline.facts import Origin, is_imported
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.outline.scopes import Scopes
from truegreen.syntax.terms.term import DECLARATIONS, HOISTED, THIS, Kind, Term


def free_names(body: Term, scopes: Scopes) -> set[str]:
    """The names that no scope around them declares."""
    names = {name.text for name in body.find_all(Kind.NAME) if name not in scopes.variables}
    return names - {THIS}


def used_too_early(body: Term, scopes: Scopes) -> set[str]:
    """The variables that a function, or the top level, reads before its own declaration of them."""
    names: set[str] = set()
    for function in (body, *body.find_all(Kind.FUNCTION)):
        names.update(_used_too_early_in(function, scopes))
    return names


def taken_from_modules(body: Term, resolver: Resolver) -> set[Origin]:
    """Each specifier, with the names that lead from its module to something that is used."""
    origins = map(resolver.only_origin, body.find_all(Kind.MEMBER))
    return set(filter(is_imported, origins))


def _used_too_early_in(function: Term, scopes: Scopes) -> Iterator[str]:
    terms = list(_in_evaluation_order(function))
    undeclared = {scopes.variables[term] for term in terms if _is_unhoisted_declaration(term)}
    for term in terms:
        if term.kind in DECLARATIONS:
            undeclared.discard(scopes.variables[term])
        elif term.kind is Kind.NAME and scopes.variables.get(term) in undeclared:
            yield term.text


def _in_evaluation_order(term: Term) -> Iterator[Term]:
    """Each term after its parts, leaving out the functions and classes within."""
    for part in term.parts:
        if part.kind not in (Kind.FUNCTION, Kind.CLASS):
            yield from _in_evaluation_order(part)
    yield term


def _is_unhoisted_declaration(term: Term) -> bool:
    if term.kind not in DECLARATIONS:
        return False
    return not any(value.kind is Kind.FUNCTION and HOISTED in value.text for value in term.parts)
