"""Works out a program's variables, statement by statement. What may or may not happen makes a value unknown."""

from collections import ChainMap
from functools import cached_property
from typing import Protocol

from truegreen.features.rules.values import library
from truegreen.features.rules.values.arguments import ChangedArguments
from truegreen.features.rules.values.borrowing import Borrowing
from truegreen.features.rules.values.changes import (
    Change,
    Deleted,
    changes_in,
    cloud,
    cloud_within,
    handed_by,
    is_by_method,
    root_of,
)
from truegreen.features.rules.values.data import (
    Items,
    Place,
    Record,
    Unknown,
    forced,
    known,
    spelled,
    text_at,
)
from truegreen.features.rules.values.expressions import Expressions, Function, Variables
from truegreen.features.rules.values.imported import imported_variables
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.outline.scopes import Variable
from truegreen.syntax.terms.term import DELETED, WHOLE_EXPORT, Kind, Term, dotted

_GROWING = ("push", "unshift", "append", "add", "extend", "update")


class Modules(Protocol):
    """What an evaluation asks about other files."""

    def imported(self, specifier: str, importer: str) -> object | None: ...

    def evaluation(self, path: str) -> "Evaluation | None": ...


class Evaluation:
    def __init__(self, body: Term, path: str, language: Dialect, modules: Modules) -> None:
        self._modules = modules
        self._body = body
        self._language = language
        self._expressions = Expressions(
            body, path, lambda specifier: modules.imported(specifier, path)
        )
        self._place = Place(path)
        exports = Record(self._place)
        exports.is_namespace = True
        self._module = Record(self._place, {"exports": exports})
        self._variables: Variables = ChainMap()
        if language not in (Dialect.PYTHON, Dialect.SHELL):
            self._variables.update({"module": self._module, "exports": self._module["exports"]})
        self._types = Record(self._place)
        self._starred = Record(self._place)
        # What functions change, and what is changed by another name, by the variable.
        self._at_any_time: dict[object, list[Change]] = {}
        self._borrowing = Borrowing(body, self._expressions.scopes)
        self._imports = imported_variables(body, self._expressions)
        self.arguments = ChangedArguments(self._changes, self._borrowing, self._happens)

    def run(self) -> "Evaluation":
        for change in self._changes:
            others = self._by_other_names(change)
            for found in [change, *others] if change.is_in_function else others:
                root = root_of(found.target)
                # What it hands on of another module's is left to `change_imports`, so as not to read them all.
                if root and not (found.argument and self._is_imported(root)):
                    self._at_any_time.setdefault(self._expressions.slot(root), []).append(found)
        self._bind_imports(only_local=True)
        self._execute(self._body)
        for slot in list(
            self._variables
        ):  # What they change may have been set since their variables were.
            self._apply_uncertain(self._at_any_time.get(slot, []))
        return self

    def change_imports(self, specifiers: set[str], *, has_run: bool) -> None:
        """Make unknown whatever it may change in these modules. If it has run, most of that is done."""
        watched = {slot for slot, imported in self._imports.items() if imported.is_from(specifiers)}
        if not has_run:
            self._bind_imports(only_local=False)
        for change in map(self._in_place, self._changes):
            if change.is_within and (change.argument or not has_run):
                for named in (change, *self._by_other_names(change)):
                    root = root_of(named.target)
                    if root and self._expressions.slot(root) in watched:
                        self._apply_uncertain([named])

    def _in_place(self, change: Change) -> Change:
        """Python's `+=` changes the very list that the name stands for."""
        is_augmented = change.term.kind is Kind.ASSIGN and bool(change.term.text)
        return (
            change._replace(is_within=True)
            if is_augmented and self._language is Dialect.PYTHON
            else change
        )

    @cached_property
    def _changes(self) -> list[Change]:
        calls = (term for term in self._body.walk() if term.kind is Kind.CALL)
        outward = (call for call in calls if self._is_imported(root_of(call.parts[0])))
        return [
            *changes_in(self._body),
            *(change for call in outward for change in handed_by(call)),
        ]

    def _by_other_names(self, change: Change) -> list[Change]:
        lenders = self._borrowing.lenders(change.target) if change.is_within else ()
        traced = change._replace(is_traced=True)
        return [
            traced._replace(target=target, is_deep=is_deep or change.is_deep)
            for target, is_deep in lenders
        ]

    def _happens(self, change: Change) -> bool:
        """A function of the tree is looked into. A package's is taken to leave its arguments alone."""
        if change.argument is None:
            return True
        function = forced(self._value(change.term.parts[0]))
        if not isinstance(function, Function):
            return False
        home = self._modules.evaluation(function.place.path)
        return home is None or home.arguments.include(function.term, change.argument)

    def _is_imported(self, name: Term | None) -> bool:
        return name is not None and self._expressions.slot(name) in self._imports

    def _bind_imports(self, *, only_local: bool) -> None:
        for slot, imported in self._imports.items():
            if not only_local or (isinstance(slot, Variable) and not slot.is_top_level):
                self._variables[slot] = self._value(imported.value)

    def exported(self) -> object:
        if self._language is Dialect.PYTHON:
            return self.everything()
        exports = self._module["exports"]
        return self._with_stars(exports) if isinstance(exports, Record) else exports

    def everything(self) -> Record:
        """Exports, types and top-level variables. In JavaScript, `default` and `module` can be selected too."""
        exports = forced(self._module["exports"])
        found = Record(self._place, self._types | (exports if isinstance(exports, dict) else {}))
        found.is_namespace = True
        top_level = self._expressions.scopes.top_level
        named = {
            name: self._variables[slot]
            for name, slot in top_level.items()
            if slot in self._variables
        }
        named |= {name: value for name, value in self._variables.items() if isinstance(name, str)}
        found.update({name: value for name, value in named.items() if not name.startswith("%")})
        if found.pop("module", None) is self._module:
            del found["exports"]
            found.extras = {"module": self._module, "exports": exports, "default": exports}
        elif "module" in named:
            found["module"] = named["module"]
        return self._with_stars(found)

    def _with_stars(self, record: Record) -> Record:
        if self._starred or self._starred.doubt:
            record.update(self._starred | record)
            record.doubt = record.doubt or self._starred.doubt
        return record

    def _value(self, term: Term) -> object:
        return self._expressions.value(term, self._variables)

    def _execute(self, statement: Term) -> None:
        if statement.kind in (Kind.SEQUENCE, Kind.BLOCK):
            for part in statement.parts:
                self._execute(part)
            return
        try:
            is_done = self._perform(statement)
        except Unknown:
            is_done = False
        changes = [it for it in changes_in(statement) if not (is_done and it.term is statement)]
        self._apply_uncertain([change for change in changes if not change.is_in_function])

    def _perform(self, statement: Term) -> bool:
        """Whether the statement itself could be carried out."""
        kind, parts = statement.kind, statement.parts
        if kind in (Kind.LET, Kind.VAR) and parts:
            self._set(statement, self._value(parts[0]))
        elif kind is Kind.TYPE:
            self._types[statement.text] = self._value(parts[0])
        elif kind is Kind.EXPORT:
            self._export(statement.text, self._value(parts[0]))
        elif kind is Kind.ASSIGN and statement.text != "?":
            return self._assign(statement, *parts)
        elif kind is Kind.CALL and dotted(parts[0]) == "Object.assign":
            return isinstance(self._value(statement), Record)
        else:
            return (
                kind is Kind.CALL
                and parts[0].kind is Kind.MEMBER
                and self._grow(parts[0], parts[1:])
            )
        return True

    def _set(self, name: Term, value: object) -> None:
        self._set_slot(self._expressions.slot(name), value)

    def _set_slot(self, slot: Variable | str, value: object) -> None:
        self._variables[slot] = value
        self._apply_uncertain(self._at_any_time.get(slot, []))

    def _export(self, name: str, value: object) -> None:
        if name == WHOLE_EXPORT:
            self._module["exports"] = value
        elif name == "*" and self._language is Dialect.PYTHON:
            self._import_all(library.merged(Record(self._place), value))
        elif name == "*":
            library.merged(self._starred, value)
        elif isinstance(exports := forced(self._module["exports"]), Record):
            exports[name] = value

    def _import_all(self, module: Record) -> None:
        """Each name replaces the variable so far, and so may a name that is not known."""
        self._starred.doubt = self._starred.doubt or module.doubt
        self._variables.update(dict.fromkeys(self._variables, module.doubt) if module.doubt else {})
        for name in (name for name in module if not name.startswith("_")):
            self._set_slot(self._expressions.scopes.top_level.get(name, name), module[name])

    def _assign(self, statement: Term, target: Term, given: Term) -> bool:
        value = self._value(given)
        if statement.text:
            is_unset = self._language is Dialect.SHELL and target.text not in self._variables
            before = forced(
                Items() if is_unset and isinstance(value, list) else self._value(target)
            )
            if isinstance(before, Items) and isinstance(forced(value), list):
                return _extend(before, [value])
            value = self._expressions.combine(statement, known(before), known(value))
        if target.kind is Kind.NAME:
            self._set(target, value)
            return True
        if target.kind is not Kind.MEMBER or not isinstance(
            owner := known(self._value(target.parts[0])), Record
        ):
            return False
        owner[
            text_at(spelled(known(self._value(target.parts[1]))), self._expressions.place(target))
        ] = value
        return True

    def _grow(self, callee: Term, given: list[Term]) -> bool:
        target, method = callee.parts
        if method.text not in _GROWING or any(part.kind is Kind.PAIR for part in given):
            return False
        owner, added = (
            known(self._value(target)),
            self._value(Term(Kind.LIST, method.line, "", given)),
        )
        if not isinstance(added, Items) or added.doubt:
            return False
        if isinstance(owner, Record) and method.text == "update":
            return library.merged(owner, *added) is owner
        if isinstance(owner, Items) and method.text == "unshift":
            owner[:0] = added
            return True
        return isinstance(owner, Items) and _extend(
            owner, added if method.text in ("extend", "update") else [added]
        )

    def _apply_uncertain(self, changes: list[Change]) -> None:
        for change in changes:
            if change.argument and not (
                self._may_hold_items(change.target) and self._happens(change)
            ):
                continue
            if (
                change.is_within
                and self._is_imported(root_of(change.target))
                and self._only_uses_code(change)
            ):
                continue
            kind = Deleted if any(part.text == DELETED for part in change.term.parts) else Unknown
            doubt = kind("it may or may not be changed here", self._expressions.place(change.term))
            if change.term.kind is Kind.EXPORT:
                self._export(change.term.text, doubt)
            elif change.key is None and not change.is_within:
                slot = self._expressions.slot(change.target)
                if (
                    change.term.text == "?" and self._language is Dialect.PYTHON
                ):  # `|=` works in place.
                    cloud(self._variables.get(slot), None, doubt)
                self._variables[slot] = doubt
            else:
                self._cloud(change, doubt)

    def _only_uses_code(self, change: Change) -> bool:
        """`Price.objects.update()`, or a change to what `models.load()` gave, leaves the class and the module alone."""
        target, step = change.target, None
        while isinstance(value := forced(self._value(target)), Unknown) and target.kind in (
            Kind.MEMBER,
            Kind.CALL,
        ):
            step, target = target, target.parts[0]
        if not isinstance(value, Record):
            return False
        if not (value.is_namespace or any(isinstance(field, Function) for field in value.values())):
            return False
        if step is not None:
            return step.kind is Kind.CALL or step.parts[1].kind is Kind.KEY
        return is_by_method(change) or (change.is_traced and change.is_deep)

    def _may_hold_items(self, term: Term) -> bool:
        return isinstance(forced(self._value(term)), Items | Record)

    def _cloud(self, change: Change, doubt: Unknown) -> None:
        """Where it is not known which item of a list or an object is changed, any may be."""
        target, key = change.target, change.key
        value = forced(self._value(target))
        (cloud_within if change.is_deep else cloud)(value, key, doubt)
        while isinstance(value, Unknown) and target.kind in (Kind.MEMBER, Kind.CALL):
            step, target = target, target.parts[0]
            value = forced(self._value(target))
            is_field = (
                isinstance(value, Record)
                and step.kind is Kind.MEMBER
                and step.parts[1].text in value
            )
            cloud_within(None if is_field else value, key, doubt)


def _extend(items: Items, groups: list[object]) -> bool:
    more = library.joined(*groups)
    items += more
    items.doubt = items.doubt or more.doubt
    items.reordering = items.reordering or more.reordering
    return True
