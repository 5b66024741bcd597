"""Works out a program's variables, statement by statement. What may or may not happen makes a value unknown."""

from collections import ChainMap
from collections.abc import Callable

from truegreen.rules.values import library
from truegreen.rules.values.borrowing import Borrowing
from truegreen.rules.values.changes import Change, Deleted, changes_in, cloud, cloud_within, root_of
from truegreen.rules.values.data import Items, Place, Record, Unknown, forced, known, spelled, text_at
from truegreen.rules.values.expressions import Expressions, Variables
from truegreen.syntax.languages import Language
from truegreen.syntax.outline.scopes import Variable
from truegreen.syntax.terms.term import DELETED, WHOLE_EXPORT, Kind, Term, dotted

_GROWING = ("push", "unshift", "append", "add", "extend", "update")


class Evaluation:
    """`load` gives the value of a module, or None."""

    def __init__(self, body: Term, path: str, language: Language, load: Callable[[str], object | None]) -> None:
        self._body = body
        self._language = language
        self._expressions = Expressions(body, path, load)
        self._place = Place(path)
        self._module = Record(self._place, {"exports": Record(self._place)})
        self._variables: Variables = ChainMap()
        if language not in (Language.PYTHON, Language.SHELL):
            self._variables.update({"module": self._module, "exports": self._module["exports"]})
        self._types = Record(self._place)
        self._starred = Record(self._place)
        # What functions change, and what is changed by another name, by the variable.
        self._at_any_time: dict[object, list[Change]] = {}

    def run(self) -> "Evaluation":
        borrowing = Borrowing(self._body, self._expressions.scopes)
        for change in changes_in(self._body):
            lenders = borrowing.lenders(change.target) if change.is_within else ()
            others = [change._replace(target=target, is_deep=is_deep) for target, is_deep in lenders]
            for found in [change, *others] if change.is_in_function else others:
                if root := root_of(found.target):
                    self._at_any_time.setdefault(self._expressions.slot(root), []).append(found)
        self._execute(self._body)
        for slot in list(self._variables):  # What they change may have been set since their variables were.
            self._apply_uncertain(self._at_any_time.get(slot, []))
        return self

    def exported(self) -> object:
        if self._language is Language.PYTHON:
            return self.everything()
        exports = self._module["exports"]
        return self._with_stars(exports) if isinstance(exports, Record) else exports

    def everything(self) -> Record:
        """Exports, types and top-level variables. In JavaScript, `default` and `module` can be selected too."""
        exports = forced(self._module["exports"])
        found = Record(self._place, self._types | (exports if isinstance(exports, dict) else {}))
        top_level = self._expressions.scopes.top_level
        named = {name: self._variables[slot] for name, slot in top_level.items() if slot in self._variables}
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
            return kind is Kind.CALL and parts[0].kind is Kind.MEMBER and self._grow(parts[0], parts[1:])
        return True

    def _set(self, name: Term, value: object) -> None:
        self._set_slot(self._expressions.slot(name), value)

    def _set_slot(self, slot: Variable | str, value: object) -> None:
        self._variables[slot] = value
        self._apply_uncertain(self._at_any_time.get(slot, []))

    def _export(self, name: str, value: object) -> None:
        if name == WHOLE_EXPORT:
            self._module["exports"] = value
        elif name == "*" and self._language is Language.PYTHON:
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
            is_unset = self._language is Language.SHELL and target.text not in self._variables
            before = forced(Items() if is_unset and isinstance(value, list) else self._value(target))
            if isinstance(before, Items) and isinstance(forced(value), list):
                return _extend(before, [value])
            value = self._expressions.combine(statement, known(before), known(value))
        if target.kind is Kind.NAME:
            self._set(target, value)
            return True
        if target.kind is not Kind.MEMBER or not isinstance(owner := known(self._value(target.parts[0])), Record):
            return False
        owner[text_at(spelled(known(self._value(target.parts[1]))), self._expressions.place(target))] = value
        return True

    def _grow(self, callee: Term, given: list[Term]) -> bool:
        target, method = callee.parts
        if method.text not in _GROWING or any(part.kind is Kind.PAIR for part in given):
            return False
        owner, added = known(self._value(target)), self._value(Term(Kind.LIST, method.line, "", given))
        if not isinstance(added, Items) or added.doubt:
            return False
        if isinstance(owner, Record) and method.text == "update":
            return library.merged(owner, *added) is owner
        return isinstance(owner, Items) and _extend(owner, added if method.text in ("extend", "update") else [added])

    def _apply_uncertain(self, changes: list[Change]) -> None:
        for change in changes:
            kind = Deleted if any(part.text == DELETED for part in change.term.parts) else Unknown
            doubt = kind("it may or may not be changed here", self._expressions.place(change.term))
            if change.term.kind is Kind.EXPORT:
                self._export(change.term.text, doubt)
            elif change.key is None and not change.is_within:
                slot = self._expressions.slot(change.target)
                if change.term.text == "?" and self._language is Language.PYTHON:  # `|=` works in place.
                    cloud(self._variables.get(slot), None, doubt)
                self._variables[slot] = doubt
            else:
                self._cloud(change, doubt)

    def _cloud(self, change: Change, doubt: Unknown) -> None:
        """Where it is not known which item of a list or an object is changed, any may be."""
        target, key = change.target, change.key
        value = forced(self._value(target))
        (cloud_within if change.is_deep else cloud)(value, key, doubt)
        while isinstance(value, Unknown) and target.kind in (Kind.MEMBER, Kind.CALL):
            step, target = target, target.parts[0]
            value = forced(self._value(target))
            is_field = isinstance(value, Record) and step.kind is Kind.MEMBER and step.parts[1].text in value
            cloud_within(None if is_field else value, key, doubt)


def _extend(items: Items, groups: list[object]) -> bool:
    more = library.joined(*groups)
    items += more
    items.doubt = items.doubt or more.doubt
    return True
