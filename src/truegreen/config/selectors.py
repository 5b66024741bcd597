"""The notation that picks values out of a file.

For example, `deploy.sh#APPS` and `pm2.config.js#apps[cron].name`.
"""

import re
from typing import Literal

from msgspec import Struct

_KEY = r"""\.?(?:"([^"]*)"|'([^']*)'|([^.\[\]()"'\s]+))"""
_ARGUMENT = r"\((\w+)\)"
_BRACKETS = r"\[((?:\\.|\[(?:\\.|[^\]\\])*\]|[^\[\]\\])+)\]"
_UNIQUE = ".@unique"
_FILTER = r"(?s)([^=!~]+?)\s*(?:(!=|=|~)\s*(.*))?"


StepKind = Literal[
    "key", "index", "argument", "*", "has", "=", "!=", "~", "@keys", "@values", "@words"
]
_VIEWS: tuple[StepKind, ...] = ("@keys", "@values", "@words")
_WORD_STEPS: dict[str, StepKind] = {"*": "*", **{view: view for view in _VIEWS}}
_FILTER_STEPS: dict[str | None, StepKind] = {None: "has", "=": "=", "!=": "!="}


class Step(Struct, frozen=True):
    """One part of a selector's path."""

    kind: StepKind
    # As the user wrote it.
    text: str
    key: str = ""
    operand: str = ""


class Selector(Struct, frozen=True):
    """A file, and the steps that lead to values in it."""

    file: str
    steps: tuple[Step, ...]
    # It ends in `.@unique`, so a value that is found again is dropped.
    is_unique: bool = False


def parse_selector(text: str) -> Selector:
    """Raises ValueError, with the cause, for what is no selector."""
    file, mark, rest = text.partition("#")
    if not (file and mark):
        raise ValueError(f"{text!r} is not of the form FILE#PATH")
    is_unique = rest.endswith(_UNIQUE)
    rest = rest.removesuffix(_UNIQUE)
    steps = []
    while rest:
        step = _step(rest)
        steps.append(step)
        rest = rest.removeprefix(step.text)
    return Selector(file, tuple(steps), is_unique)


def _step(rest: str) -> Step:
    if found := re.match(_ARGUMENT, rest):
        return Step("argument", found[0], found[1])
    if found := re.match(_BRACKETS, rest):
        return _bracketed(found[0], found[1].strip())
    if found := re.match(_KEY, rest):
        return _key_step(found)
    raise ValueError(f"the selector cannot be read from {rest!r} on")


def _key_step(found: re.Match[str]) -> Step:
    text = found[0]
    word = found[3]
    if word is None:
        quoted = found[1] or found[2] or ""
        return Step("key", text, quoted)
    if word in _WORD_STEPS:
        return Step(_WORD_STEPS[word], text)
    if word.startswith("@"):
        views = ", ".join([*_VIEWS, "or at the end @unique"])
        raise ValueError(f"{word} is not one of {views}; quote a key that starts with @")
    return Step("key", text, word)


def _bracketed(text: str, inside: str) -> Step:
    if inside == "*":
        return Step("*", text)
    if re.fullmatch(r"-?\d+", inside):
        return Step("index", text, inside)
    if quoted := re.fullmatch(r"""(["'])([^"']*)\1""", inside):
        return Step("key", text, quoted[2])
    found = re.fullmatch(_FILTER, inside)
    if found is None:
        raise ValueError(f"{text} is not one of [*], [0], [key], [key=v], [key!=v] and [key~regex]")
    key, operator, operand = found.groups()
    if operator == "~":
        check_regex(operand)
        return Step("~", text, key, operand)
    unquoted = re.sub(r"""^(["'])(.*)\1$""", r"\2", operand or "")
    return Step(_FILTER_STEPS[operator], text, key, unquoted)


def check_regex(pattern: str) -> None:
    """Raise ValueError, with the cause, unless this is a regular expression."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
