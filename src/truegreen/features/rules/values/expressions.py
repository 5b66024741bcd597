"""Works out the value of an expression, given the values that the variables have at that point.

Unlike `syntax.folding`, this yields lists and objects, which later statements can mutate, so no
result can be remembered by its term.
"""

import json
from collections import ChainMap
from collections.abc import Callable
from functools import partial
from itertools import chain

from truegreen.features.rules.values import library
from truegreen.features.rules.values.changes import arguments_of, changes_in
from truegreen.features.rules.values.data import (
    Arguments,
    Call,
    Function,
    Lazy,
    Place,
    Record,
    Unknown,
    as_key,
    as_text,
    complete,
    field_of,
    forced,
    in_order,
    known,
    text_at,
)
from truegreen.features.rules.values.modules import Module, ModuleLoader
from truegreen.features.rules.values.operators import combine, computed, join_text
from truegreen.syntax.outline.scopes import Scopes, Variable
from truegreen.syntax.terms.term import (
    DECLARATIONS,
    DECORATED,
    IMPORTING,
    Kind,
    Term,
    dotted,
    statements,
)

# What a value is kept under: a declared variable, or the name of a global.
Slot = Variable | str
Variables = ChainMap[Slot, object]

_MOST_STEPS = 2_000_000


class Expressions:
    """Evaluates the expressions of one file. None of the user's code is run."""

    def __init__(self, body: Term, path: str, load: ModuleLoader) -> None:
        self.scopes = Scopes(body)
        self._path = path
        self._is_python = path.endswith(".py")
        self._load = load
        self._steps = 0
        self._evaluators: dict[Kind, Callable[[Term, Variables], object]] = {
            Kind.NAME: self._name,
            Kind.PARAMETER: self._parameter,
            Kind.STRING: self._string,
            Kind.KEY: self._string,
            Kind.LITERAL: self._literal,
            Kind.TEMPLATE: self._template,
            Kind.AWAIT: self._await,
            Kind.NOT: self._not,
            Kind.CHOICE: self._choice,
            Kind.BINARY: self._binary,
            Kind.LIST: self._list,
            Kind.OBJECT: self._object,
            Kind.CLASS: self._class,
            Kind.FUNCTION: self._function,
            Kind.MODULE: self._module,
            Kind.MEMBER: self._member,
            Kind.CALL: self._call,
        }

    def place(self, term: Term) -> Place:
        """Where a term of this file is written."""
        return Place(self._path, term.line)

    def slot(self, name: Term) -> Slot:
        """Where the value of a name or a declaration is kept."""
        return self.scopes.variables.get(name, name.text)

    def top_level_slot(self, name: str) -> Slot:
        """Where the value of the module's variable of this name is kept."""
        return self.scopes.top_level.get(name, name)

    def value(self, term: Term, variables: Variables) -> object:
        """A term's value. This never raises `Unknown`, but may return one."""
        self._steps += 1
        evaluate = self._evaluators.get(term.kind)
        if evaluate is None or self._steps >= _MOST_STEPS:
            return computed(self.place(term))
        try:
            return evaluate(term, variables)
        except Unknown as unknown:
            return Unknown(unknown.why, unknown.place)

    # Names and scalars

    def _name(self, term: Term, variables: Variables) -> object:
        slot = self.slot(term)
        if slot in variables:
            return variables[slot]
        return Unknown(f"{term.text} is not a constant here", self.place(term))

    def _string(self, term: Term, _variables: Variables) -> object:
        return text_at(term.text, self.place(term))

    def _literal(self, term: Term, _variables: Variables) -> object:
        return json.loads(term.text)

    def _template(self, term: Term, variables: Variables) -> object:
        return join_text([self.value(part, variables) for part in term.parts], self.place(term))

    # Operators

    def _await(self, term: Term, variables: Variables) -> object:
        return self.value(term.parts[0], variables)

    def _not(self, term: Term, variables: Variables) -> object:
        return not self._is_true(self.value(term.parts[0], variables))

    def _choice(self, term: Term, variables: Variables) -> object:
        condition, then, otherwise = term.parts
        if self._is_true(self.value(condition, variables)):
            return self.value(then, variables)
        return self.value(otherwise, variables)

    def _binary(self, term: Term, variables: Variables) -> object:
        left = self.value(term.parts[0], variables)
        right = self.value(term.parts[1], variables)
        if term.text == "," and term.parts[0].kind is Kind.CALL:  # As `getattr` is lowered.
            return right
        if term.text == "??":
            takes_right = known(left) is None
        elif term.text == "||":
            takes_right = not self._is_true(left)
        elif term.text == "&&":
            takes_right = self._is_true(left)
        else:
            return combine(term.text, known(left), known(right), self.place(term))
        if takes_right:
            return right
        return left

    def _is_true(self, value: object) -> bool:
        """In JavaScript, even an empty list or object is true."""
        value = complete(value)
        if isinstance(value, list | dict) and not self._is_python:
            return True
        return bool(value)

    # Lists, objects and classes

    def _list(self, term: Term, variables: Variables) -> object:
        groups = []
        for part in term.parts:
            if part.kind is Kind.SPREAD:
                groups.append(self.value(part.parts[0], variables))
            else:
                groups.append([self.value(part, variables)])
        return library.concatenated(*groups, place=self.place(term))

    def _object(self, term: Term, variables: Variables) -> object:
        record = Record(self.place(term))
        for part in term.parts:
            first = None
            if part.parts:
                first = forced(self.value(part.parts[0], variables))
            if part.kind is Kind.SPREAD:
                library.merge_into(record, first)
            elif part.kind is Kind.PAIR and not isinstance(first, Unknown | list | dict):
                key = text_at(as_text(first), self.place(part))
                record[key] = self.value(part.parts[1], variables)
            else:
                record.invalidate(Unknown("one of its keys is computed", self.place(part)))
        return record

    def _class(self, term: Term, variables: Variables) -> object:
        """Its fields, with those of the bases that the tree holds."""
        bases, *members = term.parts
        record = Record(self.place(term), is_namespace=True)
        for base in reversed(bases.parts):
            inherited = forced(self.value(base, variables))
            if isinstance(inherited, Record):
                library.merge_into(record, inherited)
        in_class = variables.new_child()
        for member in members:
            if member.kind is Kind.PAIR:
                self._add_class_member(record, member, variables, in_class)
            elif _changes_something(member):
                record.invalidate(Unknown("its class changes it here", self.place(member)))
        return record

    def _add_class_member(
        self, record: Record, pair: Term, outside: Variables, in_class: Variables
    ) -> None:
        """Methods and inner classes are no fields. In Python, a field sees those before it."""
        key, definition = pair.parts[:2]
        name = text_at(key.text, self.place(pair))
        if definition.kind in (Kind.FUNCTION, Kind.CLASS):
            value = self.value(definition, outside)
            record.extras[name] = value
        else:
            value = self.value(definition, in_class)
            record[name] = value
        if self._is_python:
            in_class[self.top_level_slot(name)] = value

    def _module(self, term: Term, _variables: Variables) -> object:
        return Module(term.text, self._load, self.place(term))

    def _member(self, term: Term, variables: Variables) -> object:
        owner = self.value(term.parts[0], variables)
        key = as_key(self.value(term.parts[1], variables))
        if not isinstance(owner, Lazy):
            return self._take(owner, key, term, asking=None)
        later: Lazy = Lazy(lambda: self._take(owner, key, term, asking=later))
        return later

    def _take(self, owner: object, key: str, term: Term, asking: Lazy | None) -> object:
        if isinstance(owner, Module):
            member = owner.implicit_member(key, asking)
            if member is not None:
                return member
        try:
            owner = known(owner)
            if isinstance(owner, list) and key.isdigit() and int(key) < len(owner):
                return in_order(owner)[int(key)]
            return field_of(owner, key, Unknown(f"there is no {key} to take", self.place(term)))
        except Unknown as unknown:
            return Unknown(unknown.why, unknown.place)

    # Functions

    def _function(self, term: Term, variables: Variables) -> object:
        if DECORATED in term.text:
            return computed(self.place(term))
        return Function(term, self.place(term), partial(self._apply, term, variables))

    def _apply(self, function: Term, outside: Variables, arguments: Arguments) -> object:
        """Call a function whose body only declares variables and then returns."""
        variables = outside.new_child({f"%{key}": value for key, value in arguments.items()})
        for statement in chain.from_iterable(map(statements, function.parts)):
            if statement.kind not in (Kind.RETURN, *DECLARATIONS) or not statement.parts:
                break
            value = statement.parts[0]
            if statement.kind is Kind.RETURN:
                return self.value(value, variables)
            if value.kind is Kind.PARAMETER and statement.text in arguments:
                variables[self.slot(statement)] = arguments[statement.text]
            else:
                variables[self.slot(statement)] = self.value(value, variables)
        why = "it comes from a function that does more than return a value"
        return Unknown(why, self.place(function))

    def _parameter(self, term: Term, variables: Variables) -> object:
        innermost_call = variables.maps[0]
        position = f"%{term.text}"
        if position in innermost_call:
            return innermost_call[position]
        if term.parts:
            return self.value(term.parts[0], variables)
        return None

    def _call(self, term: Term, variables: Variables) -> object:
        callee = term.parts[0]
        name = dotted(callee)
        place = self.place(term)
        arguments = {key: self.value(value, variables) for key, value in arguments_of(term)}
        specifier = arguments.get("0")
        if name in ("require", "import") and isinstance(specifier, str):
            return Module(specifier, self._load, place)

        receiver = None
        if callee.kind is Kind.MEMBER:
            receiver = self.value(callee.parts[0], variables)
        why = f"it is the result of calling {name.lstrip('.')}"
        if any(part.kind is Kind.SPREAD for part in term.parts):
            return Unknown(why, place)  # Not even the positions of its arguments are known.
        call = Call(why, place, arguments, receiver)
        function = self.value(callee, variables)
        if isinstance(function, Lazy):
            return Lazy(lambda: library.result_of(name, forced(function), call))
        return library.result_of(name, function, call)


def _changes_something(statement: Term) -> bool:
    """Whether a statement in a class's body changes a value as the class is made."""
    if statement.text == IMPORTING:
        return False
    return any(not change.is_in_function for change in changes_in(statement))
