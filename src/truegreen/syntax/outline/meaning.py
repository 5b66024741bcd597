"""What an expression refers to, and the text that it folds to."""

import re

from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import (
    COMPUTED,
    GLOBAL,
    OWN,
    RESULT,
    UNKNOWN,
    Label,
    Origin,
    Pieces,
)
from truegreen.syntax.outline.scopes import Scopes, Variable
from truegreen.syntax.terms.term import THIS, Kind, Term

Origins = tuple[Origin, ...]
NOTHING_KNOWN: Origins = ((UNKNOWN,),)
DEFINITIONS = (Kind.FUNCTION, Kind.CLASS, Kind.OBJECT)
EITHER = ("||", "&&", "??")

_GLOBAL_OBJECTS = ("globalThis", "window", "self", "global", "__builtins__")
_LOADERS = {
    *((GLOBAL, name) for name in ("require", "import", "__import__")),
    (GLOBAL, "module", "require"),
    (GLOBAL, "process", "getBuiltinModule"),
    ("importlib", "import_module"),
    ("sys", "modules", "get"),
}
_INTEROP = ("__importDefault", "__importStar", "_interopRequireDefault", "freeze")
_PLACEHOLDER = re.compile(r"\{\d*\}|%s")
_LONGEST_TEXT, _LONGEST_ORIGIN, _MOST_ORIGINS = 4096, 12, 24


