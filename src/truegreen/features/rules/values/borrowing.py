"""Follows what is changed back through variables, loops and parameters, to the other names that it may have."""

from collections.abc import Iterator

from truegreen.features.rules.values.changes import root_of
from truegreen.features.rules.values.expressions import statements
from truegreen.syntax.outline.scopes import Scopes, Variable
from truegreen.syntax.terms.term import THIS, Kind, Term, dotted, member

_COPYING = (
    "map",
    "filter",
    "slice",
    "concat",
    "flat",
    "flatMap",
    "toSorted",
    "toReversed",
    "copy",
    "split",
)
_HOLDING = (Kind.LIST, Kind.OBJECT, Kind.PAIR, Kind.SPREAD)
# An expression, and whether what is changed may lie within its value.
Lender = tuple[Term, bool]


class Borrowing:
    def __init__(self, body: Term, scopes: Scopes) -> None:
        self._variables = scopes.variables
        # Whatever goes by such a second name is worked out to be the same value.
        declared = (
            it.parts[0] for it in statements(body) if it.kind in (Kind.LET, Kind.VAR) and it.parts
        )
        self._plain = {value for value in declared if value.kind is Kind.NAME or _is_path(value)}
        self._names = {value: name for name, it in scopes.top_level.items() for value in it.values}
        self._top_level = scopes.top_level
        self._given: dict[Term, list[Lender]] = {}
        calls: dict[str, list[Term]] = {}
        for call in (term for term in body.walk() if term.kind is Kind.CALL):
            calls.setdefault(dotted(call.parts[0]).rpartition(".")[2], []).append(call)
            for parameter in (found for argument in call.parts for found in _parameters(argument)):
                self._given[parameter] = [
                    (part, True) for part in (*call.parts[0].parts[:1], *call.parts[1:])
                ]
        for term in (
            term
            for term in body.walk()
            if term.kind in (Kind.LET, Kind.VAR, Kind.PAIR) and term.parts
        ):
            name, value = (
                (term.parts[0].text, term.parts[1])
                if term.kind is Kind.PAIR
                else (term.text, term.parts[0])
            )
            for parameter in _parameters(value):
                given = (
                    argument
                    for call in calls.get(name, ())
                    for argument in _arguments(call, int(parameter.text))
                )
                self._given[parameter] = [(argument, False) for argument in given]

    def lenders(self, target: Term) -> Iterator[Lender]:
        """The expressions on top-level variables, other than `target`, by which its value may be known."""
        for term, is_deep in self._traced(target):
            variable = self._variables.get(root_of(term) or term) if _is_path(term) else None
            if variable and variable.is_top_level and term is not target:
                yield term, is_deep

    def parameters(self, target: Term) -> Iterator[Term]:
        """The parameters through which its value may have come."""
        return (term for term, _ in self._traced(target) if term.kind is Kind.PARAMETER)

    def _traced(self, target: Term) -> Iterator[Lender]:
        pending, seen = [(target, False)], set()
        while pending:
            if (lender := pending.pop()) in seen:
                continue
            seen.add(lender)
            yield lender
            term, is_deep = lender
            if _is_path(term) and (variable := self._variables.get(root_of(term) or term)):
                pending += [(named, is_deep)] if (named := self._without_this(term)) else []
                if not (variable.is_top_level and variable.only_value in self._plain):
                    pending += (
                        (value, is_deep or term.kind is Kind.MEMBER) for value in variable.values
                    )
            else:
                pending += self._sources(term, is_deep)

    def _without_this(self, path: Term) -> Term | None:
        """`this.list` by the name of the object or the class that it is written in. An instance has other fields."""
        if path.kind is Kind.MEMBER and path.parts[0].kind is Kind.MEMBER:
            owner = self._without_this(path.parts[0])
            return owner and Term(Kind.MEMBER, path.line, "", [owner, path.parts[1]])
        this, *key = path.parts or [path]
        value = self._value_of(this)
        owner = (
            self._value_of(value)
            if value and value.text == THIS
            else value
            if this.text == THIS
            else None
        )
        if owner is None or owner not in self._names:
            return None
        self._variables[name := Term(Kind.NAME, path.line)] = self._top_level[self._names[owner]]
        if key and any(
            part.kind is Kind.PAIR and part.parts[0].text == key[0].text for part in owner.parts
        ):
            return member(name, key[0].text)
        return name if not key and owner.kind is Kind.OBJECT else None

    def _value_of(self, name: Term) -> Term | None:
        return self._variables[name].only_value if name in self._variables else None

    def _sources(self, term: Term, is_deep: bool) -> Iterator[Lender]:
        kind, parts = term.kind, term.parts
        if kind is Kind.PARAMETER:
            yield from ((given, is_deep or is_item) for given, is_item in self._given.get(term, ()))
        if kind in (Kind.PARAMETER, Kind.CHOICE, Kind.AWAIT) or (
            kind is Kind.BINARY and term.text != "+"
        ):
            yield from ((part, is_deep) for part in parts[-2:])
        elif kind is Kind.MEMBER or kind is Kind.OTHER:
            yield from ((part, True) for part in parts[:1])
        elif kind is Kind.CALL:
            yield from self._result(term, is_deep)
        elif is_deep and kind in (*_HOLDING, Kind.BINARY):
            yield from ((part, True) for part in parts)

    def _result(self, call: Term, is_deep: bool) -> Iterator[Lender]:
        callee, *given = call.parts
        if callee.kind is Kind.MEMBER and (is_deep or callee.parts[1].text not in _COPYING):
            yield callee.parts[0], True
        yield from ((argument, True) for argument in given if is_deep)
        yield from ((returned, is_deep) for returned in _returned(self._variables.get(callee)))


def _is_path(term: Term) -> bool:
    return term.kind is Kind.NAME or (term.kind is Kind.MEMBER and _is_path(term.parts[0]))


def _parameters(function: Term) -> Iterator[Term]:
    terms = function.parts[0].walk() if function.kind is Kind.FUNCTION else ()
    return (term for term in terms if term.kind is Kind.PARAMETER and term.text)


def _arguments(call: Term, position: int) -> Iterator[Term]:
    """A Python method is also given `self`, and any keyword may be meant."""
    callee, *given = call.parts
    for number, argument in enumerate(given):
        if argument.kind in (Kind.PAIR, Kind.SPREAD) or number in (
            position,
            position - (callee.kind is Kind.MEMBER),
        ):
            yield argument.parts[-1] if argument.kind in (Kind.PAIR, Kind.SPREAD) else argument


def _returned(function: Variable | None) -> Iterator[Term]:
    terms = (term for value in (function.values if function else ()) for term in value.walk())
    return (part for term in terms if term.kind is Kind.RETURN for part in term.parts)
