"""What a JavaScript or TypeScript module does as it is loaded, and what only later."""

import re

from tree_sitter import Node

from truegreen.syntax.functions import SCRIPT_FUNCTIONS, parse_exactly
from truegreen.syntax.languages import Language, language_of
from truegreen.syntax.script import Script, ancestry, has_child

_DEFERRING = (*SCRIPT_FUNCTIONS, "field_definition", "public_field_definition")
_CLASSES = ("class", "class_declaration", "abstract_class_declaration", "class_body")


def runs_on_load(path: str, content: bytes, line: int, column: int) -> bool:
    """Whether this place in a stack trace, counted from 1, is known to lie in the module's top level."""
    if (script := _script(path, content)) is None or not 0 < line <= len(lines := script.source.split(b"\n")):
        return False
    before = lines[line - 1].decode().encode("utf-16-le")[: 2 * (column - 1)].decode("utf-16-le", "ignore").encode()
    offset = sum(len(earlier) + 1 for earlier in lines[: line - 1]) + len(before)
    around = ancestry(script.at(offset))
    return not (any(map(_defers, around)) or _is_class_head(around))


def loads_later(path: str, content: bytes) -> bool:
    """Whether some function of the module may call `import()` or `require()`."""
    is_spelled = re.search(rb"\b(?:import|require)\s*\(", content) is not None
    if not is_spelled or (script := _script(path, content)) is None:
        return is_spelled
    callees = script.captures("(call_expression function: [(import) (identifier)] @callee)").get("callee", [])
    calls = (callee for callee in callees if script.text(callee) in ("import", "require"))
    values = (around for around in map(ancestry, calls) if not any("type" in node.type for node in around))
    return any(any(map(_defers, around)) for around in values)


def _script(path: str, content: bytes) -> Script | None:
    """A component's top level runs each time that it is mounted."""
    is_plain = language_of(path) in (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)
    return next(iter(parse_exactly(path, content) or ()), None) if is_plain else None


def _is_class_head(around: list[Node]) -> bool:
    """The frame of a constructor that is not written out lies there."""
    owner = around[min(1, len(around) - 1)]
    return (owner.child_by_field_name("declaration") or owner).type in _CLASSES


def _defers(node: Node) -> bool:
    is_static_field = node.type.endswith("field_definition") and has_child(node, "static")
    return node.type in _DEFERRING and not is_static_field
