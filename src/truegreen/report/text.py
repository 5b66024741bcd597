"""Makes users' text safe to print: it can move no cursor, and give no command to a CI log."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TextIO

from truegreen.model.words import plain

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_VERDICT = re.compile(r"(?:PASS|FAIL|INCOMPLETE)(?: \(.*?\))? in \d")
_WIDEST = 400
_LINES_BEFORE_ERROR = 8
_COLOURS = {
    "pass": "1;32",
    "fail": "1;31",
    "incomplete": "1;33",
    "warning": "33",
    "weakened": "1;33",
    "error": "1;31",
}


def write(stream: TextIO, lines: list[str]) -> None:
    """Print lines for people. On a terminal, one that starts with a verdict gets its colour.

    All human output goes through here.
    """
    columns = 0
    if stream.isatty():
        columns = os.get_terminal_size(stream.fileno()).columns
    shown = for_terminal(lines, columns, with_colour=_takes_colour(stream))
    stream.write("".join(f"{line}\n" for line in shown))
    stream.flush()


def for_terminal(lines: list[str], columns: int, *, with_colour: bool) -> list[str]:
    """The lines as `write` prints them. With 0 columns, none is folded."""
    shown = [part for line in lines for part in _folded(plain(line), columns)]
    if with_colour:
        return [_coloured(line) for line in shown]
    return shown


def uncoloured(text: str) -> str:
    """A program's output without the escape sequences that a terminal would act on."""
    return _ESCAPES.sub("", text)


def printed_lines(text: str) -> list[str]:
    """A program's output as a terminal would leave it, without its colours."""
    lines = uncoloured(text).strip("\n").split("\n")
    return [line.rstrip("\r").rpartition("\r")[2] for line in lines]


def clipped(text: str, most: int) -> list[str]:
    """The first `most` lines of a program's output, each of a bounded width."""
    lines = _with_error_in_view(printed_lines(text), most)
    shown = [_narrowed(line) for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"... and {len(lines) - most} more lines")
    return shown


def quoted(text: str, most: int) -> list[str]:
    """A program's output, clipped, as lines behind a bar."""
    return [f"| {line}".rstrip() for line in clipped(text, most)]


def indented(lines: Iterable[str], spaces: int = 2) -> list[str]:
    """The lines, moved to the right."""
    return [" " * spaces + line for line in lines]


def inert_json(text: str) -> str:
    """The same JSON, in which a CI log finds no command."""
    return text.replace("##", "#\\u0023")


def counted(number: int, noun: str) -> str:
    """As in `1 file` and `1,200 files`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def nonzero_counts(counts: Mapping[str, int]) -> list[str]:
    """As in `2 failed`, for each word whose count is not zero."""
    return [f"{number} {word}" for word, number in counts.items() if number]


def _folded(line: str, columns: int) -> list[str]:
    """A terminal would break a verdict's line in mid-word. This breaks it between its parts."""
    if not columns or not _VERDICT.match(line):
        return [line]
    first, *others = line.split(" | ")
    lines = [first]
    for part in others:
        joined = f"{lines[-1]} | {part}"
        if len(joined) <= columns:
            lines[-1] = joined
        else:
            lines.append(f"  {part}")
    return lines


def _takes_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream.isatty()


def _coloured(line: str) -> str:
    word = line.partition(" ")[0].removesuffix(":")
    if code := _COLOURS.get(word.lower()):
        return f"\x1b[{code}m{word}\x1b[0m{line.removeprefix(word)}"
    return line


def _with_error_in_view(lines: list[str], most: int) -> list[str]:
    """pytest names an error only after the code that led to it, so most of that gives way."""
    surplus = len(lines) - most
    left_out = min(_first_error(lines) - _LINES_BEFORE_ERROR, surplus + 1)
    if left_out <= 1:
        return lines
    return [f"... {left_out} earlier lines", *lines[left_out:]]


def _first_error(lines: list[str]) -> int:
    for index, line in enumerate(lines):
        if line.startswith("E   "):
            return index
    return 0


def _narrowed(line: str) -> str:
    if len(line) <= _WIDEST:
        return line
    return f"{line[:_WIDEST]}..."
