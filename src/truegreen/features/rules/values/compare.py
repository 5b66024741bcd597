"""Values rules: what two selectors yield must agree."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from truegreen.config.rules import RELATIONS, Relation, Rule
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.values.data import (
    Comparable,
    Place,
    comparable,
    from_document,
    names_of,
    shown,
)
from truegreen.features.rules.values.files import ValueFiles
from truegreen.features.rules.values.places import finding_at
from truegreen.features.rules.values.select import Selection, Unselectable
from truegreen.graph.code.sources import Sources

# The keys that lead from a side's whole value to a part of it.
Keys = tuple[str, ...]


class _Side(NamedTuple):
    title: str
    path: str
    value: object
    # A shell has only text, so its "3" is another file's 3.
    is_untyped: bool = False


class _Difference(NamedTuple):
    side: _Side
    # The value or the key to point at.
    at: object
    keys: Keys
    message: str

    def exemption_names(self) -> list[str]:
        return [*self.keys[:1], ".".join(self.keys), *names_of(self.at)]


def judge_values(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    """Each difference is a finding. A side that cannot be worked out is a doubt."""
    files = ValueFiles(sources)
    left = _read_side(rule.values, files, evidence)
    rights: dict[Relation, _Side] = {}
    for relation in RELATIONS:
        if right := _read_side(getattr(rule, relation), files, evidence):
            rights[relation] = right
    if left is None:
        return

    evidence.count_examined(_size(left.value), f"values of {left.title}")
    for relation, right in rights.items():
        comparison = _Comparison(relation, left, right)
        if relation == "disjoint_from" and _size(left.value):
            # Values of different types are always disjoint, which would prove nothing.
            what = f"values of {right.title} that are of a type in {left.title}"
            evidence.expect_at_least(comparison.count_comparable(), 1, what, "min")
        for difference in comparison.differences():
            finding = finding_at(difference.at, difference.side.path, difference.message, sources)
            evidence.add_finding(finding, difference.exemption_names())


def _read_side(operand: object, files: ValueFiles, evidence: Evidence) -> _Side | None:
    """An operand is a selector, or values that the rule lists itself."""
    if operand is None:
        return None
    if not isinstance(operand, str):
        listed = from_document(operand, Place(evidence.config))
        return _Side("the rule's list", evidence.config, listed)
    selection = Selection(operand, files)
    try:
        value = selection.value()
    except Unselectable as error:
        evidence.add_doubt(error.diagnostic)
        return None
    is_untyped = any(map(files.is_shell, selection.paths))
    return _Side(operand, selection.paths[0], value, is_untyped)


class _Comparison:
    def __init__(self, relation: Relation, left: _Side, right: _Side) -> None:
        self._relation = relation
        self._left = left
        self._right = right
        self._is_untyped = left.is_untyped or right.is_untyped

    def count_comparable(self) -> int:
        """How many values on the right have the type of some value on the left."""
        types = {self._key(value).type for value in _members(self._left.value)}
        return sum(self._key(value).type in types for value in _members(self._right.value))

    def differences(self) -> Iterator[_Difference]:
        if self._relation == "disjoint_from":
            return self._overlap()
        return self._compare(self._left.value, self._right.value, ())

    def _key(self, value: object) -> Comparable:
        return comparable(value, is_untyped=self._is_untyped)

    def _overlap(self) -> Iterator[_Difference]:
        on_the_right = set(map(self._key, _members(self._right.value)))
        for value in _members(self._left.value):
            if self._key(value) in on_the_right:
                message = f"{shown(value)} is in both {self._left.title} and {self._right.title}"
                yield _Difference(self._left, value, (), message)

    def _compare(self, left: object, right: object, keys: Keys) -> Iterator[_Difference]:
        if isinstance(left, dict) and isinstance(right, dict):
            for difference in self._compare_members(left, right, keys):
                yield difference._replace(keys=(*keys, str(difference.at)))
            for key in left:
                if key in right:
                    yield from self._compare(left[key], right[key], (*keys, key))
        elif _are_compared_as_lists(left, right, keys):
            yield from self._compare_members(left, right, keys)
        elif self._key(left) != self._key(right):
            yield self._mismatch(left, right, keys)

    def _compare_members(self, left: object, right: object, keys: Keys) -> Iterator[_Difference]:
        left_part = self._left._replace(value=left)
        right_part = self._right._replace(value=right)
        yield from self._missing(left_part, right_part, keys)
        if self._relation == "equals":
            yield from self._missing(right_part, left_part, keys)
            yield from self._repeated(left_part, right_part, keys)
            yield from self._repeated(right_part, left_part, keys)

    def _repeated(self, side: _Side, other: _Side, keys: Keys) -> Iterator[_Difference]:
        """The values that one side has more often than the other, each where it stands last."""
        here = Counter(map(self._key, _members(side.value)))
        there = Counter(map(self._key, _members(other.value)))
        lasts = {self._key(value): value for value in _members(side.value)}
        for key, value in lasts.items():
            if 0 < there[key] < here[key]:
                message = (
                    f"{_subject(value, keys)} is {here[key]} times in {side.title}, "
                    f"but {_times(there[key])} in {other.title}"
                )
                yield _Difference(side, value, keys, message)

    def _missing(self, side: _Side, other: _Side, keys: Keys) -> Iterator[_Difference]:
        present = set(map(self._key, _members(other.value)))
        for value in _members(side.value):
            if self._key(value) in present:
                continue
            subject = _subject(value, keys)
            message = f"{subject} is in {side.title}, but missing from {other.title}"
            yield _Difference(side, value, keys, message)

    def _mismatch(self, left: object, right: object, keys: Keys) -> _Difference:
        subject = ".".join(keys) or "the value"
        message = (
            f"{subject} is {shown(left)} in {self._left.title}, "
            f"but {shown(right)} in {self._right.title}"
        )
        if keys:
            return _Difference(self._left, keys[-1], keys, message)
        return _Difference(self._left, left, keys, message)


def _are_compared_as_lists(left: object, right: object, keys: Keys) -> bool:
    """At the top, a lone value beside a list is a list of one, and an object is its keys."""
    if keys:
        return isinstance(left, list) and isinstance(right, list)
    return isinstance(left, list | dict) or isinstance(right, list | dict)


def _subject(value: object, keys: Keys) -> str:
    if keys:
        return f"{shown(value)} in {'.'.join(keys)}"
    return shown(value)


def _times(count: int) -> str:
    if count == 1:
        return "once"
    return f"{count} times"


def _members(value: object) -> list[object]:
    if isinstance(value, list | dict):
        return list(value)
    return [value]


def _size(value: object) -> int:
    if value is None:
        return 0
    return len(_members(value))
