"""Numbers the functions of a file, so that a record of what ran can name them.

Only its *body* is inside a function: the braces and what they hold, an arrow's expression, or Python's
block. Its name, parameters and their defaults, annotations, decorators and a Python docstring belong
to the code around it. So do class fields, static blocks, Python's class bodies, lambdas and
comprehensions, none of which is a function here. A function written in any of those places is
numbered like any other. Overloads and abstract methods have no body, and no number.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.parsing import exact_source, parse_exactly
from truegreen.syntax.script import Script, line_of, operands, parent_kind

SCRIPT_FUNCTIONS = (
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
)
_SCRIPT_QUERY = f"[{' '.join(f'({kind})' for kind in SCRIPT_FUNCTIONS)}] @function"
_PYTHON_QUERY = "(function_definition) @function"
# Tools disagree on whether these end a line: a lone CR, U+2028 and U+2029.
_ODD_LINE_END = re.compile(rb"\r(?!\n)|\xe2\x80[\xa8\xa9]")

Position = tuple[int, int]


class FunctionSpan(NamedTuple):
    """A position is a 0-based line and a UTF-16 column, not counting a byte order mark. Ends are exclusive."""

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
    script: Script
    node: Node
    body: Node
    parent: int | None


def function_spans(path: str, content: bytes) -> tuple[FunctionSpan, ...] | None:
    """The functions in the order in which they start, or None if the file can only be taken whole."""
    scripts = parse_exactly(path, content)
    if scripts is None:
        return None
    locate = _locator(exact_source(content, dialect_of(path) or Dialect.JAVASCRIPT))
    return tuple(_span(function, locate) for function in find_functions(scripts))


def find_functions(scripts: list[Script]) -> list[Function]:
    """The functions, at the indexes that they have in `function_spans`."""
    found: list[Function] = []
    around: list[int] = []
    for script in scripts:
        query = _PYTHON_QUERY if script.dialect is Dialect.PYTHON else _SCRIPT_QUERY
        for node in script.captures(query).get("function", []):
            start = node.start_byte
            while around and found[around[-1]].node.end_byte <= start:
                around.pop()
            parent = next(
                (index for index in reversed(around) if found[index].body.start_byte <= start), None
            )
            around.append(len(found))
            found.append(Function(script, node, node.child_by_field_name("body") or node, parent))
    return found


def _locator(source: bytes) -> Callable[[tuple[int, int]], Position]:
    lines = source.split(b"\n")

    def locate(point: tuple[int, int]) -> Position:
        row, column = point
        if lines[row].isascii():
            return row, column
        return row, len(lines[row][:column].decode().encode("utf-16-le")) // 2

    return locate


def _span(function: Function, locate: Callable[[tuple[int, int]], Position]) -> FunctionSpan:
    script, node, body, parent = function
    span = FunctionSpan(
        locate(node.start_point),
        locate(node.end_point),
        locate(body.start_point),
        locate(body.end_point),
        parent,
    )
    if script.dialect is not Dialect.PYTHON:
        return span
    return span._replace(
        first_line=_first_line(node), name=unicodedata.normalize("NFKC", script.field(node, "name"))
    )


def _first_line(definition: Node) -> int:
    """Python dates a decorated function from the expression of its first decorator."""
    if parent_kind(definition) != "decorated_definition":
        return line_of(definition)
    expression = operands(operands(definition.parent)[0])[0]
    while expression.type == "parenthesized_expression":
        expression = operands(expression)[0]
    return line_of(expression)
