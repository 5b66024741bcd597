"""What a JavaScript or TypeScript module does as it is loaded, and what only later: in a case, or around one."""

import re
from typing import Literal

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.functions import SCRIPT_FUNCTIONS
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, ancestry, has_child, operands

_SETS_UP = re.compile(
    r"(?s)(?!expect\b).*\.(extend|scoped|override)|(.*\.)?(before|after|around)(Each|All)"
)
_VITESTS_OWN_CONTEXT = {
    "annotate",
    "expect",
    "onTestFailed",
    "onTestFinished",
    "signal",
    "skip",
    "task",
}
_DEFERRING = (*SCRIPT_FUNCTIONS, "field_definition", "public_field_definition")
_CLASSES = ("class", "class_declaration", "abstract_class_declaration", "class_body")


def runs_on_load(path: str, content: bytes, line: int, column: int) -> bool:
    """Whether this place in a stack trace, counted from 1, is known to lie in the module's top level."""
    around = _around(_script(path, content), line, column)
    return bool(around) and not (any(map(_defers, around)) or _is_class_head(around))


def role_at(path: str, content: bytes, line: int, column: int) -> Literal["case", "set-up"] | None:
    """Whether this place in a stack trace is written in a test case, or in a fixture or a hook."""
    if (script := _script(path, content)) is None:
        return None
    for node in _around(script, line, column):
        if node.type == "arguments" and node.parent:
            if _SETS_UP.fullmatch(script.field(node.parent, "function")):
                return "set-up"
            if _declares_case(script, node.parent):
                return "case"
    return None


def has_unmarked_set_up(path: str, content: bytes) -> bool:
    """Whether a test file has a hook of Deno, or a case that takes a fixture of vitest."""
    if b"Deno.test.before" in content or b"Deno.test.after" in content:
        return True
    if (script := _script(path, content)) is None:
        return False
    for pattern in script.captures("(formal_parameters) @parameters").get("parameters", []):
        call = next(iter(ancestry(pattern)[3:]), None)
        if (
            call
            and call.type == "call_expression"
            and _is_titled(call)
            and "(" not in script.field(call, "function")
        ):
            first = script.text(next(iter(operands(pattern)), None))
            if first.startswith("{") and set(re.findall(r"\w+", first)) - _VITESTS_OWN_CONTEXT:
                return True
    return False


def loads_later(path: str, content: bytes) -> bool:
    """Whether some function of the module may call `import()` or `require()`."""
    is_spelled = re.search(rb"\b(?:import|require)\s*\(", content) is not None
    if not is_spelled or (script := _script(path, content)) is None:
        return is_spelled
    callees = script.captures("(call_expression function: [(import) (identifier)] @callee)").get(
        "callee", []
    )
    calls = (callee for callee in callees if script.text(callee) in ("import", "require"))
    values = (
        around for around in map(ancestry, calls) if not any("type" in node.type for node in around)
    )
    return any(any(map(_defers, around)) for around in values)


def _around(script: Script | None, line: int, column: int) -> list[Node]:
    """The nodes that hold a place in a stack trace, the innermost first."""
    lines = script.source.split(b"\n") if script else []
    if script is None or not 0 < line <= len(lines):
        return []
    before = (
        lines[line - 1]
        .decode()
        .encode("utf-16-le")[: 2 * (column - 1)]
        .decode("utf-16-le", "ignore")
        .encode()
    )
    return ancestry(script.at(sum(len(earlier) + 1 for earlier in lines[: line - 1]) + len(before)))


def _declares_case(script: Script, call: Node) -> bool:
    """A test function that has fixtures may have any name."""
    callee = script.field(call, "function")
    if re.match(r"(describe|suite)\b", callee):
        return False
    return callee.startswith("Deno.test") or _is_titled(call)


def _is_titled(call: Node) -> bool:
    given = operands(call.child_by_field_name("arguments"))
    has_title = bool(given) and given[0].type in ("string", "template_string")
    return has_title and any(node.type in SCRIPT_FUNCTIONS for node in given)


def _script(path: str, content: bytes) -> Script | None:
    """A component's top level runs each time that it is mounted."""
    is_plain = dialect_of(path) in (Dialect.JAVASCRIPT, Dialect.TYPESCRIPT, Dialect.TSX)
    return next(iter(parse_exactly(path, content) or ()), None) if is_plain else None


def _is_class_head(around: list[Node]) -> bool:
    """The frame of a constructor that is not written out lies there."""
    owner = around[min(1, len(around) - 1)]
    return (owner.child_by_field_name("declaration") or owner).type in _CLASSES


def _defers(node: Node) -> bool:
    is_static_field = node.type.endswith("field_definition") and has_child(node, "static")
    return node.type in _DEFERRING and not is_static_field
