"""Values on their way to an adapter and back. All but strings, booleans, null and finite numbers travel tagged."""

import json
import math
from typing import Any, Literal

from msgspec import Struct

from truegreen.model.values import ABSENT

_NUMBERS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_WIDEST = 600


class Foreign(Struct, frozen=True):
    """A value that Python lacks, or that cannot travel, by its description."""

    text: str


UNDEFINED = Foreign("undefined")


class Answer(Struct, frozen=True):
    """What a stub does when it is called. From a `trouble` on, the adapter's timers fire without waiting."""

    how: Literal["returns", "throws", "times out", "hangs"]
    value: Any = None
    trouble: bool = True


class Stub(Struct, frozen=True):
    """A function for the adapter to call. Its last answer is repeated."""

    answers: tuple[Answer, ...]


class Store(Struct, frozen=True):
    """A table that starts empty, and lasts through the calls of one case."""


def encode(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return ["number", _NUMBERS[str(value)]]
        case None | str() | int() | float():
            return value
        case list() | tuple():
            return ["list", list(map(encode, value))]
        case dict():
            return ["table", {key: encode(item) for key, item in value.items()}]
        case Stub(answers):
            return [
                "stub",
                [{"how": a.how, "value": encode(a.value), "trouble": a.trouble} for a in answers],
            ]
        case Store():
            return ["store"]
        case Foreign():
            return ["undefined"]
    return value.isoformat()  # TOML's dates and times.


def decode(sent: Any) -> Any:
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


def same(one: Any, other: Any) -> bool:
    """Equality in which true is not 1, and NaN is itself."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(
            same(item, other[key]) for key, item in one.items()
        )
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and (
        one == other or (one != one and other != other)
    )


def show(value: Any) -> str:
    text = _written(value)
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST // 2]} ... {text[-_WIDEST // 2 :]}"


def _written(value: Any) -> str:
    match value:
        case dict():
            keys = (key if key.isidentifier() else _written(key) for key in value)
            return "{" + ", ".join(map("{}: {}".format, keys, map(_written, value.values()))) + "}"
        case list():
            return f"[{', '.join(map(_written, value))}]"
        case Stub(answers):
            acts = [
                f"returns {_written(one.value)}" if one.how == "returns" else one.how
                for one in answers
            ]
            return f"<a function that {', then '.join(acts)}>"
        case Store():
            return "store"
        case Foreign(text):
            return text
    return "nothing" if value is ABSENT else json.dumps(value, ensure_ascii=False)
