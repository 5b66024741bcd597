"""One Python source: what there is to cover in it, and what the arcs of a capture prove of that.

An arc leads from one line to the next that ran. A negative line stands for entering or leaving the
code that starts there. An exception draws arcs too, and one of those can look like a branch that
was taken.

`PythonParser` is no public part of coverage.py, so pyproject.toml bounds that package's version.
"""

import ast
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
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
from truegreen.features.coverage.python.for_checkers import code_for_checkers
from truegreen.features.coverage.python.left_out import without
from truegreen.syntax.units import in_units

Arc = tuple[int, int]
# Which exceptions a capture knows of: all, those that left a function, or none.
ExceptionsSeen = Literal["all", "escaping", "none"]
_Function = ast.FunctionDef | ast.AsyncFunctionDef
# Each of these may be compiled to a code object of its own.
_OWN_CODE = (
    ast.FunctionDef,
    ast.AsyncFunctionDef,
    ast.ClassDef,
    ast.Lambda,
    ast.GeneratorExp,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
)
# The line that a capture gives for an exception whose place is not known.
_UNKNOWN_LINE = 0


class Unreadable(Exception):
    """The source is not Python that this interpreter can parse."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(getattr(error, "msg", error))
        self.line: int | None = getattr(error, "lineno", None)


class PythonSource:
    """The items of one source, which captures then prove. Raises `Unreadable`."""

    def __init__(self, content: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                text = decode_source(content) + "\n"
                nodes = list(ast.walk(ast.parse(text)))
                parser = PythonParser(text)
                parser.parse_source()
                arcs = parser.arcs()
        except (SyntaxError, ValueError, RecursionError, MemoryError, NotPython) as error:
            raise Unreadable(error) from error
        self._parser = parser
        self._lines = text.split("\n")
        self._last_lines = {first: line for line, first in sorted(parser.multiline_map.items())}
        self._statements = {line: Item(self._span(line)) for line in sorted(parser.statements)}
        self._arms = self._find_arms(arcs, nodes)
        self._for_checkers = code_for_checkers(nodes)
        self._exception_paths = _ExceptionPaths(parser, nodes)

        self._functions: list[Function] = []
        # A function is proven by the first statement of its body. Where that has no line of its
        # own, it is proven by the arc that enters it, unless other code starts on that line too.
        self._by_body: dict[int, Item] = {}
        self._by_entry: dict[int, Item] = {}
        self._shared_starts = _shared_starts(nodes)
        definitions = [node for node in nodes if isinstance(node, _Function)]
        for definition in sorted(definitions, key=lambda node: node.lineno):
            self._add_function(definition)

    def _find_arms(self, arcs: Iterable[Arc], nodes: Sequence[ast.AST]) -> dict[Arc, Item]:
        exits = dict(self._parser.exit_counts())
        for node in nodes:
            # With its body on the same line, a definition has two ways out but makes no choice.
            if isinstance(node, _Function | ast.ClassDef):
                exits[node.lineno] = 1
        choices = [arc for arc in arcs if exits[arc[0]] > 1]
        arms = {}
        for start, end in sorted(choices, key=lambda arc: (arc[0], arc[1] < 0, arc[1])):
            if end > 0:
                arms[start, end] = Item(self._span(end))
            else:
                arms[start, end] = Item(self._span(start))
        return arms

    def _add_function(self, node: _Function) -> None:
        item = Item(self._span(node.lineno, node.end_lineno))
        self._functions.append(Function(node.name, item))
        if body := _first_statement(self._parser, node.lineno + 1, node):
            self._by_body[body] = item
        else:
            self._by_entry[_first_line(node)] = item

    def _span(self, line: int, last_line: int | None = None) -> Span:
        last_line = last_line or self._last_lines.get(line, line)
        text = self._lines[line - 1]
        indent = len(text) - len(text.lstrip())
        return Span(line, indent, last_line, len(in_units(self._lines[last_line - 1])))

    def credit(
        self,
        arcs: Collection[Arc],
        raised: Collection[tuple[int, bool]],
        seen: ExceptionsSeen,
        witness: int,
    ) -> None:
        """Take in one capture, whose witness has this bit.

        `raised` has each line at which an exception arose, and whether it only ended an iteration.
        """
        self._credit_lines(arcs, witness)
        raising_lines = self._exception_paths.raising_lines(raised)
        for start, end in arcs:
            if start < 0 < end and -start in self._by_entry:
                is_sure = -start not in self._shared_starts
                _credit(self._by_entry[-start], witness, is_sure=is_sure)
            elif start > 0:
                self._credit_arms((start, end), raising_lines, seen, witness)

    def _credit_lines(self, arcs: Collection[Arc], witness: int) -> None:
        lines: set[int] = set()
        lines.update(*arcs)
        for line in self._parser.translate_lines(line for line in lines if line > 0):
            if line in self._statements:
                _credit(self._statements[line], witness, is_sure=True)
            if line in self._by_body:
                _credit(self._by_body[line], witness, is_sure=True)

    def _credit_arms(
        self, ran: Arc, raising_lines: set[int], seen: ExceptionsSeen, witness: int
    ) -> None:
        start, end = ran
        for arc in self._parser.translate_arcs([ran]) & self._arms.keys():
            target = self._parser.first_line(end)
            # An arc from a line to its own exit may be that of a lambda or a generator on it.
            is_sure = start != -end and self._exception_paths.is_ruled_out(
                arc[0], target, raising_lines, seen
            )
            _credit(self._arms[arc], witness, is_sure=is_sure)

    def coverage(self, path: str, blob: str) -> FileCoverage:
        """What the captures so far have proved."""
        arms_by_line = defaultdict(list)
        for (line, _), arm in self._arms.items():
            arms_by_line[line].append(arm)
        file = FileCoverage(
            path=path,
            blob=blob,
            statements=list(self._statements.values()),
            functions=self._functions,
            branches=[Branch("arc", self._span(line), arms) for line, arms in arms_by_line.items()],
        )
        return without(file, self._for_checkers)


class _ExceptionPaths:
    """Where an exception goes the same way as a branch may.

    That is out of its function, out of a `with` block, or into a `finally`.
    """

    def __init__(self, parser: PythonParser, nodes: Sequence[ast.AST]) -> None:
        self._parser = parser
        # For each line inside a `with` block, the lines of the innermost.
        self._with_blocks: dict[int, range] = {}
        self._finally_starts: set[int | None] = set()
        self._async_loops: set[int] = set()
        # A profiler takes an exception that is thrown in at such a line for one more pause.
        self._pauses: set[int] = set()
        for node in nodes:  # Outer ones come first.
            if isinstance(node, (ast.With, ast.AsyncWith)):
                inside = range(node.lineno + 1, (node.end_lineno or 0) + 1)
                self._with_blocks.update(dict.fromkeys(inside, inside))
            elif isinstance(node, (ast.Try, ast.TryStar)) and node.finalbody:
                body = node.finalbody
                self._finally_starts.add(_first_statement(parser, body[0].lineno, body[-1]))
            elif isinstance(node, ast.AsyncFor):
                self._async_loops.add(node.lineno)
            elif isinstance(node, (ast.Await, ast.Yield, ast.YieldFrom)):
                self._pauses.add(parser.first_line(node.lineno))

    def raising_lines(self, raised: Iterable[tuple[int, bool]]) -> set[int]:
        """The statements that raised, apart from an `async for` that merely came to its end."""
        lines = set()
        for line, ends_iteration in raised:
            statement = self._parser.first_line(line)
            if not (ends_iteration and statement in self._async_loops):
                lines.add(statement)
        return lines

    def is_ruled_out(
        self, line: int, target: int, raising_lines: set[int], seen: ExceptionsSeen
    ) -> bool:
        """Whether no exception can have drawn the arc from `line` to `target`."""
        stays_in_block = line not in self._with_blocks or target in self._with_blocks[line]
        if target > 0 and stays_in_block and target not in self._finally_starts:
            return True
        if line in raising_lines or _UNKNOWN_LINE in raising_lines:
            return False
        if seen == "escaping":
            return target < 0 and stays_in_block and line not in self._pauses
        return seen == "all"


def _first_statement(parser: PythonParser, start: int, last: ast.stmt) -> int | None:
    """The first line with a statement, from `start` to the end of `last`."""
    for line in range(start, (last.end_lineno or 0) + 1):
        if line in parser.statements:
            return line
    return None


def _first_line(node: ast.stmt | ast.expr) -> int:
    """The line by which arcs name a piece of code, which is that of any first decorator."""
    decorators = getattr(node, "decorator_list", ())
    return min(part.lineno for part in (node, *decorators))


def _shared_starts(nodes: Sequence[ast.AST]) -> set[int]:
    """The lines on which more than one code object starts."""
    starts = Counter(_first_line(node) for node in nodes if isinstance(node, _OWN_CODE))
    starts[1] += 1  # The module.
    return {line for line, count in starts.items() if count > 1}


def _credit(item: Item, witness: int, *, is_sure: bool) -> None:
    """coverage.py does not count, so what is proven has run once."""
    if is_sure:
        item.state = State.PROVEN
        item.count = 1
        item.by |= witness
    elif item.state is State.NOT_TAKEN:
        item.state = State.UNPROVABLE
