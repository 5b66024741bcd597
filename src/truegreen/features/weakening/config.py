"""Finds where the config asks less than the base's did, key by key."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, structs

from truegreen.config.load import CONFIG
from truegreen.config.schema import Policy
from truegreen.config.table import Table
from truegreen.context.policy import policy_in
from truegreen.features.weakening.comparisons import ValueChange, changed
from truegreen.features.weakening.keys import COMPARISONS
from truegreen.git.tree import Tree
from truegreen.model.verdict import Refusal
from truegreen.model.weakening import Loss, Weakening


class _Key(Struct, frozen=True):
    """A place in the config, as the user writes it and as `COMPARISONS` does."""

    written: tuple[str, ...] = ()
    generic: tuple[str, ...] = ()

    def field(self, name: str) -> "_Key":
        return _Key((*self.written, name), (*self.generic, name))

    def entry(self, name: str) -> "_Key":
        return _Key((*self.written, name), (*self.generic, "*"))

    @property
    def pattern(self) -> str:
        return ".".join(self.generic)


class _Difference(Struct, frozen=True):
    key: _Key
    before: Any
    after: Any


def config_losses(base: Tree, tree: Tree, policy: Policy, path: str | None) -> list[Weakening]:
    """What the `policy` of `tree`, which is at `path`, has lost since the base."""
    try:
        earlier = policy_in(base)
    except Refusal:
        message = "cannot be compared with the base's, which is not valid"
        return [Weakening(Loss.CHANGED, path or CONFIG, None, message)]
    if earlier is None:
        return []
    return list(losses(earlier.policy, policy, path or earlier.path or CONFIG, list(tree.blobs)))


def blocked_weakening(base: Tree) -> bool:
    """Whether the base's config had `weakening = "block"`. One that is not valid has nothing."""
    try:
        earlier = policy_in(base)
    except Refusal:
        return False
    return earlier is not None and earlier.policy.weakening == "block"


def losses(old: Policy, new: Policy, path: str, files: Sequence[str]) -> Iterator[Weakening]:
    """What `new` has lost. `files` are those of the new tree, by which globs are compared."""
    for difference in _differences(_Key(), old.as_written(), new.as_written()):
        key = ".".join(difference.key.written)
        if _is_removed_table(difference):
            yield Weakening(Loss.REMOVED, path, key, "is removed")
            continue
        compare = COMPARISONS.get(difference.key.pattern, changed)
        change = ValueChange(difference.before, difference.after, old, new, files)
        for finding in compare(change):
            yield Weakening(finding.kind, path, key, finding.message)


def _is_removed_table(difference: _Difference) -> bool:
    if difference.key.pattern in COMPARISONS:
        return False
    return isinstance(difference.before, Table) and difference.after is None


def _differences(key: _Key, before: Any, after: Any) -> Iterator[_Difference]:
    """Each key whose value differs. A table that has a comparison of its own is taken whole."""
    if before == after:
        return
    if key.pattern in COMPARISONS:
        yield _Difference(key, before, after)
    elif before is None and isinstance(after, Table):
        return  # A new table asks more.
    elif isinstance(before, Table) and after is not None:
        yield from _field_differences(key, before, after)
    elif isinstance(before, dict):
        yield from _entry_differences(key, before, after)
    else:
        yield _Difference(key, before, after)


def _field_differences(key: _Key, before: Table, after: Table) -> Iterator[_Difference]:
    for field in structs.fields(before):
        old_value = getattr(before, field.name)
        new_value = getattr(after, field.name)
        yield from _differences(key.field(field.encode_name), old_value, new_value)


def _entry_differences(
    key: _Key, before: dict[str, Table], after: dict[str, Table]
) -> Iterator[_Difference]:
    """For tables that the user names, such as gates. One that was only renamed is the same."""
    added = [table for name, table in after.items() if name not in before]
    for name, table in before.items():
        if name not in after and table in added:
            added.remove(table)
        else:
            yield from _differences(key.entry(name), table, after.get(name))
