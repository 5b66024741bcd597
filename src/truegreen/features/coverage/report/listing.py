"""The parts of a source's page: its totals, and its lines with the gaps painted and a button where each arm starts.

A template would take several times as long over every file and line of a project. The source's text is escaped here.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from html import escape
from itertools import accumulate, pairwise

from markupsafe import Markup

from truegreen.features.coverage.counts import gaps_of, lines_of
from truegreen.features.coverage.measurement import Branch, FileCoverage, Item, State
from truegreen.features.coverage.report.words import percent
from truegreen.model.covered import METRICS, CoverageRecord, FileCounts, Ratio

_PAINT = {State.PROVEN: b"p", State.UNPROVABLE: b"u", State.NOT_TAKEN: b"n"}
_RUNS = re.compile(rb"n+|p+|u+")
_SCRIPT_LINES = re.compile(r"[^\r\n\u2028\u2029]*(?:\r\n|[\r\n\u2028\u2029]|\Z)")
_PYTHON_LINES = re.compile(r"[^\r\n]*(?:\r\n|[\r\n]|\Z)")
_ARMS = {"if": ("then", "else"), "cond-expr": ("then", "else"), "default-arg": ("default",)}
_NUMBERED_ARMS = {"binary-expr": "operand", "switch": "case", "arc": "exit"}


def totals(counts: FileCounts | CoverageRecord) -> Markup:
    return Markup(
        f'<dl class="cards">\n{"".join(_card(name, getattr(counts, name)) for name in METRICS)}</dl>\n'
    )


def _card(metric: str, ratio: Ratio) -> str:
    proven, unprovable, total = ratio.proven, ratio.unprovable, ratio.total
    shares = {"proven": proven / total, "unprovable": unprovable / total} if total else {}
    bars = "".join(
        f'<i class="{name}" style="width: {share:.2%}"></i>' for name, share in shares.items()
    )
    said = f"{proven} of {total} proven" + (f", {unprovable} unprovable" if unprovable else "")
    bar = f'<span class="bar">{bars}</span>\n' if bars else ""
    return f"<div><dt>{metric.capitalize()}</dt><dd><b>{escape(percent(proven, total))}</b>\n{bar}{said}</dd></div>\n"


def listing(file: FileCoverage, text: str, changed: Collection[int]) -> Markup:
    source, lines, gaps, rows = _Source(file, text), lines_of(file), gaps_of(file), []
    for number, code in enumerate(source.lines(), 1):
        gap = (
            f' class="gap{" changed" * (number in changed)}" tabindex="-1"'
            if number in gaps
            else ""
        )
        count = _count(lines[number]) if number in lines else ""
        rows.append(
            f'<tr id="L{number}"{gap}><td>{number}</td><td>{count}</td><td>{code}</td></tr>\n'
        )
    return Markup("".join(rows))


class _Source:
    def __init__(self, file: FileCoverage, text: str) -> None:
        self._text, self._is_ascii = text, text.isascii()
        self._rows = (_PYTHON_LINES if file.path.endswith(".py") else _SCRIPT_LINES).findall(text)
        self._starts = [0, *accumulate(map(len, self._rows))]
        self._paint = self._painted(file)
        self._buttons: dict[int, str] = defaultdict(str)
        for branch in file.branches:
            for number, arm in enumerate(branch.arms):
                span = branch.span if branch.kind == "arc" else arm.span
                self._buttons[self._offset(span.line, span.column)] += _arm(branch, number, arm)

    def _offset(self, line: int, column: int) -> int:
        if line > len(self._rows):
            return len(self._text)
        if not self._is_ascii and not (row := self._rows[line - 1]).isascii():
            column = len(
                row.rstrip("\r\n").encode("utf-16-le")[: 2 * column].decode("utf-16-le", "ignore")
            )
        return self._starts[line - 1] + column

    def _painted(self, file: FileCoverage) -> bytearray:
        """A letter for the state of each character."""
        paint, offset = bytearray(b"p" * len(self._text)), self._offset
        arms = [
            arm
            for it in file.branches
            if it.kind != "arc"
            for arm in it.arms
            if arm.span != it.span
        ]
        spans = [
            (
                offset(item.span.line, item.span.column),
                -offset(item.span.end_line, item.span.end_column),
                at,
                item,
            )
            for at, item in enumerate(
                (*(function.item for function in file.functions), *arms, *file.statements)
            )
        ]
        for start, end, _, item in sorted(spans):  # What lies within is painted later.
            paint[start:-end] = _PAINT[item.state] * (-end - start)
        return paint

    def lines(self) -> Iterator[str]:
        places = sorted(self._buttons, reverse=True)
        for start, row in zip(self._starts, self._rows[:-1] or [""], strict=False):
            code = row.rstrip("\r\n")
            end, cuts = start + len(code), []
            while places and places[-1] <= end:
                cuts.append(places.pop())
            if self._paint.count(b"p", start, end) < len(code):
                yield self._with_gaps(start, end, cuts)
            elif cuts:
                pieces = (
                    self._buttons[at] + _code(self._text[at:to])
                    for at, to in pairwise([*cuts, end])
                )
                yield _code(self._text[start : cuts[0]]) + "".join(pieces)
            else:
                yield _code(code)

    def _with_gaps(self, start: int, end: int, cuts: list[int]) -> str:
        text, paint, pieces = self._text, self._paint, list[str]()
        indent = end - len(text[start:end].lstrip())
        edges = sorted(
            {start, indent, *cuts, *(run.start() for run in _RUNS.finditer(paint, indent, end))}
        )
        for left, right in pairwise([*edges, end]):
            code, letter = (
                _code(text[left:right]),
                chr(paint[left]) if indent <= left < end else "p",
            )
            pieces += (
                self._buttons.get(left, ""),
                code if letter == "p" else f'<span class="{letter}">{code}</span>',
            )
        return "".join(pieces)


def _code(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _count(item: Item) -> str:
    shown = "?" if item.state is State.UNPROVABLE else item.count
    return f'<button class="{item.state!s}" data-by="{item.by:x}">{shown}</button>'


def _arm(branch: Branch, number: int, arm: Item) -> str:
    name = (
        _ARMS[branch.kind][number]
        if branch.kind in _ARMS
        else f"{_NUMBERED_ARMS[branch.kind]} {number + 1}"
    )
    state = str(arm.state)
    return f'<button class="arm {state}" data-name="{name}" data-by="{arm.by:x}" aria-label="{name}: {state}"></button>'
