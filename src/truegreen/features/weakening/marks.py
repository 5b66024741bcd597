"""Finds new marks in code that excuse it: from a linter, a type checker, coverage, or passing.

A mark that only moves, within a file or to another, is not new.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from truegreen.features.weakening.edits import Edit
from truegreen.model.weakening import Loss, Weakening
from truegreen.model.words import some

# Is given a file and a pattern, and yields the text and the line of each match in such a place.
Search = Callable[
    [str, bytes, re.Pattern[bytes], Literal["comment", "code"]], Iterable[tuple[str, int]]
]


class _Kind(Struct, frozen=True):
    pattern: re.Pattern[bytes]
    place: Literal["comment", "code"]
    # What a new one is, before its text.
    words: str


_SUPPRESSION = _Kind(
    re.compile(
        rb"""(?x) \b(?:es|ox)lint-disable | \bbiome-ignore | \bdeno-lint-ignore
        | @ts-(?:ignore|nocheck) | \b(?:c8|v8|istanbul)\ ignore(?!\ (?:stop|end))
        | \b(?i:noqa)\b | \b(?:type|pyright|ty|pyrefly):\ ?ignore | \bmypy:\ ?ignore-errors
        | \bpylint:\ ?disable | \bnosec\b | \bpragma:\ ?no\ (?:cover|branch)"""
    ),
    "comment",
    "a comment that turns a check off",
)
# In a test it asserts that the types refuse something.
_EXPECTED_TYPE_ERROR = _Kind(re.compile(rb"@ts-expect-error"), "comment", _SUPPRESSION.words)
_EXPECTED_FAILURE = _Kind(
    re.compile(rb"\bxfail\b|\bexpectedFailure\b|\b(?:it|test)\.(?:fails|failing|fail)\b"),
    "code",
    "a mark that lets a test fail",
)


def suspects(edits: Iterable[Edit], tests: set[str]) -> list[tuple[_Kind, list[Edit]]]:
    """Each kind of mark of which the bare text has more, with the files to search. Parses none."""
    every = list(edits)
    kinds = (
        (_SUPPRESSION, every),
        (_EXPECTED_TYPE_ERROR, [edit for edit in every if edit.path not in tests]),
        (_EXPECTED_FAILURE, [edit for edit in every if edit.path in tests]),
    )
    found = []
    for kind, searched in kinds:
        gains = {edit: _gain(kind, edit) for edit in searched}
        if any(+gain for gain in gains.values()):
            found.append((kind, [edit for edit, gain in gains.items() if +gain or -gain]))
    return found


def new_marks(kind: _Kind, edits: Sequence[Edit], search: Search) -> Iterator[Weakening]:
    """A finding for each file that has more of a mark, as far as the change as a whole has."""
    net: Counter[str] = Counter()
    found = []
    for edit in edits:
        before = list(search(edit.path, edit.before or b"", kind.pattern, kind.place))
        after = list(search(edit.path, edit.after or b"", kind.pattern, kind.place))
        gain = Counter(text for text, _ in after)
        gain.subtract(text for text, _ in before)
        net.update(gain)
        found.append((edit, +gain, after))
    for edit, gain, after in found:
        new = gain & net
        net.subtract(new)
        if new:
            lines = [line for text, line in after if text in new]
            message = f"gains {kind.words}: {some(map(_with_count, new.items()))}"
            yield Weakening(Loss.EXEMPTED, edit.path, None, message, _first_new(edit, lines))


def _with_count(mark: tuple[str, int]) -> str:
    text, count = mark
    if count == 1:
        return text
    return f"{text} ({count} times)"


def _gain(kind: _Kind, edit: Edit) -> Counter[bytes]:
    gain = Counter(kind.pattern.findall(edit.after or b""))
    gain.subtract(kind.pattern.findall(edit.before or b""))
    return gain


def _first_new(edit: Edit, lines: list[int]) -> int:
    """The first of these lines that the file did not have."""
    known = {line.strip() for line in (edit.before or b"").splitlines()}
    texts = (edit.after or b"").splitlines()
    return next((line for line in lines if texts[line - 1].strip() not in known), lines[0])
