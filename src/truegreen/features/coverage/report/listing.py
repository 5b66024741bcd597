"""The parts of a source's page: its totals, and its lines with the gaps painted.

A template would take several times as long over every file and line of a project, so the HTML is
put together here. The source's text is escaped here too.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from html import escape
from itertools import accumulate, pairwise
from operator import itemgetter

from markupsafe import Markup

from truegreen.features.coverage.counts import best_statement_by_line, lines_with_gaps
from truegreen.features.coverage.measurement import Branch, FileCoverage, Item, State
from truegreen.features.coverage.report.words import percent
from truegreen.model.covered import METRICS, CoverageRecord, FileCounts, Ratio

# The letter of each state, which is also its class in the style sheet.
_PAINT = {State.PROVEN: b"p", State.UNPROVABLE: b"u", State.NOT_TAKEN: b"n"}
_PROVEN = _PAINT[State.PROVEN]
_RUN_OF_PAINT = re.compile(rb"n+|p+|u+")
_SCRIPT_LINES = re.compile(r"[^\r\n\u2028\u2029]*(?:\r\n|[\r\n\u2028\u2029]|\Z)")
_PYTHON_LINES = re.compile(r"[^\r\n]*(?:\r\n|[\r\n]|\Z)")
_NAMED_ARMS = {"if": ("then", "else"), "cond-expr": ("then", "else"), "default-arg": ("default",)}
_NUMBERED_ARMS = {"binary-expr": "operand", "switch": "case", "arc": "exit"}


def totals(counts: FileCounts | CoverageRecord) -> Markup:
    """A card for each metric."""
    cards = "".join(_card(metric, getattr(counts, metric)) for metric in METRICS)
    return Markup(f'<dl class="cards">\n{cards}</dl>\n')


def _card(metric: str, ratio: Ratio) -> str:
    figure = escape(percent(ratio.proven, ratio.total))
    caption = f"{ratio.proven} of {ratio.total} proven"
    if ratio.unprovable:
        caption += f", {ratio.unprovable} unprovable"
    details = f"<b>{figure}</b>\n{bar(ratio)}{caption}"
    return f"<div><dt>{metric.capitalize()}</dt><dd>{details}</dd></div>\n"


def bar(ratio: Ratio) -> Markup:
    """The shares that are proven, unprovable and not taken, as a picture."""
    if not ratio.total:
        return Markup()
    proven = f'<i class="proven" style="width: {ratio.proven / ratio.total:.2%}"></i>'
    unprovable = f'<i class="unprovable" style="width: {ratio.unprovable / ratio.total:.2%}"></i>'
    return Markup(f'<span class="bar">{proven}{unprovable}</span>\n')


def listing(file: FileCoverage, text: str, changed: Collection[int]) -> Markup:
    """A table row for each line of a source, with a button where each arm of a branch starts."""
    statements = best_statement_by_line(file)
    gaps = lines_with_gaps(file)
    rows = []
    for number, code in enumerate(_PaintedSource(file, text).lines(), 1):
        attributes = ""
        if number in gaps:
            attributes = _gap_attributes(is_changed=number in changed)
        count = ""
        if number in statements:
            count = _count_button(statements[number])
        rows.append(
            f'<tr id="L{number}"{attributes}>'
            f"<td>{number}</td><td>{count}</td><td>{code}</td></tr>\n"
        )
    return Markup("".join(rows))


def _gap_attributes(*, is_changed: bool) -> str:
    if is_changed:
        return ' class="gap changed" tabindex="-1"'
    return ' class="gap" tabindex="-1"'


class _PaintedSource:
    """A source's text, with the state of each character. Offsets here count characters."""

    def __init__(self, file: FileCoverage, text: str) -> None:
        self._text = text
        self._is_ascii = text.isascii()
        # Each with its line end, and then one that is empty.
        if file.path.endswith(".py"):
            self._rows: list[str] = _PYTHON_LINES.findall(text)
        else:
            self._rows = _SCRIPT_LINES.findall(text)
        self._starts = [0, *accumulate(map(len, self._rows))]
        self._paint = self._painted(file)
        self._buttons = self._arm_buttons(file)

    def _offset(self, line: int, column: int) -> int:
        if line > len(self._rows):
            return len(self._text)
        if not self._is_ascii:
            column = _column_in_characters(self._rows[line - 1], column)
        return self._starts[line - 1] + column

    def _painted(self, file: FileCoverage) -> bytearray:
        """A letter for each character, from the innermost item that holds it."""
        items = [function.item for function in file.functions]
        for branch in file.branches:
            if branch.kind != "arc":
                items += [arm for arm in branch.arms if arm.span != branch.span]
        items += file.statements

        strokes = []
        for item in items:
            start = self._offset(item.span.line, item.span.column)
            end = self._offset(item.span.end_line, item.span.end_column)
            strokes.append(((start, -end), start, end, _PAINT[item.state]))
        paint = bytearray(_PROVEN * len(self._text))
        for _, start, end, letter in sorted(strokes, key=itemgetter(0)):
            paint[start:end] = letter * (end - start)
        return paint

    def _arm_buttons(self, file: FileCoverage) -> dict[int, str]:
        buttons: dict[int, str] = defaultdict(str)
        for branch in file.branches:
            for number, arm in enumerate(branch.arms):
                span = arm.span
                if branch.kind == "arc":  # Its arms' spans are where they lead.
                    span = branch.span
                buttons[self._offset(span.line, span.column)] += _arm_button(branch, number, arm)
        return buttons

    def lines(self) -> Iterator[str]:
        """The HTML of each line."""
        waiting = sorted(self._buttons, reverse=True)
        rows = self._rows[:-1] or [""]
        for start, row in zip(self._starts, rows, strict=False):
            code = row.rstrip("\r\n")
            end = start + len(code)
            buttons = []
            while waiting and waiting[-1] <= end:
                buttons.append(waiting.pop())
            if self._paint.count(_PROVEN, start, end) < len(code):
                yield self._with_gaps(start, end, buttons)
            elif buttons:
                yield self._with_buttons(start, end, buttons)
            else:
                yield _escaped(code)

    def _with_buttons(self, start: int, end: int, buttons: list[int]) -> str:
        html = _escaped(self._text[start : buttons[0]])
        for left, right in pairwise([*buttons, end]):
            html += self._buttons[left] + _escaped(self._text[left:right])
        return html

    def _with_gaps(self, start: int, end: int, buttons: list[int]) -> str:
        """Cut a line at each button and each change of paint. Its indent is never painted."""
        code_start = end - len(self._text[start:end].lstrip())
        changes = [run.start() for run in _RUN_OF_PAINT.finditer(self._paint, code_start, end)]
        cuts = sorted({start, code_start, *buttons, *changes})
        pieces = []
        for left, right in pairwise([*cuts, end]):
            code = _escaped(self._text[left:right])
            if code_start <= left < end and self._paint[left] != _PROVEN[0]:
                code = f'<span class="{chr(self._paint[left])}">{code}</span>'
            pieces.append(self._buttons.get(left, "") + code)
        return "".join(pieces)


def _column_in_characters(row: str, units: int) -> int:
    if row.isascii():
        return units
    before = row.rstrip("\r\n").encode("utf-16-le")[: 2 * units]
    return len(before.decode("utf-16-le", "ignore"))


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _count_button(item: Item) -> str:
    label: object = item.count
    if item.state is State.UNPROVABLE:
        label = "?"
    return f'<button class="{item.state!s}" data-by="{item.by:x}">{label}</button>'


def _arm_button(branch: Branch, number: int, arm: Item) -> str:
    if branch.kind in _NAMED_ARMS:
        name = _NAMED_ARMS[branch.kind][number]
    else:
        name = f"{_NUMBERED_ARMS[branch.kind]} {number + 1}"
    state = str(arm.state)
    return (
        f'<button class="arm {state}" data-name="{name}" data-by="{arm.by:x}" '
        f'aria-label="{name}: {state}"></button>'
    )
