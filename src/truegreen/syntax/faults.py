"""The small faults that can be made in some lines of a file. Each leaves code that still parses."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.functions import find_functions
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, line_of, operands, parent_by, parent_kind

_SCRIPT_QUERY = """
(if_statement condition: (_) @condition) (ternary_expression condition: (_) @condition)
(binary_expression) @operation [(expression_statement) (throw_statement)] @statement
(return_statement) @return (arrow_function body: (_) @result)
"""
_PYTHON_QUERY = """
(if_statement condition: (_) @condition) (elif_clause condition: (_) @condition)
(conditional_expression) @choice (if_clause) @filter
[(comparison_operator) (boolean_operator) (binary_operator)] @operation
[(expression_statement) (raise_statement)] @statement (return_statement) @return
"""
_SWAPS = {
    "boundary": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    "comparison": {
        "==": "!=",
        "!=": "==",
        "===": "!==",
        "!==": "===",
        "is": "is not",
        "is not": "is",
    },
    "logic": {"&&": "||", "||": "&&", "and": "or", "or": "and"},
    "arithmetic": {"+": "-", "-": "+", "*": "/", "/": "*"},
}
_OPPOSITES = {"true": "false", "false": "true", "True": "False", "False": "True"}
_NOTHING = ("undefined", "null", "none")
_TEXTS = ("string", "template_string", "concatenated_string")
# No test is expected to notice these, or the code would not compile without them.
_LEFT_ALONE = re.compile(
    r"(console\.(debug|trace|info)|(\w+\.)?_?(log|logger|logging)\.\w+|super)\(|\(?yield\b"
)
_NEVER_TESTED = re.compile(r"\b(TYPE_CHECKING|__name__)\b")
_MOST_LINES_DROPPED = 6


class Mutation(NamedTuple):
    """`text` takes the place of the bytes from `start` to `end`, in what `exact_source` gives for the file."""

    kind: str
    line: int
    start: int
    end: int
    text: str
    # The innermost function around it, by its index in `function_spans`.
    function: int | None = None
    function_name: str = ""


def mutations_in(path: str, content: bytes, lines: Collection[int]) -> list[Mutation] | None:
    """In the order of their places, or None if the file cannot be parsed."""
    scripts = parse_exactly(path, content)
    if scripts is None:
        return None
    functions = find_functions(scripts)
    found = []
    for one in (one for script in scripts for one in _mutations(script) if one.line in lines):
        inside = (
            n
            for n, f in enumerate(functions)
            if f.body.start_byte <= one.start and one.end <= f.body.end_byte
        )
        index = max(inside, default=None)
        name = "" if index is None else functions[index].script.field(functions[index].node, "name")
        found.append(one._replace(function=index, function_name=name))
    return sorted(found, key=lambda one: (one.start, one.kind))


def _mutations(script: Script) -> Iterator[Mutation]:
    is_python = script.dialect is Dialect.PYTHON
    found = script.captures(_PYTHON_QUERY if is_python else _SCRIPT_QUERY)
    conditions = [
        *map(_bare, found.get("condition", [])),
        *(operands(node)[1] for node in found.get("choice", [])),
        *(operands(node)[0] for node in found.get("filter", [])),
    ]
    for node in conditions:
        if not _NEVER_TESTED.search(text := script.text(node)):
            yield _at("condition", node, f"not ({text})" if is_python else f"!({text})")
    negated = set(conditions)
    for node in found.get("operation", []):
        yield from _swaps(script, node, is_negated=node in negated)
    for node in found.get("statement", []):
        if _can_be_dropped(script, node):
            yield _at("statement", node, "pass" if is_python else ";")
    results = [node for node in found.get("result", []) if node.type != "statement_block"]
    for node in (
        *results,
        *(value for statement in found.get("return", []) for value in operands(statement)),
    ):
        if (
            node.type not in _NOTHING
            and node.end_point[0] - node.start_point[0] < _MOST_LINES_DROPPED
        ):
            yield _at("return", node, _other_value(script, node))


def _swaps(script: Script, node: Node, *, is_negated: bool) -> Iterator[Mutation]:
    if (
        any(side.type in _TEXTS for side in operands(node))
        and script.field(node, "operator") in _SWAPS["arithmetic"]
    ):
        return
    for operator in (
        *node.children_by_field_name("operator"),
        *node.children_by_field_name("operators"),
    ):
        for kind, swaps in _SWAPS.items():
            if operator.type in swaps and not (kind == "comparison" and is_negated):
                yield _at(kind, operator, swaps[operator.type])


def _can_be_dropped(script: Script, node: Node) -> bool:
    """To drop a definition would only break the loading of the module."""
    inner = operands(node)
    if node.end_point[0] - node.start_point[0] >= _MOST_LINES_DROPPED or _LEFT_ALONE.match(
        script.text(node)
    ):
        return False
    if node.type != "expression_statement":
        return True
    if not inner or inner[0].type in (*_TEXTS, "ellipsis", "internal_module"):
        return False
    if script.dialect is not Dialect.PYTHON:
        return parent_kind(node) != "for_statement" and not re.match(
            r"(module\.)?exports\b", script.text(node)
        )
    target = inner[0].child_by_field_name("left") if inner[0].type == "assignment" else None
    return target is None or target.type in ("attribute", "subscript")


def _other_value(script: Script, node: Node) -> str:
    text = script.text(node)
    if text in _OPPOSITES:
        return _OPPOSITES[text]
    if text.isascii() and text.isdecimal():
        return str(int(text) + 1)
    # In `return(x)` nothing but the bracket ends the keyword.
    space = " " if script.source[node.start_byte - 1 : node.start_byte].isalpha() else ""
    if script.dialect is Dialect.PYTHON:
        return f"{space}None"
    # A runner that checks types would refuse a plain `undefined`. Flow is parsed as TSX, and knows no `as`.
    return f"{space}undefined!" if script.dialect is Dialect.TYPESCRIPT else f"{space}undefined"


def _bare(condition: Node) -> Node:
    """The brackets of an `if` are part of the statement."""
    is_bracketed = condition.type == "parenthesized_expression" and parent_by(
        condition, "condition", "if_statement"
    )
    return operands(condition)[0] if is_bracketed else condition


def _at(kind: str, node: Node, text: str) -> Mutation:
    return Mutation(kind, line_of(node), node.start_byte, node.end_byte, text)
