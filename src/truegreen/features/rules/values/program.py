"""Works out a program's variables and exports, one top-level statement after another.

A statement is carried out only if it certainly runs and its effect is known. Whatever else may
change a value makes it unknown.
"""

from collections import ChainMap
from functools import partial
from typing import Protocol

from truegreen.features.rules.values import library
from truegreen.features.rules.values.changes import Change, changes_in
from truegreen.features.rules.values.data import (
    Function,
    Items,
    Place,
    Record,
    Unknown,
    as_key,
    forced,
    known,
    text_at,
)
from truegreen.features.rules.values.expressions import Expressions, Slot, Variables
from truegreen.features.rules.values.operators import combine
from truegreen.features.rules.values.uncertain import UncertainChanges
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.outline.scopes import Variable
from truegreen.syntax.terms.term import (
    DECLARATIONS,
    STAR_EXPORT,
    UNKNOWN_UPDATE,
    WHOLE_EXPORT,
    Kind,
    Term,
    is_call_of,
    statements,
)

_ADDING_METHODS = ("push", "unshift", "append", "add", "extend", "update")


class Modules(Protocol):
    """What an evaluation asks about other files."""

    def imported(self, specifier: str, importer: str) -> object | None:
        """A module's value, if it is one file of the tree."""

    def evaluation(self, path: str) -> "Evaluation | None":
        """The evaluation of a file, once that has finished."""


