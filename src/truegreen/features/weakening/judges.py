"""The ways in which one edited value can ask less than it did."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from truegreen.config.schema import Policy
from truegreen.model.globs import matching
from truegreen.model.weakening import Loss
from truegreen.model.words import some

_WIDEST = 80


@dataclass(frozen=True)
class Edit:
    before: Any
    after: Any
    old: Policy
    new: Policy
    files: Sequence[str]

    def __str__(self) -> str:
        return f"was {_written(self.before)}, and is {_written(self.after)}"


Found = Iterator[tuple[Loss, str]]
Judge = Callable[[Edit], Found]


def harmless(_edit: Edit) -> Found:
    return iter(())


def changed(edit: Edit) -> Found:
    """Only a person can tell whether the new value asks as much."""
    yield Loss.CHANGED, str(edit)


def changed_if_set(edit: Edit) -> Found:
    """To set it asks more."""
    return changed(edit) if edit.before else harmless(edit)


def along(kind: Loss, *values: object) -> Judge:
    """Values go from the strictest on. Those in a tuple are alike."""
    ranks = {
        one: rank
        for rank, alike in enumerate(values)
        for one in (alike if isinstance(alike, tuple) else [alike])
    }
    return lambda edit: iter([(kind, str(edit))] if ranks[edit.after] > ranks[edit.before] else [])


def by_default(judge: Judge, default: Callable[[Policy], object]) -> Judge:
    """For a key that takes its value from elsewhere when it is unset."""

    def filled(edit: Edit) -> Found:
        before = default(edit.old) if edit.before is None else edit.before
        return judge(
            replace(
                edit, before=before, after=default(edit.new) if edit.after is None else edit.after
            )
        )

    return filled


def lowered(edit: Edit) -> Found:
    if (edit.after or 0) < (edit.before or 0):
        yield Loss.LOWERED, str(edit)


def each_lowered(edit: Edit) -> Found:
    for name, before in edit.before.items():
        for kind, words in lowered(replace(edit, before=before, after=edit.after.get(name))):
            yield kind, f"for {name} {words}"


def lifted(edit: Edit) -> Found:
    if edit.before is not None and edit.after is None:
        yield Loss.OPENED, str(edit)


def gained(kind: Loss) -> Judge:
    return lambda edit: _difference(kind, "gains", edit.after, edit.before)


def lost(edit: Edit) -> Found:
    return _difference(Loss.NARROWED, "loses", edit.before, edit.after)


def lost_entries(edit: Edit) -> Found:
    """For a table, in which a changed value is the loss of the old one."""
    pairs = (
        [{key: one} for key, value in table.items() for one in _items(value)]
        for table in (edit.before, edit.after)
    )
    return _difference(Loss.NARROWED, "loses", *pairs)


def matches_fewer(edit: Edit) -> Found:
    return _difference(Loss.NARROWED, "no longer matches", *_matches(edit))


def matches_more(edit: Edit) -> Found:
    return _difference(Loss.EXEMPTED, "now matches", *reversed(_matches(edit)))


def unless_unset(judge: Judge) -> Judge:
    """For a key whose default the config does not show."""
    return lambda edit: (changed if None in (edit.before, edit.after) else judge)(edit)


def _matches(edit: Edit) -> list[list[str]]:
    return [
        matching(tuple(_items(globs)), edit.files) if globs else []
        for globs in (edit.before, edit.after)
    ]


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, tuple | list | dict) else [value] if value else []


def _difference(kind: Loss, verb: str, these: Any, those: Any) -> Found:
    others = set(map(repr, _items(those)))
    if items := [item for item in _items(these) if repr(item) not in others]:
        yield kind, f"{verb} {some(map(_written, items))}"


def _written(value: object) -> str:
    text = (
        "unset"
        if value is None
        else json.dumps(msgspec.to_builtins(value), ensure_ascii=False).removesuffix(".0")
    )
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}..."