class Meaning:
    def __init__(self, body: Term) -> None:
        self.scopes = Scopes(body)
        # The label of each function, class and object that has a name.
        self.labels: dict[Term, Label] = {}
        self._origins: dict[Term | Variable, Origins] = {}
        self._texts: dict[Term, str] = {}

    def label(self, definition: Term) -> Label:
        return self.labels.setdefault(definition, f"@{len(self.labels)}")

    def origins(self, term: Term) -> Origins:
        """All that the term may refer to."""
        if term not in self._origins:
            self._origins[term] = self._find(term)
        return self._origins[term]

    def only_origin(self, term: Term) -> Origin:
        origins = self.origins(term)
        return origins[0] if len(origins) == 1 else (UNKNOWN,)

    def given(self, variable: Variable) -> Origins:
        """What the variable's values refer to, other than what it defines itself."""
        values = (
            value
            for value in variable.values
            if value.kind not in DEFINITIONS and value.text != "null"
        )
        return _distinct([origin for value in values for origin in self.origins(value)])

    def loaded_by(self, call: Term) -> str | None:
        """The specifier, if this call imports a module."""
        callee = self.only_origin(call.parts[0])
        is_loader = callee in _LOADERS or callee[-2:] == ("createRequire", RESULT)
        variable = self.scopes.variables.get(call.parts[0])
        if not is_loader and variable and variable.is_top_level:
            is_loader = any(
                origin[-2:] == ("createRequire", RESULT) for origin in self.given(variable)
            )
        return self.text(call.parts[1]) if is_loader and call.parts[1:] else None

    def key(self, term: Term) -> str:
        text = term.text if term.kind is Kind.KEY else self.text(term)
        return COMPUTED if GAP in text else text

    def text(self, term: Term) -> str:
        """The string that a term folds to, with `GAP` for each part that is not certain."""
        if term.kind is Kind.STRING or term.kind is Kind.LITERAL:
            return term.text
        if term not in self._texts:
            self._texts[term] = GAP  # A constant may be defined by itself.
            text = self._fold(term)
            self._texts[term] = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + GAP
        return self._texts[term]

    def pieces(self, term: Term, depth: int = 0) -> Pieces:
        """The same in parts, where something imported stands for its own."""
        text, value = self.text(term), self.constant(term)
        if GAP not in text or depth > _LONGEST_ORIGIN:
            return (text,)
        if value.kind is Kind.TEMPLATE or (value.kind is Kind.BINARY and value.text == "+"):
            return tuple(piece for part in value.parts for piece in self.pieces(part, depth + 1))
        origin = self.only_origin(term)
        is_imported = origin[0] not in (GLOBAL, OWN, UNKNOWN) and RESULT not in origin
        return (origin,) if is_imported else (text,)

    def constant(self, term: Term) -> Term:
        """What a name that has one value stands for, and so for a member of such an object."""
        for _ in range(_LONGEST_ORIGIN):
            variable = self.scopes.variables.get(term) if term.kind is Kind.NAME else None
            value = (
                variable.only_value
                if variable
                else self._field(term)
                if term.kind is Kind.MEMBER
                else None
            )
            if value is None:
                break
            term = value
        return term

    def _field(self, term: Term) -> Term | None:
        if term in self._texts and self._texts[term] != GAP:
            return None
        variable = self.scopes.variables.get(term.parts[0])
        owner = variable.only_value if variable else None
        if owner is None or owner.kind not in (Kind.OBJECT, Kind.CLASS):
            return None
        key = term.parts[1].text
        pairs = (
            pair
            for pair in reversed(owner.parts)
            if pair.kind is Kind.PAIR and pair.parts[0].text == key
        )
        return next(
            (pair.parts[1] for pair in pairs if pair.parts[1].kind is not Kind.MEMBER), None
        )

    def _fold(self, term: Term) -> str:
        if term.kind is Kind.TEMPLATE or (term.kind is Kind.BINARY and term.text == "+"):
            return "".join(map(self.text, term.parts))
        if term.kind is Kind.BINARY and term.text == "%":
            pattern, given = term.parts
            return self._fill(pattern, given.parts if given.kind is Kind.LIST else [given])
        if term.kind is Kind.CALL and term.parts[0].kind is Kind.MEMBER:
            return self._fold_method(term.parts[0], term.parts[1:])
        return GAP if (value := self.constant(term)) is term else self.text(value)

    def _fold_method(self, callee: Term, given: list[Term]) -> str:
        owner, method = callee.parts
        if method.text == "concat":
            return "".join(map(self.text, (owner, *given)))
        if method.text == "format":
            return self._fill(owner, given)
        for items, glue in (
            ((owner, *given[:1]), (*given[:1], owner)) if method.text == "join" and given else ()
        ):
            if (items := self.constant(items)).kind is Kind.LIST:
                return self.text(glue).join(map(self.text, items.parts))
        return GAP

    def _fill(self, pattern: Term, given: list[Term]) -> str:
        texts = map(self.text, given)
        return _PLACEHOLDER.sub(lambda _: next(texts, GAP), self.text(pattern))

    def _find(self, term: Term) -> Origins:
        kind, parts = term.kind, term.parts
        if kind is Kind.NAME:
            return self._of_name(term)
        if kind is Kind.MEMBER:
            key = self.key(parts[1])
            if (
                parts[1].kind is not Kind.KEY
                and key != COMPUTED
                and self.origins(parts[0]) == (("sys", "modules"),)
            ):
                return ((key,),)
            return _distinct([_step(origin, key) for origin in self.origins(parts[0])])
        if kind is Kind.CALL:
            return self._of_call(term)
        if kind is Kind.MODULE:
            return ((term.text,),)
        if kind in DEFINITIONS:
            return ((OWN, *self.label(term).split(".")),)
        if kind is Kind.PARAMETER and term in self.scopes.arguments:
            return self.origins(self.scopes.arguments[term])
        if kind is Kind.PARAMETER and parts:
            return (*NOTHING_KNOWN, *self.origins(parts[0]))
        if kind is Kind.CHOICE or (kind is Kind.BINARY and term.text in EITHER):
            return _distinct([origin for part in parts[-2:] for origin in self.origins(part)])
        if parts and (kind is Kind.AWAIT or (kind is Kind.BINARY and term.text == ",")):
            return self.origins(parts[-1])
        return NOTHING_KNOWN

    def _of_name(self, name: Term) -> Origins:
        variable = self.scopes.variables.get(name)
        if variable is None:
            return NOTHING_KNOWN if name.text == THIS else (_step((GLOBAL,), name.text),)
        if name.text == THIS:
            return self.origins(variable.values[0])
        if variable not in self._origins:
            own = (OWN, variable.label)
            self._origins[variable] = (own,)  # It may be defined by itself.
            given = [
                own if variable.is_top_level and _is_made(origin) else origin
                for origin in self.given(variable)
            ]
            is_defined = not given or any(value.kind in DEFINITIONS for value in variable.values)
            self._origins[variable] = _distinct([own, *given] if is_defined else given)
        return self._origins[variable]

    def _of_call(self, call: Term) -> Origins:
        if (specifier := self.loaded_by(call)) is not None:
            given = self.constant(call.parts[1])
            specifiers = (
                map(self.text, given.parts[1:]) if given.kind is Kind.CHOICE else [specifier]
            )
            return _distinct([(UNKNOWN if GAP in it else it,) for it in specifiers])
        callees = self.origins(call.parts[0])
        if call.parts[1:] and any(callee[-1] in _INTEROP for callee in callees):
            return self.origins(call.parts[1])
        return _distinct(
            [callee[:-1] if callee[-1] == "bind" else _step(callee, RESULT) for callee in callees]
        )


def _step(origin: Origin, key: str) -> Origin:
    """Of what is unknown, only the last two steps are kept."""
    if key == "prototype" or (origin == (GLOBAL,) and key in _GLOBAL_OBJECTS):
        return origin
    if origin[0] == UNKNOWN or len(origin) > _LONGEST_ORIGIN:
        return (UNKNOWN,) if key == RESULT else (UNKNOWN, *origin[1:][-1:], key)
    return (*origin, key)


def _is_made(origin: Origin) -> bool:
    """Whether a variable that holds this is more than another name for something."""
    return origin == (UNKNOWN,) or RESULT in origin


def _distinct(origins: list[Origin]) -> Origins:
    """Of very many, those that lead out of the file are kept."""
    found = tuple(dict.fromkeys(origins))
    if len(found) <= _MOST_ORIGINS:
        return found
    return (
        *NOTHING_KNOWN,
        *(origin for origin in found if origin[0] not in (OWN, UNKNOWN) and RESULT not in origin),
    )
