"""Draws a bounded sample of faults from the changed lines, and writes one down as a control."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct

from truegreen.config.controls import Edit
from truegreen.features.controls.edits import (
    decode,
    encode_like,
    occurrences,
    with_plain_line_ends,
)
from truegreen.state.codec import digest
from truegreen.syntax.faults import Mutation

_TOML_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_LONGEST_PLACE_NAME = 50


class Fault(Struct, frozen=True):
    """One small mutation of one file, which some test ought to notice."""

    path: str
    mutation: Mutation
    original: bytes

    @property
    def edited(self) -> bytes:
        """The content of the file with the fault in it."""
        before, _, after = self._split()
        return encode_like(self.path, self.original, before + self.mutation.text + after)

    def as_edit(self) -> Edit:
        """The fault as a control's edit, with enough lines around it for its text to be unique."""
        before, replaced, after = map(with_plain_line_ends, self._split())
        whole_file = before + replaced + after
        above = before.split("\n")
        below = after.split("\n")
        most_context = max(len(above), len(below))
        for context in range(1, most_context + 1):
            head = "\n".join(above[-context:]).lstrip()
            tail = "\n".join(below[:context]).rstrip()
            if len(occurrences(head + replaced + tail, whole_file)) == 1:
                break
        replacement = with_plain_line_ends(self.mutation.text)
        return Edit(file=self.path, replace=head + replaced + tail, with_=head + replacement + tail)

    def _split(self) -> tuple[str, str, str]:
        """The text before the fault, the text that it replaces, and the text after it."""
        source = decode(self.path, self.original).encode()
        start = self.mutation.start
        end = self.mutation.end
        return source[:start].decode(), source[start:end].decode(), source[end:].decode()


class _Ticket(Struct, frozen=True):
    """A fault with its place in the shuffled order."""

    rank: str
    fault: Fault


def draw(
    possible: Mapping[str, Sequence[Mutation]], contents: Mapping[str, bytes], most: int, seed: int
) -> list[Fault]:
    """Choose the faults to try. Every line gets one before any gets two.

    The same seed draws the same faults, even when their lines have moved.
    """
    tickets: list[_Ticket] = []
    for path, mutations in possible.items():
        tickets.extend(_tickets(path, contents[path], mutations, seed))
    tickets.sort(key=attrgetter("rank"))
    shuffled = [ticket.fault for ticket in tickets]
    drawn = _spread_over_lines(shuffled)[:most]
    return sorted(drawn, key=attrgetter("path", "mutation.start", "mutation.kind"))


def as_toml(fault: Fault, caught_by: str, table_prefix: str) -> str:
    """The TOML table that declares a caught fault as a control, for the user to keep."""
    edit = fault.as_edit()
    lines = [
        f"[{table_prefix}controls.{_control_name(fault, edit)}]",
        f"file = {_toml_string(edit.file)}",
        f"replace = {_toml_string(edit.replace)}",
        f"with = {_toml_string(edit.with_)}",
        f"caught_by = [{_toml_string(caught_by)}]",
    ]
    return "\n".join(lines)


def _tickets(
    path: str, content: bytes, mutations: Sequence[Mutation], seed: int
) -> Iterator[_Ticket]:
    """A rank comes from the text of the line, and not from its number."""
    lines = decode(path, content).split("\n")
    seen: Counter[tuple[str, str]] = Counter()
    for mutation in mutations:
        identity = (mutation.kind, lines[mutation.line - 1].strip())
        seen[identity] += 1
        rank = digest(seed, path, identity, seen[identity])
        yield _Ticket(rank, Fault(path, mutation, content))


def _spread_over_lines(faults: list[Fault]) -> list[Fault]:
    """The first fault of each line, then the second of each, and so on."""
    rounds: dict[int, list[Fault]] = {}
    taken: Counter[tuple[str, int]] = Counter()
    for fault in faults:
        line = (fault.path, fault.mutation.line)
        rounds.setdefault(taken[line], []).append(fault)
        taken[line] += 1

    spread = []
    for own in rounds.values():
        spread.extend(own)
    return spread


def _control_name(fault: Fault, edit: Edit) -> str:
    file_stem = posixpath.basename(fault.path).partition(".")[0]
    place = fault.mutation.function_name or file_stem or "edit"
    place = re.sub(r"[^A-Za-z0-9_]+", "_", place)[:_LONGEST_PLACE_NAME]
    return f"{place}-{fault.mutation.kind}-{digest(edit)[:4]}"


def _toml_string(text: str) -> str:
    """A TOML string that a terminal and a CI log show as it is."""
    escaped = "".join(map(_toml_character, text))
    escaped = escaped.replace("##", "#\\u0023")
    return f'"{escaped}"'


def _toml_character(character: str) -> str:
    if character in _TOML_ESCAPES:
        return _TOML_ESCAPES[character]
    if character.isprintable():
        return character
    return f"\\U{ord(character):08X}"
