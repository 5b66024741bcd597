"""Makes users' text safe to print: it can move no cursor, and give no command to a CI log."""

import os
import re
from typing import TextIO

from truegreen.model.words import plain as plain

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_WIDEST, _LEAD = 400, 8
_COLOURS = {
    "pass": "1;32",
    "fail": "1;31",
    "incomplete": "1;33",
    "warning": "33",
    "weakened": "1;33",
    "error": "1;31",
}


def printed_lines(text: str) -> list[str]:
    """A program's output as a terminal would leave it, without its colours."""
    return [
        line.rstrip("\r").rpartition("\r")[2] for line in uncoloured(text).strip("\n").split("\n")
    ]


def clipped(text: str, most: int) -> list[str]:
    """The first lines. pytest names an error only after the code that led to it, so most of that gives way."""
    lines = printed_lines(text)
    error = next((index for index, line in enumerate(lines) if line.startswith("E   ")), 0)
    if len(lines) > most and (left_out := min(error - _LEAD, len(lines) - most + 1)) > 1:
        lines[:left_out] = [f"... {left_out} earlier lines"]
    shown = [line if len(line) <= _WIDEST else f"{line[:_WIDEST]}..." for line in lines[:most]]
    return shown + ([f"... and {len(lines) - most} more lines"] if len(lines) > most else [])


def uncoloured(text: str) -> str:
    return _ESCAPES.sub("", text)


def quoted(text: str, most: int) -> list[str]:
    """A program's output as lines behind a bar."""
    return [f"| {line}".rstrip() for line in clipped(text, most)]


def inert_json(text: str) -> str:
    """The same JSON, in which a CI log finds no command."""
    return text.replace("##", "#\\u0023")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def write(stream: TextIO, lines: list[str]) -> None:
    """All human output goes through here. A line that starts with a verdict gets its colour on a terminal."""
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    text = ""
    for line in map(plain, lines):
        word = line.partition(" ")[0].removesuffix(":")
        code = _COLOURS.get(word.lower()) if colour else None
        text += f"\x1b[{code}m{word}\x1b[0m{line[len(word) :]}\n" if code else f"{line}\n"
    stream.write(text)
    stream.flush()
