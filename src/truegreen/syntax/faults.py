"""The small faults that can be made in some lines of a file. Each leaves code that still parses."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct, structs
from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.functions import Function, find_functions
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, line_of, operands, parent_by, parent_kind

_SCRIPT_QUERY = """
(if_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)
(binary_expression) @operation
[(expression_statement) (throw_statement)] @statement
(return_statement) @return
(arrow_function body: (_) @result)
"""
_PYTHON_QUERY = """
(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(conditional_expression) @choice
(if_clause) @filter
[(comparison_operator) (boolean_operator) (binary_operator)] @operation
[(expression_statement) (raise_statement)] @statement
(return_statement) @return
"""

# For each kind of fault, the operator that takes the place of each other.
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
_NULL_NODES = ("undefined", "null", "none")
_STRING_NODES = ("string", "template_string", "concatenated_string")
_NODES_WITHOUT_EFFECT = (*_STRING_NODES, "ellipsis", "internal_module")

# No test is expected to notice that one of these is gone, or the code would not compile.
_KEPT_STATEMENT = re.compile(
    r"(console\.(debug|trace|info)|(\w+\.)?_?(log|logger|logging)\.\w+|super)\(|\(?yield\b"
)
_COMMONJS_EXPORT = re.compile(r"(module\.)?exports\b")
_UNTESTED_CONDITION = re.compile(r"\b(TYPE_CHECKING|__name__)\b")
_MOST_LINES_DROPPED = 6

_Captures = Mapping[str, list[Node]]


class Mutation(Struct, frozen=True):
    """A fault: `text` takes the place of the bytes from `start` to `end`.

    The offsets count in what `exact_source` gives for the file.
    """

    kind: str
    line: int
    start: int
    end: int
    text: str
    # The innermost function around it, by its index in `function_spans`.
    function: int | None = None
    function_name: str = ""


class _Spelling(Struct, frozen=True):
    """What differs between languages when a fault is written."""

    query: str
    negation: str
    empty_statement: str
    no_value: str


_PYTHON = _Spelling(_PYTHON_QUERY, negation="not ", empty_statement="pass", no_value="None")
_JAVASCRIPT = _Spelling(_SCRIPT_QUERY, negation="!", empty_statement=";", no_value="undefined")
# A runner that checks types would refuse a plain `undefined`. TSX is spelled as JavaScript,
# because Flow is parsed as TSX.
_TYPESCRIPT = structs.replace(_JAVASCRIPT, no_value="undefined!")


def mutations_in(path: str, content: bytes, lines: Collection[int]) -> list[Mutation] | None:
    """Every fault that begins on one of these lines, in order. None if the file does not parse."""
    scripts = parse_exactly(path, content)
    if scripts is None:
        return None
    functions = find_functions(scripts)
    found = []
    for script in scripts:
        for mutation in _mutations(script):
            if mutation.line in lines:
                found.append(_with_function(mutation, functions))
    return sorted(found, key=attrgetter("start", "kind"))


def _with_function(mutation: Mutation, functions: Sequence[Function]) -> Mutation:
    """A function comes after those around it, so the last that holds the fault is innermost."""
    for index in reversed(range(len(functions))):
        function = functions[index]
        body = function.body
        if body.start_byte <= mutation.start and mutation.end <= body.end_byte:
            name = function.script.field(function.node, "name")
            return structs.replace(mutation, function=index, function_name=name)
    return mutation


def _spelling(script: Script) -> _Spelling:
    if script.dialect is Dialect.PYTHON:
        return _PYTHON
    if script.dialect is Dialect.TYPESCRIPT:
        return _TYPESCRIPT
    return _JAVASCRIPT


def _mutations(script: Script) -> Iterator[Mutation]:
    spelling = _spelling(script)
    captures = script.captures(spelling.query)

    conditions = _conditions(captures)
    for node in conditions:
        text = script.text(node)
        if not _UNTESTED_CONDITION.search(text):
            yield _replace("condition", node, f"{spelling.negation}({text})")

    negated = set(conditions)
    for node in captures.get("operation", []):
        yield from _operator_swaps(script, node, is_negated=node in negated)

    for node in captures.get("statement", []):
        if _can_be_dropped(script, node):
            yield _replace("statement", node, spelling.empty_statement)

    for node in _returned_values(captures):
        if node.type not in _NULL_NODES and not _is_long(node):
            yield _replace("return", node, _other_value(script, node))


def _conditions(captures: _Captures) -> list[Node]:
    found = [_without_brackets(node) for node in captures.get("condition", [])]
    for node in captures.get("choice", []):
        found.append(operands(node)[1])
    for node in captures.get("filter", []):
        found.append(operands(node)[0])
    return found


def _without_brackets(condition: Node) -> Node:
    """The brackets of an `if` are part of the statement."""
    if condition.type != "parenthesized_expression":
        return condition
    if not parent_by(condition, "condition", "if_statement"):
        return condition
    return operands(condition)[0]


def _operator_swaps(script: Script, operation: Node, *, is_negated: bool) -> Iterator[Mutation]:
    if _is_arithmetic_on_strings(script, operation):
        return
    operators = operation.children_by_field_name("operator")
    operators += operation.children_by_field_name("operators")
    for operator in operators:
        for kind, swaps in _SWAPS.items():
            if kind == "comparison" and is_negated:
                continue  # It would be the same fault as the negated condition.
            if operator.type in swaps:
                yield _replace(kind, operator, swaps[operator.type])


def _is_arithmetic_on_strings(script: Script, operation: Node) -> bool:
    if script.field(operation, "operator") not in _SWAPS["arithmetic"]:
        return False
    return any(side.type in _STRING_NODES for side in operands(operation))


def _can_be_dropped(script: Script, statement: Node) -> bool:
    """To drop a definition would only break the loading of the module."""
    text = script.text(statement)
    if _is_long(statement) or _KEPT_STATEMENT.match(text):
        return False
    if statement.type != "expression_statement":
        return True
    expressions = operands(statement)
    if not expressions or expressions[0].type in _NODES_WITHOUT_EFFECT:
        return False
    if script.dialect is Dialect.PYTHON:
        return not _binds_python_name(expressions[0])
    return parent_kind(statement) != "for_statement" and not _COMMONJS_EXPORT.match(text)


def _binds_python_name(expression: Node) -> bool:
    if expression.type != "assignment":
        return False
    target = expression.child_by_field_name("left")
    return target is not None and target.type not in ("attribute", "subscript")


def _returned_values(captures: _Captures) -> list[Node]:
    values = [node for node in captures.get("result", []) if node.type != "statement_block"]
    for statement in captures.get("return", []):
        values.extend(operands(statement))
    return values


def _other_value(script: Script, node: Node) -> str:
    text = script.text(node)
    if text in _OPPOSITES:
        return _OPPOSITES[text]
    if text.isascii() and text.isdecimal():
        return str(int(text) + 1)
    no_value = _spelling(script).no_value
    previous = script.source[node.start_byte - 1 : node.start_byte]
    if previous.isalpha():
        # In `return(x)` nothing but the bracket ends the keyword.
        return f" {no_value}"
    return no_value


def _is_long(node: Node) -> bool:
    return node.end_point[0] - node.start_point[0] >= _MOST_LINES_DROPPED


def _replace(kind: str, node: Node, text: str) -> Mutation:
    return Mutation(kind, line_of(node), node.start_byte, node.end_byte, text)
