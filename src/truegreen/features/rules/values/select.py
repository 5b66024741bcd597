"""Applies a selector to the files that it names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from truegreen.config.faults import nearest
from truegreen.config.selectors import Step, parse_selector
from truegreen.features.rules.values.data import (
    Call,
    Items,
    Place,
    Unknown,
    field_of,
    forced,
    in_order,
    known,
    settled,
    spelled,
    whole,
)
from truegreen.features.rules.values.files import ValueFiles
from truegreen.model.verdict import Diagnostic

_ABSENT = object()
_FANNING = ("*", "has", "=", "!=", "~")


class Unselectable(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class Selected(NamedTuple):
    """`key` is the item's key, if it was taken from an object."""

    value: object
    path: str
    key: str | None = None


class Selection:
    """What a selector yields. Each method raises `Unselectable` if that is gone or cannot be worked out."""

    def __init__(self, text: str, files: ValueFiles) -> None:
        self.text = text
        self._files = files
        self._selector = selector = parse_selector(text)
        self.paths = files.sources.matching((selector.file,))
        self._is_many = len(self.paths) > 1 or self.paths != [selector.file]
        self._is_many |= any(step.kind in _FANNING for step in selector.steps)

    def value(self) -> object:
        """One value, or after a filter or a glob, a list of all that were found, with lists run together."""
        try:
            values = [settled(found.value) for found in self._found()]
        except Unknown as unknown:
            raise self.unknown(unknown) from unknown
        if not self._is_many:
            return values[0]
        return [
            item for value in values for item in (value if isinstance(value, list) else [value])
        ]

    def items(self) -> list[Selected]:
        """What was found, or the items of the lists that were. What lies within them may be unknown."""
        try:
            found = self._found()
            return [
                it
                for one in found
                for it in (_within(one) if isinstance(known(one.value), list) else [one])
            ]
        except Unknown as unknown:
            raise self.unknown(unknown) from unknown

    def unknown(self, unknown: Unknown) -> Unselectable:
        message = f"{self.text} cannot be worked out: {unknown.why}"
        is_call = isinstance(unknown, Call)
        hint = (
            "Select an argument, as with (0)."
            if is_call
            else "Select a part that is written as a constant."
        )
        path, line = unknown.place
        return Unselectable(
            Diagnostic("rule-value-unknown", message, hint, path or self.paths[0], line or None)
        )

    def _found(self) -> list[Selected]:
        if not self.paths:
            hint = "If it was renamed, correct the rule. A path starts at the repository's root."
            raise Unselectable(
                Diagnostic("rule-file-gone", f"{self._selector.file!r} matches no file", hint)
            )
        for found in self._walk():  # That reads each module from which a part of the value comes.
            with suppress(Unknown):
                settled(found.value)
        self._files.admit_outsiders()
        return self._walk()

    def _walk(self) -> list[Selected]:
        found = [Selected(self._files.value(path), path) for path in self.paths]
        for step in self._selector.steps:
            found = [after for before in found for after in self._take(step, before)]
        return found

    def _take(self, step: Step, found: Selected) -> Iterator[Selected]:
        if step.kind in _FANNING:
            if not isinstance(known(found.value), list | dict):
                raise self._gone(step, found, "Only a list or an object has items.")
            yield from (
                item for item in _within(found) if step.kind == "*" or _passes(step, item.value)
            )
        elif (value := _step(step, found.value)) is not _ABSENT:
            yield Selected(
                value,
                found.path,
                step.key if found.key is None and not self._is_many else found.key,
            )
        else:
            owner = forced(found.value)
            is_key = step.kind == "key" and isinstance(owner, dict)
            hint = (
                nearest(step.key, list(owner)[:40]) if is_key and isinstance(owner, dict) else None
            )
            raise self._gone(
                step,
                found,
                hint or "`truegreen rules --select` shows what a shorter selector yields.",
            )

    def _gone(self, step: Step, found: Selected, hint: str) -> Unselectable:
        place: Place = getattr(forced(found.value), "place", Place(found.path))
        message = f"{self.text} finds no {step.text.lstrip('.')}"
        return Unselectable(
            Diagnostic("rule-selector-gone", message, hint, place.path, place.line or None)
        )


def _within(found: Selected) -> list[Selected]:
    value = whole(found.value)
    if isinstance(value, dict):
        return [Selected(item, found.path, key) for key, item in value.items()]
    return [Selected(item, found.path) for item in value] if isinstance(value, list) else []


def _step(step: Step, value: object) -> object:
    if step.kind == "argument":
        return _argument(step.key, value)
    if step.kind == "key":
        return field_of(value, step.key, _ABSENT)
    value = whole(value)
    if step.kind == "index" and isinstance(value, list):
        return (
            in_order(value)[int(step.key)] if -len(value) <= int(step.key) < len(value) else _ABSENT
        )
    if step.kind == "@words":
        return Items(value.split()) if isinstance(value, str) else _ABSENT
    if not isinstance(value, dict):
        return _ABSENT
    return (
        value.get(step.key, _ABSENT)
        if step.kind == "index"
        else Items(value if "k" in step.kind else value.values())
    )


def _argument(key: str, value: object) -> object:
    """In a chain such as `object({…}).strict()`, the one call that has such an argument."""
    calls, value = [], forced(value)
    if not isinstance(value, Call):
        return getattr(known(value), "arguments", {}).get(key, _ABSENT)
    while isinstance(value, Call):
        calls += [value] if key in value.arguments else []
        value = forced(value.receiver)
    if calls[1:]:
        raise Unknown("it is built by several calls that have such an argument", calls[0].place)
    return calls[0].arguments[key] if calls else _ABSENT


def _passes(step: Step, item: object) -> bool:
    for key in step.key.split("."):
        item = field_of(item, key)
    if step.kind == "has":
        return known(item) is not None
    value = settled(item)
    texts = [
        spelled(it) for it in (value if isinstance(value, list) else [value]) if it is not None
    ]
    if step.kind == "~":
        return any(re.search(step.operand, text) for text in texts)
    return (step.operand in texts) == (step.kind == "=")
