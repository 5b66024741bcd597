"""Works out a program's variables, statement by statement. What may or may not happen makes a value unknown."""

from collections import ChainMap
from collections.abc import Callable

from truegreen.rules.values import library
from truegreen.rules.values.changes import Change, changes_in, cloud, cloud_within, root_of
from truegreen.rules.values.data import Items, Place, Record, Unknown, forced, known, spelled, text_at
from truegreen.rules.values.expressions import Expressions, Variables
from truegreen.syntax.languages import Language
from truegreen.syntax.outline.scopes import Variable
from truegreen.syntax.terms.term import WHOLE_EXPORT, Kind, Term, dotted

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
        # What functions change, by the variable. They may be called at any time.
        self._at_any_time: dict[object, list[Change]] = {}

    def run(self) -> "Evaluation":
        for change in changes_in(self._body):
            if change.is_in_function and (root := root_of(change.target)):
                self._at_any_time.setdefault(self._expressions.slot(root), []).append(change)
        self._execute(self._body)
        for slot in ("module", "exports"):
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
        self._cloud_what_it_names(statement)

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
        slot = self._expressions.slot(name)
        self._variables[slot] = value
        self._apply_uncertain(self._at_any_time.get(slot, []))

    def _export(self, name: str, value: object) -> None:
        if name == WHOLE_EXPORT:
            self._module["exports"] = value
        elif name == "*":
            library.merged(self._starred, value)
            self._variables.update(self._starred.items() if self._language is Language.PYTHON else ())
        elif isinstance(exports := forced(self._module["exports"]), Record):
            exports[name] = value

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
            doubt = Unknown("it may or may not be changed here", self._expressions.place(change.term))
            if change.term.kind is Kind.EXPORT:
                self._export(change.term.text, doubt)
            elif change.key is None and not change.is_within:
                self._variables[self._expressions.slot(change.target)] = doubt
            else:
                self._cloud(change.target, change.key, doubt)

    def _cloud(self, target: Term, key: str | None, doubt: Unknown) -> None:
        """Where it is not known which item of a list or an object is changed, any may be."""
        value = forced(self._value(target))
        cloud(value, key, doubt)
        while isinstance(value, Unknown) and target.kind in (Kind.MEMBER, Kind.CALL):
            step, target = target, target.parts[0]
            value = forced(self._value(target))
            is_field = isinstance(value, Record) and step.kind is Kind.MEMBER and step.parts[1].text in value
            cloud_within(None if is_field else value, key, doubt)

    def _cloud_what_it_names(self, statement: Term) -> None:
        """A loop or a function that changes what it is given may change anything that the statement names."""
        if statement.kind in (Kind.LET, Kind.VAR) and statement.parts and statement.parts[0].kind is Kind.FUNCTION:
            return
        names = [term for term in statement.walk() if term.kind is Kind.NAME]
        variables = self._expressions.scopes.variables
        called = (value for name in names if name in variables for value in variables[name].values)
        code = [statement, *dict.fromkeys(value for value in called if value.kind is Kind.FUNCTION)]
        for change in (change for term in code for change in changes_in(term) if change.is_within):
            root = root_of(change.target)
            if root in variables and _is_borrowed(variables[root]):
                doubt = Unknown("it may be changed here, by another name", self._expressions.place(change.term))
                lenders = (term for value in variables[root].values for term in value.walk() if term.kind is Kind.NAME)
                for name in (*names, *lenders):
                    cloud_within(self._variables.get(self._expressions.slot(name)), change.key, doubt)


def _is_borrowed(variable: Variable) -> bool:
    """Whether it holds a parameter, an item of a loop, or in an inner scope, something that has another name."""
    kinds = (Kind.PARAMETER, Kind.OTHER, *(() if variable.is_top_level else (Kind.NAME, Kind.MEMBER, Kind.CALL)))
    return any(value.kind in kinds for value in variable.values)


def _extend(items: Items, groups: list[object]) -> bool:
    more = library.joined(*groups)
    items += more
    items.doubt = items.doubt or more.doubt
    return True
