"""The notation that picks values out of a file: `deploy.sh#APPS`, `pm2.config.js#apps[cron].name`."""

import re
from typing import Literal

from msgspec import Struct

_KEY = re.compile(r"""\.?(?:"([^"]*)"|'([^']*)'|([^.\[\]()"'\s]+))""")
_ARGUMENT = re.compile(r"\((\w+)\)")
_BRACKETS = re.compile(r"\[((?:\\.|\[(?:\\.|[^\]\\])*\]|[^\[\]\\])+)\]")
_FILTER = re.compile(r"([^=!~]+?)\s*(?:(!=|=|~)\s*(.*))?", re.S)
_VIEWS = ("@keys", "@values", "@words")

StepKind = Literal[
    "key", "index", "argument", "*", "has", "=", "!=", "~", "@keys", "@values", "@words"
]


class Step(Struct, frozen=True):
    kind: StepKind
    # As the user wrote it.
    text: str
    key: str = ""
    operand: str = ""


class Selector(Struct, frozen=True):
    file: str
    steps: tuple[Step, ...]


def parse_selector(text: str) -> Selector:
    """Raises ValueError, with the cause, for what is no selector."""
    file, mark, rest = text.partition("#")
    if not (file and mark):
        raise ValueError(f"{text!r} is not of the form FILE#PATH")
    steps = []
    while rest:
        steps.append(_step(rest))
        rest = rest[len(steps[-1].text) :]
    return Selector(file, tuple(steps))


def _step(rest: str) -> Step:
    if found := _ARGUMENT.match(rest):
        return Step("argument", found[0], found[1])
    if found := _BRACKETS.match(rest):
        return _bracketed(found[0], found[1].strip())
    if not (found := _KEY.match(rest)):
        raise ValueError(f"the selector cannot be read from {rest!r} on")
    kinds: tuple[StepKind, ...] = ("*", "@keys", "@values", "@words")
    if kind := next((kind for kind in kinds if kind == found[3]), None):
        return Step(kind, found[0])
    if found[3] and found[3].startswith("@"):
        raise ValueError(
            f"{found[3]} is not one of {', '.join(_VIEWS)}; quote a key that starts with @"
        )
    return Step("key", found[0], found[found.lastindex or 0])


def _bracketed(text: str, inside: str) -> Step:
    if inside == "*":
        return Step("*", text)
    if re.fullmatch(r"-?\d+", inside):
        return Step("index", text, inside)
    if quoted := re.fullmatch(r"""(["'])([^"']*)\1""", inside):
        return Step("key", text, quoted[2])
    if not (found := _FILTER.fullmatch(inside)):
        raise ValueError(f"{text} is not one of [*], [0], [key], [key=v], [key!=v] and [key~regex]")
    if found[2] == "~":
        check_regex(found[3])
        return Step("~", text, found[1], found[3])
    kind: StepKind = "has" if found[2] is None else "=" if found[2] == "=" else "!="
    return Step(kind, text, found[1], re.sub(r"""^(["'])(.*)\1$""", r"\2", found[3] or ""))


def check_regex(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
