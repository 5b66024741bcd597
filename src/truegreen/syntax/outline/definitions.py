"""Labels each named function, class and object, and records the file's exports and aliases."""

from truegreen.syntax.outline.facts import COMPUTED, OWN, Label, Origin, Outline, Shape, is_imported
from truegreen.syntax.outline.resolver import (
    DEFINITIONS,
    NOTHING_KNOWN,
    Resolver,
    holds_definition,
)
from truegreen.syntax.terms.term import (
    ASYNC,
    GETTER,
    STAR_EXPORT,
    THIS,
    WHOLE_EXPORT,
    Kind,
    Term,
    is_call_of,
)

# The expressions that may make a member another name for something.
_ALIASING = (Kind.NAME, Kind.MEMBER, Kind.CALL, Kind.CHOICE, Kind.BINARY)
# The exported values that need no label of their own.
_ALREADY_NAMED = (Kind.NAME, Kind.MEMBER, Kind.MODULE, *DEFINITIONS)
_TEXTS = (Kind.STRING, Kind.TEMPLATE, Kind.BINARY)


class Definitions:
    """Fills in an outline's `shapes`, `exports`, `stars`, `aliases`, `bases` and `texts`."""

    def __init__(self, resolver: Resolver, outline: Outline) -> None:
        self._resolver = resolver
        self._outline = outline
        self._member_values: list[tuple[Label, Term]] = []
        self._constants: list[tuple[Label, Term]] = []

    def read(self, body: Term) -> None:
        """Labels come first, since what an expression refers to depends on them."""
        exports_and_assignments = body.find_all(Kind.EXPORT, Kind.ASSIGN)
        self._label_variables()
        for term in exports_and_assignments:
            if term.kind is Kind.EXPORT:
                self._define(_export_label(term.text), term.parts[0])

        for term in exports_and_assignments:
            if term.kind is Kind.EXPORT:
                self._add_export(term.text, term.parts[0])
            elif term.parts[0].kind is Kind.MEMBER:
                self._add_assigned_member(*term.parts)
        self._add_top_level_variables()
        self._add_bases()
        self._add_member_aliases()
        self._add_texts()

    def _label_variables(self) -> None:
        for variable in dict.fromkeys(self._resolver.scopes.variables.values()):
            if variable.label.startswith(THIS):
                continue
            for value in variable.values:
                self._define(variable.label, value)

    def _define(self, label: Label, value: Term) -> None:
        if is_call_of(value, "Object.freeze") and len(value.parts) > 1:
            value = value.parts[1]
        if value.kind not in DEFINITIONS:
            return
        self._resolver.labels[value] = label
        self._outline.shapes[label] = _shape(value)
        for pair in value.parts:
            if pair.kind is Kind.PAIR and pair.parts[0].kind in (Kind.KEY, Kind.STRING):
                self._define_member(f"{label}.{pair.parts[0].text}", pair.parts[1])

    def _define_member(self, label: Label, value: Term) -> None:
        self._outline.shapes.setdefault(label, Shape.VALUE)
        self._define(label, value)
        self._constants.append((label, value))
        if value.kind in _ALIASING:
            self._member_values.append((label, value))

    def _add_assigned_member(self, target: Term, value: Term) -> None:
        root, *path = self._resolver.only_origin(target)
        if root != OWN or COMPUTED in path:
            return
        label = ".".join(path)
        self._define_member(label, value)
        if value.kind not in DEFINITIONS:
            # It may hold something else before this, or instead.
            self._member_values.append((label, Term(Kind.OTHER, value.line)))

    def _add_export(self, name: str, value: Term) -> None:
        outline = self._outline
        if name == STAR_EXPORT:
            outline.stars.append(value.text)
            return
        origins = self._resolver.origins(value)
        if value.kind not in _ALREADY_NAMED:
            label = _export_label(name)
            outline.shapes.setdefault(label, Shape.VALUE)
            outline.aliases[label] = origins
            self._constants.append((label, value))
            origins = ((OWN, label),)
        earlier = outline.exports.get(name, ())
        outline.exports[name] = tuple(dict.fromkeys(earlier + origins))
        if name == WHOLE_EXPORT and value.kind is Kind.OBJECT:
            self._add_spread_modules(value)

    def _add_spread_modules(self, exported: Term) -> None:
        """`module.exports = { ...require("a") }` passes on all of `a`."""
        for part in exported.parts:
            if part.kind is not Kind.SPREAD:
                continue
            origin = self._resolver.only_origin(part.parts[0])
            if len(origin) == 1 and is_imported(origin):
                self._outline.stars.append(origin[0])

    def _add_top_level_variables(self) -> None:
        for name, variable in self._resolver.scopes.top_level.items():
            self._outline.shapes.setdefault(name, Shape.VALUE)
            if variable.only_value:
                self._constants.append((name, variable.only_value))
            aliases = self._resolver.assigned_to(variable)
            if not aliases:
                continue
            if holds_definition(variable):
                aliases += NOTHING_KNOWN
            self._outline.aliases[name] = aliases

    def _add_bases(self) -> None:
        for definition, label in list(self._resolver.labels.items()):
            if definition.kind is Kind.CLASS:
                self._outline.classes.append(label)
            if not _inherits(definition):
                continue
            origins: tuple[Origin, ...] = ()
            for base in definition.parts[0].parts:
                origins += self._resolver.origins(_without_subscript(base))
            self._outline.bases[label] = origins

    def _add_member_aliases(self) -> None:
        aliases = self._outline.aliases
        for label, value in self._member_values:
            aliases[label] = aliases.get(label, ()) + self._resolver.origins(value)

    def _add_texts(self) -> None:
        for label, value in self._constants:
            if value.kind in _TEXTS:
                self._outline.texts[label] = self._resolver.pieces(value)


def _export_label(name: str) -> Label:
    return f"%{name}"


def _inherits(definition: Term) -> bool:
    return definition.kind is Kind.CLASS and bool(definition.parts[0].parts)


def _without_subscript(base: Term) -> Term:
    """`Store` for Python's `Store[User]`."""
    if base.kind is Kind.MEMBER and base.parts[1].kind is not Kind.KEY:
        return base.parts[0]
    return base


def _shape(definition: Term) -> Shape:
    if definition.kind is Kind.FUNCTION:
        if GETTER in definition.text:
            return Shape.VALUE
        if ASYNC in definition.text:
            return Shape.ASYNC
        return Shape.FUNCTION
    if _inherits(definition) or any(part.kind is Kind.SPREAD for part in definition.parts):
        return Shape.VALUE
    return Shape.CLOSED
