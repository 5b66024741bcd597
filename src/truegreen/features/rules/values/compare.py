"""Values rules: what two selectors yield must agree."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.config.rules import RELATIONS, Relation, Rule
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.values.data import Place, from_data, identity, names_of, shown
from truegreen.features.rules.values.files import ValueFiles
from truegreen.features.rules.values.places import place_of
from truegreen.features.rules.values.select import Selection, Unselectable
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding


class _Side(NamedTuple):
    title: str
    path: str
    # A shell has only text, so its "3" is another file's 3.
    is_untyped: bool
    value: object


class _Difference(NamedTuple):
    """`at` is the value or key to point at, on `side`, and `keys` lead to it."""

    side: _Side
    at: object
    keys: tuple[str, ...]
    message: str


def judge_values(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    files = ValueFiles(sources)
    left = _side(rule.values, files, evidence)
    rights = {
        it: _side(getattr(rule, it), files, evidence)
        for it in RELATIONS
        if getattr(rule, it) is not None
    }
    if left is None:
        return
    evidence.count(_size(left.value), f"values of {left.title}")
    for relation, right in rights.items():
        if right is None:
            continue
        if relation == "disjoint_from" and _size(left.value):
            kinds = {_kind(value, left, right) for value in _members(left.value)}
            alike = sum(_kind(value, left, right) in kinds for value in _members(right.value))
            evidence.expect(
                alike, 1, f"values of {right.title} that are of a type in {left.title}", "min"
            )
        for found in _Comparison(relation, left, right).differences(left.value, right.value, ()):
            path, line = place_of(found.at, found.side.path, sources)
            names = (*found.keys[:1], ".".join(found.keys), *names_of(found.at))
            evidence.find(Finding(path=path, line=line or None, message=found.message), names)


def _side(operand: object, files: ValueFiles, evidence: Evidence) -> _Side | None:
    if not isinstance(operand, str):
        return _Side(
            "the rule's list", evidence.config, False, from_data(operand, Place(evidence.config))
        )
    selection = Selection(operand, files)
    try:
        value = selection.value()
    except Unselectable as error:
        evidence.add_doubt(error.diagnostic)
        return None
    return _Side(operand, selection.paths[0], any(map(files.is_shell, selection.paths)), value)


def _size(value: object) -> int:
    return len(value) if isinstance(value, list | dict) else int(value is not None)


def _kind(value: object, left: _Side, right: _Side) -> object:
    return identity(value, is_untyped=left.is_untyped or right.is_untyped)[0]


class _Comparison:
    def __init__(self, relation: Relation, left: _Side, right: _Side) -> None:
        self._relation = relation
        self._left, self._right = left, right

    def differences(
        self, left: object, right: object, keys: tuple[str, ...]
    ) -> Iterator[_Difference]:
        """Beside a list, a lone value is a list of one, and an object at the top is its keys."""
        are_objects = isinstance(left, dict) and isinstance(right, dict)
        is_listed = isinstance(left, list) and isinstance(right, list)
        if self._relation == "disjoint_from":
            for value in self._among(_members(left), _members(right), is_there=True):
                message = f"{shown(value)} is in both {self._left.title} and {self._right.title}"
                yield _Difference(self._left, value, keys, message)
        elif isinstance(left, dict) and isinstance(right, dict):
            yield from self._missing(list(left), list(right), keys, are_keys=are_objects)
            for key in (key for key in left if key in right):
                yield from self.differences(left[key], right[key], (*keys, key))
        elif is_listed or (
            not keys and (isinstance(left, list | dict) or isinstance(right, list | dict))
        ):
            yield from self._missing(_members(left), _members(right), keys, are_keys=False)
        elif self._among([left], [right], is_there=False):
            subject = ".".join(keys) or "the value"
            message = f"{subject} is {shown(left)} in {self._left.title}, but {shown(right)} in {self._right.title}"
            yield _Difference(self._left, keys[-1] if keys else left, keys, message)

    def _missing(
        self, left: list[object], right: list[object], keys: tuple[str, ...], *, are_keys: bool
    ) -> Iterator[_Difference]:
        directions = [
            (self._left, left, self._right, right),
            (self._right, right, self._left, left),
        ]
        for side, values, other, others in directions[: 2 if self._relation == "equals" else 1]:
            for value in self._among(values, others, is_there=False):
                subject = shown(value) + (f" in {'.'.join(keys)}" if keys else "")
                message = f"{subject} is in {side.title}, but missing from {other.title}"
                yield _Difference(side, value, (*keys, str(value)) if are_keys else keys, message)

    def _among(self, values: list[object], others: list[object], *, is_there: bool) -> list[object]:
        is_untyped = self._left.is_untyped or self._right.is_untyped
        there = {identity(other, is_untyped=is_untyped) for other in others}
        return [
            value
            for value in values
            if (identity(value, is_untyped=is_untyped) in there) == is_there
        ]


def _members(value: object) -> list[object]:
    return list(value) if isinstance(value, list | dict) else [value]
