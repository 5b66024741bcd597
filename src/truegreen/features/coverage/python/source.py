"""One Python source: what there is to cover in it, and what the arcs of a capture prove of that.

An arc leads from one line to the next that ran. A negative line stands for entering or leaving the code that starts
there. An exception draws arcs too, and one of those can look like a branch that was taken.
"""

import ast
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection
from importlib.util import decode_source
from typing import Literal

from coverage.exceptions import NotPython
from coverage.parser import PythonParser

from truegreen.features.coverage.measurement import (
    Branch,
    FileCoverage,
    Function,
    Item,
    Span,
    State,
)
from truegreen.syntax.extents import width

Arc = tuple[int, int]
# Which exceptions a capture knows of: all, those that left a function, or none.
Seen = Literal["all", "escaping", "none"]
_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_OWN_CODE = (ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


class Unreadable(Exception):
    def __init__(self, error: BaseException) -> None:
        super().__init__(getattr(error, "msg", error))
        self.line: int | None = getattr(error, "lineno", None)


class PythonSource:
    def __init__(self, content: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                text = decode_source(content) + "\n"
                nodes = list(ast.walk(ast.parse(text)))
                self._parser = parser = PythonParser(text)
                parser.parse_source()
                possible = parser.arcs()
        except (SyntaxError, ValueError, RecursionError, MemoryError, NotPython) as error:
            raise Unreadable(error) from error
        self._lines = text.split("\n")
        self._ends = {first: line for line, first in sorted(parser.multiline_map.items())}
        self._statements = {line: Item(self._span(line)) for line in sorted(parser.statements)}
        # A definition with its body on the same line has two ways out, and yet makes no choice.
        headers = [node.lineno for node in nodes if isinstance(node, _Definition | ast.ClassDef)]
        exits = parser.exit_counts() | dict.fromkeys(headers, 1)
        arcs = sorted(
            (arc for arc in possible if exits[arc[0]] > 1),
            key=lambda arc: (arc[0], arc[1] < 0, arc[1]),
        )
        self._arms = {arc: Item(self._span(arc[1] if arc[1] > 0 else arc[0])) for arc in arcs}
        definitions = sorted(
            (node for node in nodes if isinstance(node, _Definition)), key=lambda node: node.lineno
        )
        self._functions = {
            node: Function(node.name, Item(self._span(node.lineno, node))) for node in definitions
        }
        self._study(nodes)

    def _study(self, nodes: list[ast.AST]) -> None:
        first = self._parser.first_line
        # By the first statement of its body, each function that has one on a line of its own.
        self._by_body: dict[int, Function] = {}
        self._by_entry: dict[int, Function] = {}
        for node, function in self._functions.items():
            if body := self._first_statement(node.lineno + 1, node):
                self._by_body[body] = function
            else:
                self._by_entry[_start(node)] = function
        starts = Counter(
            [
                1,
                *(
                    _start(n)
                    for n in nodes
                    if isinstance(n, (_Definition, ast.ClassDef, *_OWN_CODE))
                ),
            ]
        )
        self._shared_starts = {line for line, count in starts.items() if count > 1}
        # Within its function, an exception goes where a branch may: out of a `with` block, or into a `finally`.
        self._with_blocks: dict[int, range] = {}
        for block in (
            node for node in nodes if isinstance(node, ast.With | ast.AsyncWith)
        ):  # Outer ones come first.
            inside = range(block.lineno + 1, (block.end_lineno or 0) + 1)
            self._with_blocks |= dict.fromkeys(inside, inside)
        finals = (
            node.finalbody
            for node in nodes
            if isinstance(node, ast.Try | ast.TryStar) and node.finalbody
        )
        self._finals = {self._first_statement(final[0].lineno, final[-1]) for final in finals}
        self._async_loops = {node.lineno for node in nodes if isinstance(node, ast.AsyncFor)}
        # A profiler takes an exception that is thrown in at such a place for one more pause.
        self._pauses = {
            first(node.lineno)
            for node in nodes
            if isinstance(node, ast.Await | ast.Yield | ast.YieldFrom)
        }

    def credit(
        self, arcs: Collection[Arc], raised: Collection[tuple[int, bool]], seen: Seen, witness: int
    ) -> None:
        parser = self._parser
        for line in parser.translate_lines({line for arc in arcs for line in arc if line > 0}):
            _prove(self._statements.get(line), witness)
            _prove(self._by_body[line].item if line in self._by_body else None, witness)
        lines = ((parser.first_line(line), is_stop) for line, is_stop in raised)
        broken = {line for line, is_stop in lines if not (is_stop and line in self._async_loops)}
        for start, end in arcs:
            if start < 0 < end and (function := self._by_entry.get(-start)):
                _prove(function.item, witness, is_sure=-start not in self._shared_starts)
            elif start > 0:
                for arc in parser.translate_arcs([(start, end)]) & self._arms.keys():
                    is_sure = self._is_sure(arc[0], parser.first_line(end), broken, seen)
                    _prove(self._arms[arc], witness, is_sure=is_sure and start != -end)

    def coverage(self, path: str, blob: str) -> FileCoverage:
        arms: dict[int, list[Item]] = defaultdict(list)
        for (line, _), arm in self._arms.items():
            arms[line].append(arm)
        return FileCoverage(
            path=path,
            blob=blob,
            statements=list(self._statements.values()),
            functions=list(self._functions.values()),
            branches=[Branch("arc", self._span(line), items) for line, items in arms.items()],
        )

    def _is_sure(self, line: int, target: int, broken: set[int], seen: Seen) -> bool:
        """Whether no exception can have drawn this arc."""
        stays_in_block = line not in self._with_blocks or target in self._with_blocks[line]
        if target > 0 and stays_in_block and target not in self._finals:
            return True
        escapes = target < 0 and stays_in_block and line not in self._pauses
        is_watched = seen == "all" or (seen == "escaping" and escapes)
        return is_watched and line not in broken and 0 not in broken

    def _first_statement(self, start: int, last: ast.stmt) -> int:
        return next(
            (line for line in range(start, (last.end_lineno or 0) + 1) if line in self._statements),
            0,
        )

    def _span(self, line: int, whole: ast.stmt | None = None) -> Span:
        end = (whole and whole.end_lineno) or self._ends.get(line, line)
        text = self._lines[line - 1]
        return Span(line, len(text) - len(text.lstrip()), end, width(self._lines[end - 1]))


def _start(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _prove(item: Item | None, witness: int, *, is_sure: bool = True) -> None:
    """coverage.py does not count, so what is proven has run once."""
    if item and is_sure:
        item.state, item.count, item.by = State.PROVEN, 1, item.by | witness
    elif item and item.state is State.NOT_TAKEN:
        item.state = State.UNPROVABLE
