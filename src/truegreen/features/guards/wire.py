"""Values on their way to an adapter and back.

Strings, booleans, null and finite numbers travel as JSON. All else is a list that starts with a
tag.
"""

import json
import math
from typing import Any, Literal

from msgspec import Struct

from truegreen.model.values import ABSENT, leaves

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_LONGEST_SHOWN = 600


class Foreign(Struct, frozen=True):
    """A value that Python lacks, or that cannot travel, by its description."""

    text: str


UNDEFINED = Foreign("undefined")


class Answer(Struct, frozen=True):
    """What a stub does when it is called."""

    how: Literal["returns", "throws", "times out", "hangs"]
    value: Any = None
    # From this answer on, the adapter's timers fire without waiting.
    trouble: bool = True


class Stub(Struct, frozen=True):
    """A function for the adapter to call. Its last answer is repeated."""

    answers: tuple[Answer, ...]


class Store(Struct, frozen=True):
    """A table that starts empty, and lasts through the calls of one case."""


def encode(value: Any) -> Any:
    """A value in the form that the probes read."""
    match value:
        case float() if not math.isfinite(value):
            return ["number", _NOT_FINITE[str(value)]]
        case None | str() | int() | float():
            return value
        case list() | tuple():
            return ["list", list(map(encode, value))]
        case dict():
            return ["table", {key: encode(item) for key, item in value.items()}]
        case Stub(answers):
            return ["stub", list(map(_encode_answer, answers))]
        case Store():
            return ["store"]
        case Foreign():
            return ["undefined"]
    return value.isoformat()  # TOML's dates and times.


def _encode_answer(answer: Answer) -> dict[str, Any]:
    return {"how": answer.how, "value": encode(answer.value), "trouble": answer.trouble}


def decode(sent: Any) -> Any:
    """The value that a probe has sent. One with an unknown tag is `Foreign`."""
    match sent:
        case ["list", items]:
            return list(map(decode, items))
        case ["table", entries]:
            return {key: decode(item) for key, item in entries.items()}
        case ["number", name]:
            return float(name)
        case ["undefined"]:
            return UNDEFINED
        case [_, text]:
            return Foreign(text)
    return sent


def as_received(value: Any) -> Any:
    """A value of the config as an adapter gets it, with dates as strings."""
    return decode(encode(value))


def holds_undefined(value: Any) -> bool:
    """Whether an argument has an `undefined` anywhere, and so cannot be sent to Python."""
    if isinstance(value, Stub):
        value = [answer.value for answer in value.answers]
    return any(leaf is UNDEFINED for _, leaf in leaves(value))


def is_nan(value: Any) -> bool:
    """Whether a value of any type is the float NaN."""
    return isinstance(value, float) and math.isnan(value)


def same(one: Any, other: Any) -> bool:
    """Equality in which true is not 1, and NaN is itself."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return bool(one == other) or (is_nan(one) and is_nan(other))


def show(value: Any) -> str:
    """A value for people, much as JavaScript writes it. A long one loses its middle."""
    text = _written(value)
    if len(text) <= _LONGEST_SHOWN:
        return text
    half = _LONGEST_SHOWN // 2
    return f"{text[:half]} ... {text[-half:]}"


def _written(value: Any) -> str:
    match value:
        case dict():
            entries = [f"{_written_key(key)}: {_written(item)}" for key, item in value.items()]
            return "{" + ", ".join(entries) + "}"
        case list():
            return "[" + ", ".join(map(_written, value)) + "]"
        case Stub(answers):
            return f"<a function that {', then '.join(map(_written_answer, answers))}>"
        case Store():
            return "store"
        case Foreign(text):
            return text
    if value is ABSENT:
        return "nothing"
    return json.dumps(value, ensure_ascii=False)


def _written_key(key: str) -> str:
    if key.isidentifier():
        return key
    return _written(key)


def _written_answer(answer: Answer) -> str:
    if answer.how == "returns":
        return f"returns {_written(answer.value)}"
    return answer.how
