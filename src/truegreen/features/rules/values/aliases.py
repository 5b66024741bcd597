"""Traces a mutated value back through variables, loops and parameters, to its other names."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.syntax.outline.scopes import Scopes
from truegreen.syntax.terms.term import DECLARATIONS, THIS, Kind, Term, dotted, member, statements

# The methods that return a new list, though its items are still shared.
_COPYING_NAMES = "map filter slice concat flat flatMap toSorted toReversed copy split"
_COPYING = frozenset(_COPYING_NAMES.split())
_CONTAINERS = (Kind.LIST, Kind.OBJECT, Kind.PAIR, Kind.SPREAD, Kind.BINARY)


class Alias(NamedTuple):
    """An expression that may give the mutated value. With `is_deep`, something that holds it."""

    term: Term
    is_deep: bool


class Aliases:
    """Errs towards more aliases: functions are matched to their calls by name alone."""

    def __init__(self, body: Term, scopes: Scopes) -> None:
        self._scopes = scopes
        # A variable that is declared as one of these gets the very same value when the program is
        # evaluated, so there is nothing to trace.
        self._plain_renamings = set(_renamed_values(body))
        self._top_level_names: dict[Term, str] = {}
        for name, variable in scopes.top_level.items():
            self._top_level_names.update(dict.fromkeys(variable.values, name))
        self._passed_to = _possible_arguments(body)

    def top_level(self, target: Term) -> Iterator[Alias]:
        """The other expressions on top-level variables by which a target's value may be known."""
        for alias in self._trace(target):
            variable = None
            if root := _root_of_path(alias.term):
                variable = self._scopes.variables.get(root)
            if variable and variable.is_top_level and alias.term is not target:
                yield alias

    def parameters(self, target: Term) -> list[Term]:
        """The parameters through which a target's value may have come."""
        return [alias.term for alias in self._trace(target) if alias.term.kind is Kind.PARAMETER]

    def _trace(self, target: Term) -> Iterator[Alias]:
        pending = [Alias(target, is_deep=False)]
        seen = set()
        while pending:
            alias = pending.pop()
            if alias in seen:
                continue
            seen.add(alias)
            yield alias
            root = _root_of_path(alias.term)
            if root and root in self._scopes.variables:
                pending.extend(self._sources_of_path(alias, root))
            else:
                pending.extend(self._sources_of_expression(alias))

    def _sources_of_path(self, alias: Alias, root: Term) -> Iterator[Alias]:
        if named := self._without_this(alias.term):
            yield Alias(named, alias.is_deep)
        variable = self._scopes.variables[root]
        if variable.is_top_level and variable.only_value in self._plain_renamings:
            return
        for value in variable.values:
            yield Alias(value, alias.is_deep or alias.term.kind is Kind.MEMBER)

    def _sources_of_expression(self, alias: Alias) -> Iterator[Alias]:
        term, is_deep = alias
        if term.kind is Kind.PARAMETER:
            for argument in self._passed_to.get(term, ()):
                yield Alias(argument.term, is_deep or argument.is_deep)
        if _is_one_of_its_parts(term):
            for part in term.parts[-2:]:
                yield Alias(part, is_deep)
        elif term.kind in (Kind.MEMBER, Kind.OTHER):
            for holder in term.parts[:1]:
                yield Alias(holder, is_deep=True)
        elif term.kind is Kind.CALL:
            yield from self._sources_of_result(term, is_deep)
        elif is_deep and term.kind in _CONTAINERS:
            for part in term.parts:
                yield Alias(part, is_deep=True)

    def _sources_of_result(self, call: Term, is_deep: bool) -> Iterator[Alias]:
        callee, *arguments = call.parts
        if callee.kind is Kind.MEMBER:
            receiver, method = callee.parts
            if is_deep or method.text not in _COPYING:
                yield Alias(receiver, is_deep=True)
        if is_deep:
            for argument in arguments:
                yield Alias(argument, is_deep=True)
        if function := self._scopes.variables.get(callee):
            for returned in _returned_by(function.values):
                yield Alias(returned, is_deep)

    def _without_this(self, path: Term) -> Term | None:
        """`this.list` by the name of the top-level object or class that it is written in."""
        if path.kind is Kind.NAME:
            owner = self._owner_of_this(path)
            if owner is None or owner.kind is not Kind.OBJECT:
                return None  # In a class it is an instance.
            return self._name_for(owner, path.line)

        holder, key = path.parts
        if holder.kind is Kind.MEMBER:
            if named := self._without_this(holder):
                return Term(Kind.MEMBER, path.line, "", [named, key])
            return None
        owner = self._owner_of_this(holder)
        if owner is None or not _has_field(owner, key.text):
            return None  # An instance has other fields than its class.
        return member(self._name_for(owner, path.line), key.text)

    def _owner_of_this(self, name: Term) -> Term | None:
        """The top-level object or class that `this`, or a name such as `self`, stands for."""
        owner = self._scopes.only_value(name)
        if owner and owner.text == THIS:
            owner = self._scopes.only_value(owner)
        elif name.text != THIS:
            return None
        if owner in self._top_level_names:
            return owner
        return None

    def _name_for(self, owner: Term, line: int) -> Term:
        """A new term for the top-level variable that holds this object or class."""
        name = Term(Kind.NAME, line)
        self._scopes.variables[name] = self._scopes.top_level[self._top_level_names[owner]]
        return name


