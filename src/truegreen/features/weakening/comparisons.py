"""The ways in which one edited value of the config can ask less than it did.

Each is a *comparison*: a function from a changed value to what was lost by the change.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Struct, structs

from truegreen.config.globs import matching
from truegreen.config.schema import Policy
from truegreen.model.weakening import Loss
from truegreen.model.words import some

_LONGEST_VALUE = 80


class ValueChange(Struct, frozen=True):
    """The two values of one key, with the configs around them."""

    before: Any
    after: Any
    old_policy: Policy
    new_policy: Policy
    # The files of the new tree. Globs are compared by which of these they match.
    files: Sequence[str]

    def with_values(self, before: object, after: object) -> "ValueChange":
        """The same change of config, seen through other values."""
        return structs.replace(self, before=before, after=after)

    def describe(self) -> str:
        """Both values, as the rest of a sentence that starts with the key."""
        return f"was {_show(self.before)}, and is {_show(self.after)}"


class Finding(Struct, frozen=True):
    """One thing that was lost. `message` is the rest of a sentence that starts with the key."""

    kind: Loss
    message: str


Comparison = Callable[[ValueChange], list[Finding]]


def harmless(_change: ValueChange) -> list[Finding]:
    """For a key that has no bearing on what the check asks."""
    return []


def changed(change: ValueChange) -> list[Finding]:
    """For a key where only a person can tell whether the new value asks as much."""
    return [Finding(Loss.CHANGED, change.describe())]


def changed_if_was_set(change: ValueChange) -> list[Finding]:
    """For a key that asks more when it is first set."""
    if not change.before:
        return []
    return changed(change)


def changed_if_now_set(change: ValueChange) -> list[Finding]:
    """For a key that names someone whose word is taken. To unset it asks more."""
    if not change.after:
        return []
    return changed(change)


def lowered(change: ValueChange) -> list[Finding]:
    """For a minimum, which is 0 when it is unset."""
    if (change.after or 0) < (change.before or 0):
        return [Finding(Loss.LOWERED, change.describe())]
    return []


def each_lowered(change: ValueChange) -> list[Finding]:
    """For a table of minimums."""
    findings = []
    for name, before in change.before.items():
        for finding in lowered(change.with_values(before, change.after.get(name))):
            findings.append(Finding(finding.kind, f"for {name} {finding.message}"))
    return findings


def lifted(change: ValueChange) -> list[Finding]:
    """For a restriction that holds whatever its value, as long as it is set."""
    if change.before is not None and change.after is None:
        return [Finding(Loss.OPENED, change.describe())]
    return []


def loses_items(change: ValueChange) -> list[Finding]:
    """For a list in which each item asks for something."""
    return _only_in_first(Loss.NARROWED, "loses", _items(change.before), _items(change.after))


def loses_entries(change: ValueChange) -> list[Finding]:
    """For a table of such lists. A changed value is the loss of the old one."""
    return _only_in_first(Loss.NARROWED, "loses", _entries(change.before), _entries(change.after))


def matches_fewer(change: ValueChange) -> list[Finding]:
    """For globs that choose what is checked."""
    before = _matches(change.before, change.files)
    after = _matches(change.after, change.files)
    return _only_in_first(Loss.NARROWED, "no longer matches", before, after)


def matches_more(change: ValueChange) -> list[Finding]:
    """For globs that choose what is exempt."""
    before = _matches(change.before, change.files)
    after = _matches(change.after, change.files)
    return _only_in_first(Loss.EXEMPTED, "now matches", after, before)


def gains_items(kind: Loss) -> Comparison:
    """For a list in which each item allows something."""

    def compare(change: ValueChange) -> list[Finding]:
        return _only_in_first(kind, "gains", _items(change.after), _items(change.before))

    return compare


def ranked(kind: Loss, *strictest_first: object) -> Comparison:
    """For a key with a few values, in order. Those in a tuple are equally strict."""
    ranks: dict[object, int] = {}
    for rank, values in enumerate(strictest_first):
        if isinstance(values, tuple):
            ranks.update(dict.fromkeys(values, rank))
        else:
            ranks[values] = rank

    def compare(change: ValueChange) -> list[Finding]:
        if ranks[change.after] > ranks[change.before]:
            return [Finding(kind, change.describe())]
        return []

    return compare


def with_default(comparison: Comparison, default: Callable[[Policy], object]) -> Comparison:
    """For a key that takes its value from elsewhere when it is unset."""

    def compare(change: ValueChange) -> list[Finding]:
        before = change.before
        if before is None:
            before = default(change.old_policy)
        after = change.after
        if after is None:
            after = default(change.new_policy)
        return comparison(change.with_values(before, after))

    return compare


def with_unknown_default(comparison: Comparison) -> Comparison:
    """For a key whose default the config does not show, so that only set values compare."""

    def compare(change: ValueChange) -> list[Finding]:
        if change.before is None or change.after is None:
            return changed(change)
        return comparison(change)

    return compare


def of_derived(comparison: Comparison, derive: Callable[[Policy], object]) -> Comparison:
    """For a key whose meaning is worked out from the whole config."""

    def compare(change: ValueChange) -> list[Finding]:
        before = derive(change.old_policy)
        after = derive(change.new_policy)
        return comparison(change.with_values(before, after))

    return compare


def _matches(globs: Any, files: Sequence[str]) -> list[str]:
    if not globs:
        return []
    return matching(tuple(_items(globs)), files)


def _items(value: Any) -> list[Any]:
    """A single value stands for a list of one, and a table for its keys."""
    if isinstance(value, tuple | list | dict):
        return list(value)
    if value:
        return [value]
    return []


def _entries(table: dict[str, Any]) -> list[dict[str, Any]]:
    entries = []
    for key, value in table.items():
        for item in _items(value):
            entries.append({key: item})
    return entries


def _only_in_first(kind: Loss, verb: str, first: list[Any], second: list[Any]) -> list[Finding]:
    """Items are compared by `repr`, since some cannot be hashed, and `1` is not `true`."""
    known = set(map(repr, second))
    extra = [item for item in first if repr(item) not in known]
    if not extra:
        return []
    return [Finding(kind, f"{verb} {some(map(_show, extra))}")]


def _show(value: object) -> str:
    if value is None:
        return "unset"
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False).removesuffix(".0")
    if len(text) > _LONGEST_VALUE:
        return f"{text[:_LONGEST_VALUE]}..."
    return text
