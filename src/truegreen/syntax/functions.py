"""Numbers the functions of a file, so that a record of what ran can name them.

Only its *body* is inside a function: the braces and what they hold, an arrow's expression, or
Python's block. Its name, parameters and their defaults, annotations, decorators and a Python
docstring belong to the code around it. So do class fields, static blocks, Python's class bodies,
lambdas and comprehensions, none of which is a function here. A function written in any of those
places is numbered like any other. Overloads and abstract methods have no body, and no number.
"""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.script import Script

SCRIPT_FUNCTIONS = (
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
)
_SCRIPT_PATTERN = f"[{' '.join(f'({kind})' for kind in SCRIPT_FUNCTIONS)}]"
_PATTERNS = {
    Dialect.JAVASCRIPT: _SCRIPT_PATTERN,
    Dialect.TYPESCRIPT: _SCRIPT_PATTERN,
    Dialect.TSX: _SCRIPT_PATTERN,
    Dialect.PYTHON: "(function_definition)",
}

# How many UTF-16 units each byte of UTF-8 stands for. A character's first byte has them all.
_UNITS_OF_BYTES = bytes([1] * 0x80 + [0] * 0x40 + [1] * 0x30 + [2] * 0x10)

# A line from 0 and a UTF-16 column, not counting a byte order mark.
Position = tuple[int, int]


class FunctionSpan(NamedTuple):
    """Where a function and its body lie, in the terms that runtimes report. Ends are exclusive."""

    start: Position
    end: Position
    body_start: Position
    body_end: Position
    # The index of the innermost function whose body holds this one. It is lower than this one's.
    parent: int | None
    # Python only: the `co_firstlineno` and `co_name` of the function's code object.
    first_line: int = 0
    name: str = ""


class Function(NamedTuple):
    """A function in a syntax tree. `parent` is as in `FunctionSpan`."""

    script: Script
    node: Node
    body: Node
    parent: int | None


def find_functions(scripts: list[Script]) -> list[Function]:
    """The functions in the order in which they start, which gives each its number."""
    functions: list[Function] = []
    # The numbers of the functions that have not ended yet, the outermost first.
    enclosing: list[int] = []
    for script in scripts:
        for node in script.matches(_PATTERNS[script.dialect]):
            start = node.start_byte
            while enclosing and functions[enclosing[-1]].node.end_byte <= start:
                enclosing.pop()
            parent = _innermost_body(functions, enclosing, start)
            body = node.child_by_field_name("body") or node
            enclosing.append(len(functions))
            functions.append(Function(script, node, body, parent))
    return functions


def _innermost_body(functions: list[Function], enclosing: list[int], offset: int) -> int | None:
    """What lies in a function's parameters is not in its body."""
    for index in reversed(enclosing):
        if functions[index].body.start_byte <= offset:
            return index
    return None


class Positions:
    """Turns the parser's columns, which count bytes, into the columns that runtimes report."""

    def __init__(self, source: bytes) -> None:
        self._lines = source.split(b"\n")
        self._columns: dict[int, Sequence[int]] = {}

    def span_of(self, function: Function) -> FunctionSpan:
        """Where a function of this source lies."""
        return FunctionSpan(
            start=self._position(function.node.start_point),
            end=self._position(function.node.end_point),
            body_start=self._position(function.body.start_point),
            body_end=self._position(function.body.end_point),
            parent=function.parent,
        )

    def _position(self, point: tuple[int, int]) -> Position:
        row, column = point
        if row not in self._columns:
            self._columns[row] = _columns_of(self._lines[row])
        return row, self._columns[row][column]


def _columns_of(line: bytes) -> Sequence[int]:
    """The UTF-16 column of each byte of a line, and of its end. A minified line is asked often."""
    if line.isascii():
        return range(len(line) + 1)
    return array("L", accumulate(line.translate(_UNITS_OF_BYTES), initial=0))
