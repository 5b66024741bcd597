"""Gives a label to each function, class and object that has a name, and notes what else a name stands for."""

from truegreen.syntax.outline.facts import COMPUTED, OWN, Label, Outline, Shape
from truegreen.syntax.outline.meaning import DEFINITIONS, NOTHING_KNOWN, Meaning
from truegreen.syntax.terms.term import WHOLE_EXPORT, Kind, Term, dotted


class Definitions:
    """Labels come first, since what an expression refers to depends on them."""

    def __init__(self, meaning: Meaning, outline: Outline) -> None:
        self._meaning = meaning
        self._outline = outline
        self._members: list[tuple[Label, Term]] = []
        self._constants: list[tuple[Label, Term]] = []

    def read(self, body: Term) -> None:
        meaning, outline = self._meaning, self._outline
        terms = [
            term for term in body.walk() if term.kind is Kind.EXPORT or term.kind is Kind.ASSIGN
        ]
        for variable in dict.fromkeys(meaning.scopes.variables.values()):
            for value in variable.values if not variable.label.startswith("%this") else ():
                self._define(variable.label, value)
        for term in terms:
            if term.kind is Kind.EXPORT:
                self._define(f"%{term.text}", term.parts[0])
        for term in terms:
            if term.kind is Kind.EXPORT:
                self._export(term.text, term.parts[0])
            elif term.parts[0].kind is Kind.MEMBER:
                self._add_member(*term.parts)
        for name, variable in meaning.scopes.top_level.items():
            outline.shapes.setdefault(name, Shape.VALUE)
            if variable.only_value:
                self._constants.append((name, variable.only_value))
            if given := meaning.given(variable):
                is_defined = any(value.kind in DEFINITIONS for value in variable.values)
                outline.aliases[name] = (*given, *NOTHING_KNOWN) if is_defined else given
        for definition, label in list(meaning.labels.items()):
            if definition.kind is Kind.CLASS and (bases := definition.parts[0].parts):
                outline.bases[label] = tuple(
                    origin for base in bases for origin in meaning.origins(_unsubscripted(base))
                )
        for label, value in self._members:
            outline.aliases[label] = (*outline.aliases.get(label, ()), *meaning.origins(value))
        for label, value in self._constants:
            if value.kind in (Kind.STRING, Kind.TEMPLATE, Kind.BINARY):
                outline.texts[label] = meaning.pieces(value)

    def _define(self, label: Label, value: Term) -> None:
        if (
            value.kind is Kind.CALL
            and dotted(value.parts[0]) == "Object.freeze"
            and value.parts[1:]
        ):
            value = value.parts[1]
        if value.kind not in DEFINITIONS:
            return
        self._meaning.labels[value] = label
        self._outline.shapes[label] = _shape(value)
        for pair in value.parts:
            if pair.kind is Kind.PAIR and pair.parts[0].kind in (Kind.KEY, Kind.STRING):
                self._define_member(f"{label}.{pair.parts[0].text}", pair.parts[1])

    def _define_member(self, label: Label, value: Term) -> None:
        self._outline.shapes.setdefault(label, Shape.VALUE)
        self._define(label, value)
        self._constants.append((label, value))
        if value.kind in (Kind.NAME, Kind.MEMBER, Kind.CALL, Kind.CHOICE, Kind.BINARY):
            self._members.append((label, value))

    def _add_member(self, target: Term, value: Term) -> None:
        root, *path = self._meaning.only_origin(target)
        if root == OWN and COMPUTED not in path:
            self._define_member(".".join(path), value)
            if value.kind not in DEFINITIONS:  # It may hold something else before this, or instead.
                self._members.append((".".join(path), Term(Kind.OTHER, value.line)))

    def _export(self, name: str, value: Term) -> None:
        outline, origins = self._outline, self._meaning.origins(value)
        if name == "*":
            outline.stars.append(value.text)
            return
        if value.kind not in (Kind.NAME, Kind.MEMBER, Kind.MODULE, *DEFINITIONS):
            outline.shapes.setdefault(f"%{name}", Shape.VALUE)
            self._constants.append((f"%{name}", value))
            outline.aliases[f"%{name}"], origins = origins, ((OWN, f"%{name}"),)
        outline.exports[name] = tuple(dict.fromkeys((*outline.exports.get(name, ()), *origins)))
        if name == WHOLE_EXPORT and value.kind is Kind.OBJECT:
            spread = (
                self._meaning.only_origin(part.parts[0])
                for part in value.parts
                if part.kind is Kind.SPREAD
            )
            outline.stars += (
                origin[0] for origin in spread if len(origin) == 1 and origin[0][0] != "<"
            )


def _unsubscripted(base: Term) -> Term:
    """`Store` for Python's `Store[User]`."""
    return (
        base.parts[0] if base.kind is Kind.MEMBER and base.parts[1].kind is not Kind.KEY else base
    )


def _shape(definition: Term) -> Shape:
    if definition.kind is Kind.FUNCTION and "getter" in definition.text:
        return Shape.VALUE
    if definition.kind is Kind.FUNCTION:
        return Shape.ASYNC if "async" in definition.text else Shape.FUNCTION
    inherits = definition.kind is Kind.CLASS and bool(definition.parts[0].parts)
    return (
        Shape.VALUE
        if inherits or any(part.kind is Kind.SPREAD for part in definition.parts)
        else Shape.CLOSED
    )