class Evaluation:
    """The state of one program."""

    def __init__(self, body: Term, path: str, dialect: Dialect, modules: Modules) -> None:
        self._body = body
        self._dialect = dialect
        self._modules = modules
        self._place = Place(path)
        self._expressions = Expressions(body, path, partial(modules.imported, importer=path))

        exports = Record(self._place, is_namespace=True)
        self._module = Record(self._place, {"exports": exports})
        self._variables: Variables = ChainMap()
        if dialect not in (Dialect.PYTHON, Dialect.SHELL):
            self._variables.update({"module": self._module, "exports": exports})
        self._types = Record(self._place)
        # What `export *` passes on. In Python it only says whether `import *` left a doubt.
        self._starred = Record(self._place)

        self._uncertain = UncertainChanges(
            body,
            self._expressions,
            self._variables,
            is_python=dialect is Dialect.PYTHON,
            export=self._export,
            mutates_argument=self._mutates_argument,
        )
        self._at_any_time: dict[Slot, list[Change]] = {}
        self._has_run = False

    def run(self) -> None:
        """Carry out the top-level statements."""
        self._at_any_time = self._uncertain.at_any_time()
        for slot, imported in self._uncertain.imports.items():
            if isinstance(slot, Variable) and not slot.is_top_level:
                self._variables[slot] = self._value(imported.value)
        for statement in statements(self._body):
            self._execute(statement)
        # What a function changes may have been put into its variable since that was set.
        for slot in list(self._variables):
            self._uncertain.apply(self._at_any_time.get(slot, ()))
        self._has_run = True

    def mutate_imports(self, specifiers: set[str]) -> None:
        """Make unknown whatever the program may mutate in these modules.

        Running it has done that already, but for what it passes to functions.
        """
        if not self._has_run:
            for slot, imported in self._uncertain.imports.items():
                self._variables[slot] = self._value(imported.value)
        self._uncertain.apply_to_imports(specifiers, only_arguments=self._has_run)

    def exported(self) -> object:
        """What an importer gets."""
        if self._dialect is Dialect.PYTHON:
            return self.everything()
        exports = self._module["exports"]
        if isinstance(exports, Record):
            self._add_starred(exports)
        return exports

    def everything(self) -> Record:
        """What a selector can take: exports, types and top-level variables.

        In JavaScript, it can also take `default`, `exports` and `module`.
        """
        selectable = Record(self._place, self._types, is_namespace=True)
        exports = forced(self._module["exports"])
        if isinstance(exports, dict):
            selectable.update(exports)
        variables = self._top_level_values()
        selectable.update(variables)
        if selectable.pop("module", None) is self._module:
            del selectable["exports"]
            selectable.extras = {"module": self._module, "exports": exports, "default": exports}
        elif "module" in variables:
            selectable["module"] = variables["module"]
        self._add_starred(selectable)
        return selectable

    def _top_level_values(self) -> dict[str, object]:
        values = {}
        for name, variable in self._expressions.scopes.top_level.items():
            if variable in self._variables:
                values[name] = self._variables[variable]
        for slot, value in self._variables.items():
            if isinstance(slot, str):
                values[slot] = value
        return {name: value for name, value in values.items() if not name.startswith("%")}

    def _add_starred(self, record: Record) -> None:
        for name, value in self._starred.items():
            record.setdefault(name, value)
        record.doubt = record.doubt or self._starred.doubt

    def _mutates_argument(self, function: Function, argument: str) -> bool:
        """A function of a file that is still being evaluated may do anything."""
        home = self._modules.evaluation(function.place.path)
        return home is None or home._uncertain.mutated_arguments.include(function.term, argument)

    def _value(self, term: Term) -> object:
        return self._expressions.value(term, self._variables)

    def _execute(self, statement: Term) -> None:
        try:
            is_done = self._carry_out(statement)
        except Unknown:
            is_done = False
        changes = [change for change in changes_in(statement) if not change.is_in_function]
        if is_done:
            changes = [change for change in changes if change.term is not statement]
        self._uncertain.apply(changes)

    def _carry_out(self, statement: Term) -> bool:
        """Returns whether the statement's own effect could be worked out."""
        kind = statement.kind
        if kind is Kind.ASSIGN:
            return self._assign(statement)
        if kind is Kind.CALL:
            return self._call(statement)
        if kind in DECLARATIONS and statement.parts:
            self._set(self._expressions.slot(statement), self._value(statement.parts[0]))
        elif kind is Kind.TYPE:
            self._types[statement.text] = self._value(statement.parts[0])
        elif kind is Kind.EXPORT:
            self._export(statement.text, self._value(statement.parts[0]))
        else:
            return False
        return True

    def _set(self, slot: Slot, value: object) -> None:
        self._variables[slot] = value
        self._uncertain.apply(self._at_any_time.get(slot, ()))

    def _export(self, name: str, value: object) -> None:
        if name == WHOLE_EXPORT:
            self._module["exports"] = value
        elif name == STAR_EXPORT and self._dialect is Dialect.PYTHON:
            self._import_star(library.merge_into(Record(self._place), value))
        elif name == STAR_EXPORT:
            library.merge_into(self._starred, value)
        else:
            exports = forced(self._module["exports"])
            if isinstance(exports, Record):
                exports[name] = value

    def _import_star(self, module: Record) -> None:
        """Each name replaces the variable so far, and so may a name that is not known."""
        if module.doubt:
            self._starred.doubt = self._starred.doubt or module.doubt
            self._variables.update(dict.fromkeys(self._variables, module.doubt))
        for name, value in module.items():
            if not name.startswith("_"):
                self._set(self._expressions.top_level_slot(name), value)

    def _assign(self, statement: Term) -> bool:
        if statement.text == UNKNOWN_UPDATE:
            return False
        target, source = statement.parts
        value = self._value(source)
        if statement.text:
            before = self._value_before_append(target, value)
            if isinstance(before, Items) and isinstance(forced(value), list):
                before.add_all(library.concatenated(value))
                return True
            place = self._expressions.place(statement)
            value = combine(statement.text, known(before), known(value), place)
        if target.kind is Kind.NAME:
            self._set(self._expressions.slot(target), value)
            return True
        return target.kind is Kind.MEMBER and self._set_field(target, value)

    def _value_before_append(self, target: Term, appended: object) -> object:
        """A shell can append to an array that is not set."""
        is_unset = self._dialect is Dialect.SHELL and target.text not in self._variables
        if is_unset and isinstance(appended, list):
            return Items()
        return forced(self._value(target))

    def _set_field(self, target: Term, value: object) -> bool:
        owner = known(self._value(target.parts[0]))
        if not isinstance(owner, Record):
            return False
        key = as_key(self._value(target.parts[1]))
        owner[text_at(key, self._expressions.place(target))] = value
        return True

    def _call(self, call: Term) -> bool:
        """Only calls that add to a list or an object are carried out."""
        if is_call_of(call, "Object.assign"):
            return isinstance(self._value(call), Record)
        callee, *arguments = call.parts
        if callee.kind is not Kind.MEMBER:
            return False
        receiver, method = callee.parts
        has_keywords = any(argument.kind is Kind.PAIR for argument in arguments)
        if method.text not in _ADDING_METHODS or has_keywords:
            return False
        owner = known(self._value(receiver))
        values = self._value(Term(Kind.LIST, method.line, "", arguments))
        if not isinstance(values, Items) or values.doubt:
            return False
        return _add(owner, method.text, values)


def _add(owner: object, method: str, arguments: Items) -> bool:
    if isinstance(owner, Record) and method == "update":
        library.merge_into(owner, *arguments)
    elif not isinstance(owner, Items):
        return False
    elif method == "unshift":
        owner[:0] = arguments
    elif method in ("extend", "update"):
        owner.add_all(library.concatenated(*arguments))
    else:
        owner.add_all(arguments)
    return True