def _root_of_path(term: Term) -> Term | None:
    """The name that `a.b.c` starts with, if no call lies between."""
    while term.kind is Kind.MEMBER:
        term = term.parts[0]
    if term.kind is Kind.NAME:
        return term
    return None


def _is_one_of_its_parts(term: Term) -> bool:
    if term.kind is Kind.BINARY:
        return term.text != "+"
    return term.kind in (Kind.PARAMETER, Kind.CHOICE, Kind.AWAIT)


def _has_field(owner: Term, key: str) -> bool:
    return any(part.kind is Kind.PAIR and part.parts[0].text == key for part in owner.parts)


def _renamed_values(body: Term) -> Iterator[Term]:
    """`a.b` for each `const c = a.b` at the top level."""
    for statement in statements(body):
        if statement.kind in DECLARATIONS and statement.parts and _root_of_path(statement.parts[0]):
            yield statement.parts[0]


def _returned_by(functions: list[Term]) -> Iterator[Term]:
    for function in functions:
        for statement in function.find_all(Kind.RETURN):
            yield from statement.parts


def _possible_arguments(body: Term) -> dict[Term, list[Alias]]:
    """What each parameter may be given."""
    passed_to: dict[Term, list[Alias]] = {}
    calls_by_name: dict[str, list[Term]] = {}
    for call in body.find_all(Kind.CALL):
        callee, *arguments = call.parts
        calls_by_name.setdefault(dotted(callee).rpartition(".")[2], []).append(call)
        # A callback may be given anything that the receiver or another argument holds.
        holders = [Alias(term, is_deep=True) for term in callee.parts[:1] + arguments]
        for callback in call.parts:
            passed_to.update(dict.fromkeys(_parameters(callback), holders))

    for name, value in _named_values(body):
        for parameter in _parameters(value):
            passed_to[parameter] = []
            for call in calls_by_name.get(name, ()):
                passed_to[parameter].extend(_arguments_at(call, int(parameter.text)))
    return passed_to


def _named_values(body: Term) -> Iterator[tuple[str, Term]]:
    for term in body.find_all(Kind.PAIR, *DECLARATIONS):
        if term.kind is Kind.PAIR:
            yield term.parts[0].text, term.parts[1]
        elif term.parts:
            yield term.text, term.parts[0]


def _parameters(function: Term) -> list[Term]:
    if function.kind is not Kind.FUNCTION:
        return []
    return [term for term in function.parts[0].find_all(Kind.PARAMETER) if term.text]


def _arguments_at(call: Term, position: int) -> Iterator[Alias]:
    """A Python method is also given `self`, and any keyword or spread may be meant."""
    callee, *arguments = call.parts
    positions = {position}
    if callee.kind is Kind.MEMBER:
        positions.add(position - 1)
    for number, argument in enumerate(arguments):
        if argument.kind in (Kind.PAIR, Kind.SPREAD):
            yield Alias(argument.parts[-1], is_deep=False)
        elif number in positions:
            yield Alias(argument, is_deep=False)
