"""What one step of a selector does to one value. Each function may raise `Unknown`."""

import re

from truegreen.config.selectors import Step
from truegreen.features.rules.values.data import (
    Call,
    Items,
    Lookup,
    Made,
    Unknown,
    as_list,
    as_text,
    complete,
    field_of,
    forced,
    fully_known,
    in_order,
    known,
)


def is_filter(step: Step) -> bool:
    """Whether the step yields any number of a value's items, and not exactly one thing."""
    return step.kind in ("*", "has", "=", "!=", "~")


def passes_filter(step: Step, item: object) -> bool:
    """Whether a filter keeps an item."""
    if step.kind == "*":
        return True
    for key in step.key.split("."):
        item = field_of(item, key, None)
    if step.kind == "has":
        return known(item) is not None
    texts = [as_text(value) for value in as_list(fully_known(item)) if value is not None]
    if step.kind == "~":
        return any(re.search(step.operand, text) for text in texts)
    if step.kind == "=":
        return step.operand in texts
    return step.operand not in texts


def take(step: Step, value: object) -> object:
    """What a step that is no filter takes from a value, or `Lookup.ABSENT`."""
    if step.kind == "argument":
        return _argument(step.key, value)
    if step.kind == "key":
        return field_of(value, step.key)
    value = complete(value)
    if step.kind == "index":
        return _item(step.key, value)
    if step.kind == "@words" and isinstance(value, str):
        return Items(value.split())
    if step.kind == "@keys" and isinstance(value, dict):
        return Items(value)
    if step.kind == "@values" and isinstance(value, dict):
        return Items(value.values())
    return Lookup.ABSENT


def _item(index: str, value: object) -> object:
    if isinstance(value, dict):
        return value.get(index, Lookup.ABSENT)
    if isinstance(value, list) and -len(value) <= int(index) < len(value):
        return in_order(value)[int(index)]
    return Lookup.ABSENT


def _argument(key: str, value: object) -> object:
    """In a chain such as `object({…}).strict()`, that of the one call which has it."""
    value = _as_written(value)
    if isinstance(value, Unknown) and not isinstance(value, Call):
        raise value
    calls = []
    while isinstance(value, Call):
        if key in value.arguments:
            calls.append(value)
        value = _as_written(value.receiver)
    if not calls:
        return Lookup.ABSENT
    if len(calls) > 1:
        raise Unknown("it is built by several calls that have such an argument", calls[0].place)
    return calls[0].arguments[key]


def _as_written(value: object) -> object:
    """The call that made a value, if a function of the tree did."""
    value = forced(value)
    if isinstance(value, Made) and value.made_by:
        return value.made_by
    return value
