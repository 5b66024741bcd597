"""Cuts a source into lines, and each line into pieces that have one state, with a mark where an arm starts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from truegreen.coverage.counts import items_of, lines_of
from truegreen.model.coverage import Branch, FileCoverage, Item, State

_PAINT = {State.PROVEN: b"p", State.UNPROVABLE: b"u", State.NOT_TAKEN: b"n"}
_RUNS = re.compile(rb"n+|p+|u+")
_SCRIPT_LINES = re.compile(r"(?<=[\n\u2028\u2029])|(?<=\r)(?!\n)")
_PYTHON_LINES = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_ARMS = {"if": ("then", "else"), "cond-expr": ("then", "else"), "default-arg": ("default",)}
_NUMBERED_ARMS = {"binary-expr": "operand", "switch": "case", "arc": "exit"}


class Mark(NamedTuple):
    name: str
    item: Item


class Piece(NamedTuple):
    """`marks` stand before `text`. `paint` is `p`, `u` or `n`."""

    marks: list[Mark]
    text: str
    paint: str


class Line(NamedTuple):
    number: int
    # The statement that speaks for the line.
    item: Item | None
    pieces: list[Piece]
    has_gap: bool


def listing(file: FileCoverage, text: str) -> Iterator[Line]:
    rows = (_PYTHON_LINES if file.path.endswith(".py") else _SCRIPT_LINES).split(text)
    starts = [0, *accumulate(map(len, rows))]

    def offset(line: int, column: int) -> int:
        index = min(max(line, 1), len(rows)) - 1
        row = rows[index].rstrip("\r\n")
        before = row if row.isascii() else row.encode("utf-16-le")[: 2 * column].decode("utf-16-le", "ignore")
        return starts[index] + min(column, len(before))

    paint, marks = bytearray(b"p" * len(text)), defaultdict(list)
    arms = [arm for branch in file.branches for arm in branch.arms if arm.span != branch.span and branch.kind != "arc"]
    spans = [
        (offset(item.span.line, item.span.column), -offset(item.span.end_line, item.span.end_column), item.state)
        for item in (*(function.item for function in file.functions), *arms, *file.statements)
    ]
    for start, end, state in sorted(spans, key=lambda span: span[:2]):  # What lies within is painted later.
        paint[start:-end] = _PAINT[state] * (-end - start)
    for branch in file.branches:
        for mark in _marks(branch):
            place = branch.span if branch.kind == "arc" else mark.item.span
            marks[offset(place.line, place.column)].append(mark)
    lines, places = lines_of(file), sorted(marks, reverse=True)
    gaps = {item.span.line for item in items_of(file) if item.state is not State.PROVEN}
    for number, row in enumerate(rows[:-1] if len(rows) > 1 and not rows[-1] else rows, 1):
        start, end = starts[number - 1], starts[number - 1] + len(row.rstrip("\r\n"))
        indent = end - len(text[start:end].lstrip())
        cuts = {start, indent, *(run.start() for run in _RUNS.finditer(paint, indent, end))}
        while places and places[-1] <= end:
            cuts.add(places.pop())
        edges = sorted(cuts)
        pieces = [
            Piece(marks.get(left, []), text[left:right], chr(paint[left]) if indent <= left < end else "p")
            for left, right in zip(edges, [*edges[1:], end], strict=True)
        ]
        yield Line(number, lines.get(number), pieces, number in gaps)


def _marks(branch: Branch) -> Iterator[Mark]:
    for number, arm in enumerate(branch.arms):
        if branch.kind in _ARMS:
            yield Mark(_ARMS[branch.kind][min(number, len(_ARMS[branch.kind]) - 1)], arm)
        else:
            yield Mark(f"{_NUMBERED_ARMS.get(branch.kind, 'arm')} {number + 1}", arm)
