"""Works out the value of a term, as far as that takes nothing but the text."""

import json
import operator
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from truegreen.features.rules.values import library
from truegreen.features.rules.values.changes import changes_in
from truegreen.features.rules.values.data import (
    Call,
    Lazy,
    Place,
    Record,
    Unknown,
    field_of,
    forced,
    in_order,
    known,
    spelled,
    text_at,
    whole,
)
from truegreen.syntax.outline.scopes import Scopes, Variable
from truegreen.syntax.terms.term import Kind, Term, dotted

Variables = ChainMap[Variable | str, object]

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_ABSENT = object()
_MOST_STEPS, _LONGEST, _LARGEST = 2_000_000, 1_000_000, 2**64


class Function(Unknown):
    def __init__(
        self, term: Term, variables: Variables, place: Place, owner: "Expressions"
    ) -> None:
        super().__init__("it is a function", place)
        self.term = term
        self.call = partial(owner.apply, term, variables)


class Expressions:
    """`load` gives the value of a module, or None."""

    def __init__(self, body: Term, path: str, load: Callable[[str], object | None]) -> None:
        self.scopes = Scopes(body)
        self.path = path
        self._load = load
        self._steps = 0

    def place(self, term: Term) -> Place:
        return Place(self.path, term.line)

    def slot(self, name: Term) -> Variable | str:
        return self.scopes.variables.get(name) or name.text

    def value(self, term: Term, variables: Variables) -> object:
        """Never raises `Unknown`, but may return one."""
        self._steps += 1
        method = (
            getattr(self, f"_{term.kind.name.lower()}", None) if self._steps < _MOST_STEPS else None
        )
        try:
            return method(term, variables) if method else self._computed(term)
        except Unknown as unknown:
            return Unknown(unknown.why, unknown.place)

    def apply(self, function: Term, outer: Variables, arguments: dict[str, object]) -> object:
        """Call a function whose body only declares variables and then returns."""
        variables = outer.new_child({f"%{key}": value for key, value in arguments.items()})
        for statement in statements(function):
            if statement.kind is Kind.RETURN and statement.parts:
                return self.value(statement.parts[0], variables)
            if statement.kind not in (Kind.LET, Kind.VAR) or not statement.parts:
                break
            is_named = statement.parts[0].kind is Kind.PARAMETER and statement.text in arguments
            given = (
                arguments[statement.text] if is_named else self.value(statement.parts[0], variables)
            )
            variables[self.slot(statement)] = given
        return Unknown(
            "it comes from a function that does more than return a value", self.place(function)
        )

    def _computed(self, term: Term) -> Unknown:
        return Unknown("it is computed when the program runs", self.place(term))

    def _name(self, term: Term, variables: Variables) -> object:
        return variables.get(
            self.slot(term), Unknown(f"{term.text} is not a constant here", self.place(term))
        )

    def _parameter(self, term: Term, variables: Variables) -> object:
        given = variables.maps[0].get(f"%{term.text}", _ABSENT)
        return (
            given
            if given is not _ABSENT
            else self.value(term.parts[0], variables)
            if term.parts
            else None
        )

    def _string(self, term: Term, _variables: Variables) -> object:
        return text_at(term.text, self.place(term))

    _key = _string

    def _literal(self, term: Term, _variables: Variables) -> object:
        return json.loads(term.text)

    def _template(self, term: Term, variables: Variables) -> object:
        return self._text([self.value(part, variables) for part in term.parts], term)

    def _text(self, pieces: list[object], term: Term) -> object:
        scalars = list(map(known, pieces))
        if any(isinstance(piece, list | dict) for piece in scalars):
            return self._computed(term)
        text = "".join(map(spelled, scalars))
        return text_at(text, self.place(term)) if len(text) <= _LONGEST else self._computed(term)

    def _await(self, term: Term, variables: Variables) -> object:
        return self.value(term.parts[0], variables)

    def _not(self, term: Term, variables: Variables) -> object:
        return not self._is_true(self.value(term.parts[0], variables))

    def _is_true(self, value: object) -> bool:
        value = whole(value)
        return bool(value) or (isinstance(value, list | dict) and not self.path.endswith(".py"))

    def _choice(self, term: Term, variables: Variables) -> object:
        return self.value(
            term.parts[1 if self._is_true(self.value(term.parts[0], variables)) else 2], variables
        )

    def _binary(self, term: Term, variables: Variables) -> object:
        left, right = (self.value(part, variables) for part in term.parts)
        if term.text == "," and term.parts[0].kind is Kind.CALL:
            return right
        if term.text == "??":
            return right if known(left) is None else left
        if term.text in ("||", "&&"):
            return left if self._is_true(left) == (term.text == "||") else right
        return self.combine(term, known(left), known(right))

    def combine(self, term: Term, left: object, right: object) -> object:
        if term.text == "+" and (isinstance(left, str) or isinstance(right, str)):
            return self._text([left, right], term)
        if term.text in ("+", "|") and isinstance(left, list) and isinstance(right, list):
            return library.joined(left, right)
        if term.text == "|" and isinstance(left, dict) and isinstance(right, dict):
            return library.merged(Record(self.place(term)), left, right)
        if (
            isinstance(left, int | float)
            and isinstance(right, int | float)
            and term.text in _ARITHMETIC
        ):
            with suppress(ArithmeticError):
                if abs(number := _ARITHMETIC[term.text](left, right)) < _LARGEST:
                    return int(number) if number == int(number) else number
        return self._computed(term)

    def _list(self, term: Term, variables: Variables) -> object:
        groups = (
            self.value(part.parts[0], variables)
            if part.kind is Kind.SPREAD
            else [self.value(part, variables)]
            for part in term.parts
        )
        return library.joined(*groups, place=self.place(term))

    def _object(self, term: Term, variables: Variables) -> object:
        record = Record(self.place(term))
        for part in term.parts:
            key = forced(self.value(part.parts[0], variables)) if part.parts else None
            if part.kind is Kind.SPREAD:
                library.merged(record, key)
            elif part.kind is not Kind.PAIR or isinstance(key, Unknown | list | dict):
                record.cloud(Unknown("one of its keys is computed", self.place(part)))
            else:
                record[text_at(spelled(key), self.place(part))] = self.value(
                    part.parts[1], variables
                )
        return record

    def _class(self, term: Term, variables: Variables) -> object:
        """Its fields, with those of the bases that the tree holds. Methods and inner classes are no fields."""
        record = Record(self.place(term))
        record.is_namespace = True
        for base in (forced(self.value(part, variables)) for part in reversed(term.parts[0].parts)):
            if isinstance(base, Record):
                library.merged(record, base)
        inner = variables.new_child()
        for part in term.parts[1:]:
            if part.kind is Kind.PAIR:
                name, given = text_at(part.parts[0].text, self.place(part)), part.parts[1]
                is_field = given.kind not in (Kind.FUNCTION, Kind.CLASS)
                value = self.value(given, inner if is_field else variables)
                (record if is_field else record.extras)[name] = value
                if self.path.endswith(".py"):  # There a field sees those before it.
                    inner[self.scopes.top_level.get(name, name)] = value
            elif part.text != "import" and any(
                not change.is_in_function for change in changes_in(part)
            ):
                record.cloud(Unknown("its class changes it here", self.place(part)))
        return record

    def _function(self, term: Term, variables: Variables) -> object:
        if "decorated" in term.text:
            return self._computed(term)
        return Function(term, variables, self.place(term), self)

    def _module(self, term: Term, _variables: Variables) -> object:
        return _Module(term.text, self._load, self.place(term))

    def _member(self, term: Term, variables: Variables) -> object:
        owner, key = (
            self.value(term.parts[0], variables),
            spelled(known(self.value(term.parts[1], variables))),
        )
        if not isinstance(owner, Lazy):
            return self._take(owner, key, term, None)
        later: Lazy = Lazy(lambda: self._take(owner, key, term, later))
        return later

    def _take(self, owner: object, key: str, term: Term, asking: Lazy | None) -> object:
        if isinstance(owner, _Module) and (part := owner.part(key, asking)) is not None:
            return part
        try:
            owner = known(owner)
            if isinstance(owner, list) and key.isdigit() and int(key) < len(owner):
                return in_order(owner)[int(key)]
            return field_of(owner, key, Unknown(f"there is no {key} to take", self.place(term)))
        except Unknown as unknown:
            return Unknown(unknown.why, unknown.place)

    def _call(self, term: Term, variables: Variables) -> object:
        callee, place = term.parts[0], self.place(term)
        arguments: dict[str, object] = {}
        for position, given in enumerate(term.parts[1:]):
            is_keyword = given.kind is Kind.PAIR
            value = self.value(given.parts[1] if is_keyword else given, variables)
            arguments[given.parts[0].text if is_keyword else str(position)] = value
        if dotted(callee) in ("require", "import") and isinstance(
            specifier := arguments.get("0"), str
        ):
            return _Module(specifier, self._load, place)
        receiver = self.value(callee.parts[0], variables) if callee.kind is Kind.MEMBER else None
        call = Call(
            f"it is the result of calling {dotted(callee).lstrip('.')}", place, arguments, receiver
        )
        if any(part.kind is Kind.SPREAD for part in term.parts):
            return Unknown(call.why, place)
        function = self.value(callee, variables)
        if isinstance(function, Function) or not isinstance(function, Lazy):
            return library.result(dotted(callee), function, call)
        return Lazy(lambda: library.result(dotted(callee), forced(function), call))


class _Module(Lazy):
    def __init__(self, specifier: str, load: Callable[[str], object | None], place: Place) -> None:
        missing = Unknown(f"it comes from {specifier}, which is not one file of the tree", place)
        super().__init__(lambda: missing if (value := load(specifier)) is None else value)
        self._specifier, self._load, self._place = specifier, load, place

    def part(self, key: str, asking: Lazy | None) -> object | None:
        """A Python package's submodule, or what stands for the default export of a module that has none.

        After `from . import name` in a package, what it holds under that name is the very thing that is `asking`.
        """
        value = forced(self)
        if isinstance(value, dict) and key in value and value[key] is not asking:
            return None
        if not self._place.path.endswith(".py"):
            return value if key == "default" else None
        name = self._specifier + ("" if self._specifier.endswith(".") else ".") + key
        is_there = isinstance(value, Unknown) or self._load(name) is not None
        return _Module(name, self._load, self._place) if is_there else None


def statements(term: Term) -> Iterator[Term]:
    for part in term.parts:
        yield from statements(part) if part.kind in (Kind.SEQUENCE, Kind.BLOCK) else [part]
