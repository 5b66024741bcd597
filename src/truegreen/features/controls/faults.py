"""Draws a bounded set of faults from the changed lines, and writes one down as a control."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from truegreen.config.controls import Edit
from truegreen.features.controls.edits import decoded, encoded_like, occurrences
from truegreen.state.codec import digest
from truegreen.syntax.faults import Mutation


class Fault(Struct, frozen=True):
    path: str
    mutation: Mutation
    original: bytes

    @property
    def edited(self) -> bytes:
        before, _, after = self._pieces()
        return encoded_like(self.path, self.original, before + self.mutation.text + after)

    def as_edit(self) -> Edit:
        """Its own lines, with as many around them as it takes for the text to occur once."""
        before, replaced, after = (piece.replace("\r\n", "\n") for piece in self._pieces())
        above, below = before.split("\n"), after.split("\n")
        for lines in range(1, max(len(above), len(below)) + 1):
            head = "\n".join(above[-lines:]).lstrip()
            tail = "\n".join(below[:lines]).rstrip()
            if len(occurrences(head + replaced + tail, before + replaced + after)) == 1:
                break
        replacement = self.mutation.text.replace("\r\n", "\n")
        return Edit(file=self.path, replace=head + replaced + tail, with_=head + replacement + tail)

    def _pieces(self) -> tuple[str, str, str]:
        """The text before the fault, that which it replaces, and that after it."""
        source = decoded(self.path, self.original).encode()
        start, end = self.mutation.start, self.mutation.end
        return source[:start].decode(), source[start:end].decode(), source[end:].decode()


def draw(
    possible: Mapping[str, Sequence[Mutation]], contents: Mapping[str, bytes], most: int, seed: int
) -> list[Fault]:
    """Every line gets a fault before any gets two. The same seed draws the same ones, though their lines may move."""
    ranked = []
    for path, mutations in possible.items():
        lines, met = decoded(path, contents[path]).split("\n"), Counter[object]()
        for one in mutations:
            identity = (one.kind, lines[one.line - 1].strip())
            met[identity] += 1
            ranked.append(
                (digest(seed, path, identity, met[identity]), Fault(path, one, contents[path]))
            )
    taken, turns = Counter[object](), []
    for rank, fault in sorted(ranked, key=lambda pair: pair[0]):
        taken[fault.path, fault.mutation.line] += 1
        turns.append((taken[fault.path, fault.mutation.line], rank, fault))
    drawn = [fault for *_, fault in sorted(turns, key=lambda turn: turn[:2])[:most]]
    return sorted(drawn, key=lambda fault: (fault.path, fault.mutation.start, fault.mutation.kind))


def as_toml(fault: Fault, caught_by: str, prefix: str) -> str:
    edit, one = fault.as_edit(), fault.mutation
    place = one.function_name or posixpath.basename(fault.path).partition(".")[0]
    name = f"{re.sub(r'[^A-Za-z0-9_]+', '_', place)[:50] or 'edit'}-{one.kind}-{digest(edit)[:4]}"
    keys = {
        "file": _quoted(edit.file),
        "replace": _quoted(edit.replace),
        "with": _quoted(edit.with_),
    }
    lines = (
        f"{key} = {value}"
        for key, value in (keys | {"caught_by": f"[{_quoted(caught_by)}]"}).items()
    )
    return "\n".join([f"[{prefix}controls.{name}]", *lines])


def _quoted(text: str) -> str:
    """A TOML string that a terminal and a CI log show as it is."""
    short = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
    escaped = "".join(
        short.get(char) or (char if char.isprintable() else f"\\U{ord(char):08X}") for char in text
    )
    return '"' + escaped.replace("##", "#\\u0023") + '"'
