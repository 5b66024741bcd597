"""What a script does as it is loaded, and what only later: in a test case, or around one.

A place is a line and a UTF-16 column, both counted from 1, as in a stack trace.
"""

import re
from typing import Literal

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.functions import SCRIPT_FUNCTIONS
from truegreen.syntax.javascript.nodes import STRINGS, arguments
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, ancestry, has_child, operands

_SET_UP_FUNCTION = re.compile(
    r"(?s)(?!expect\b).*\.(extend|scoped|override)|(.*\.)?(before|after|around)(Each|All)"
)
_VITESTS_OWN_CONTEXT = frozenset(
    ("annotate", "expect", "onTestFailed", "onTestFinished", "signal", "skip", "task")
)
_FIELDS = ("field_definition", "public_field_definition")
_CLASSES = ("class", "class_declaration", "abstract_class_declaration", "class_body")
_SPELLED_LOAD = re.compile(rb"\b(?:import|require)\s*\(")
_CALLEES = "(call_expression function: [(import) (identifier)] @callee)"


def runs_on_load(path: str, content: bytes, line: int, column: int) -> bool:
    """Whether this place is known to lie in the module's top level."""
    script = _parse(path, content)
    if script is None:
        return False
    around = _nodes_around(script, line, column)
    if not around:
        return False
    return not any(map(_runs_later, around)) and not _is_class_head(around)


def role_at(path: str, content: bytes, line: int, column: int) -> Literal["case", "set-up"] | None:
    """Whether this place is written in a test case, or in a fixture or a hook."""
    script = _parse(path, content)
    if script is None:
        return None
    for node in _nodes_around(script, line, column):
        call = node.parent
        if node.type != "arguments" or call is None:
            continue
        if _SET_UP_FUNCTION.fullmatch(script.field(call, "function")):
            return "set-up"
        if _declares_case(script, call):
            return "case"
    return None


def has_unmarked_set_up(path: str, content: bytes) -> bool:
    """Whether a test file has a hook of Deno, or a case that takes a fixture of vitest."""
    if b"Deno.test.before" in content or b"Deno.test.after" in content:
        return True
    script = _parse(path, content)
    if script is None:
        return False
    for parameters in script.matches("(formal_parameters)"):
        if _are_those_of_a_case(script, parameters) and _take_a_fixture(script, parameters):
            return True
    return False


def loads_later(path: str, content: bytes) -> bool:
    """Whether some function of the module may call `import()` or `require()`."""
    if not _SPELLED_LOAD.search(content):
        return False
    script = _parse(path, content)
    if script is None:
        return True
    for callee in script.captures(_CALLEES).get("callee", []):
        if script.text(callee) not in ("import", "require"):
            continue
        around = ancestry(callee)
        is_in_type = any("type" in node.type for node in around)
        if not is_in_type and any(map(_runs_later, around)):
            return True
    return False


def _parse(path: str, content: bytes) -> Script | None:
    """None for a component too, whose top level runs each time that it is mounted."""
    if dialect_of(path) not in (Dialect.JAVASCRIPT, Dialect.TYPESCRIPT, Dialect.TSX):
        return None
    if scripts := parse_exactly(path, content):
        return scripts[0]
    return None


def _nodes_around(script: Script, line: int, column: int) -> list[Node]:
    """The nodes that hold a place, the innermost first. There are none if there is no such line."""
    lines = script.source.split(b"\n")
    if not 0 < line <= len(lines):
        return []
    line_start = sum(len(earlier) + 1 for earlier in lines[: line - 1])
    units = lines[line - 1].decode().encode("utf-16-le")
    before = units[: 2 * (column - 1)].decode("utf-16-le", "ignore")
    return ancestry(script.at(line_start + len(before.encode())))


def _are_those_of_a_case(script: Script, parameters: Node) -> bool:
    around = ancestry(parameters)  # These, their function, a list of arguments, and its call.
    if len(around) < 4 or around[3].type != "call_expression":
        return False
    call = around[3]
    is_table_of_cases = "(" in script.field(call, "function")  # As in `test.each(rows)(…)`.
    return _has_title_and_function(call) and not is_table_of_cases


def _take_a_fixture(script: Script, parameters: Node) -> bool:
    items = operands(parameters)
    if not items:
        return False
    pattern = script.text(items[0])
    if not pattern.startswith("{"):
        return False
    return not _VITESTS_OWN_CONTEXT.issuperset(re.findall(r"\w+", pattern))


def _declares_case(script: Script, call: Node) -> bool:
    """A test function that has fixtures may have any name."""
    callee = script.field(call, "function")
    if re.match(r"(describe|suite)\b", callee):
        return False
    return callee.startswith("Deno.test") or _has_title_and_function(call)


def _has_title_and_function(call: Node) -> bool:
    given = arguments(call)
    if not given or given[0].type not in STRINGS:
        return False
    return any(argument.type in SCRIPT_FUNCTIONS for argument in given)


def _is_class_head(around: list[Node]) -> bool:
    """The frame of a constructor that is not written out lies there."""
    owner = around[0].parent or around[0]
    declared = owner.child_by_field_name("declaration") or owner
    return declared.type in _CLASSES


def _runs_later(node: Node) -> bool:
    if node.type in _FIELDS:
        return not has_child(node, "static")
    return node.type in SCRIPT_FUNCTIONS
