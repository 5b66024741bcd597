"""Code that V8 may leave without counters, because its compiler sees that the code cannot run.

A place without a counter has the count of the code around it, which must not be read as its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.flow.expressions import bare
from truegreen.syntax.javascript.nodes import WRAPPERS
from truegreen.syntax.script import Script, operands, parent_by, parent_kind

_LITERALS = ("number", "string", "template_string", "true", "false", "null", "undefined")
_OPERATIONS = ("expression_statement", "unary_expression", "binary_expression")
_INTEGER = re.compile(r"-?(?:0|[1-9]\d{0,14}|0[xX][\da-fA-F]{1,12})")
_TARGETS = """
(update_expression argument: [(call_expression) (parenthesized_expression)] @updated)
(method_definition name: (private_property_identifier) @method)
(member_expression property: (private_property_identifier) @used)
"""
_ASSIGNING = (
    "assignment_expression",
    "augmented_assignment_expression",
    "assignment_pattern",
    "for_in_statement",
)


def may_be_skipped(loop: Node) -> bool:
    """V8 compiles no `for (;false;)` and no `for (key in null)`."""
    if loop.type == "for_statement":
        return _is_constant(loop.child_by_field_name("condition"))
    operator = loop.child_by_field_name("operator")
    return (
        operator is not None
        and operator.type == "in"
        and _is_constant(loop.child_by_field_name("right"))
    )


class Labels:
    """Those of one `switch`. V8 may not compile a case whose number an earlier one has."""

    def __init__(self, script: Script) -> None:
        self._script = script
        # None stands for any number.
        self._seen: set[int | None] = set()

    def may_repeat(self, case: Node) -> bool:
        label = case.child_by_field_name("value")
        if (
            not label
            or not _is_constant(label)
            or (label.type in _LITERALS and label.type != "number")
        ):
            return False
        text = self._script.text(label)
        number = int(text, 0) if _INTEGER.fullmatch(text) else None
        repeats = bool(self._seen) if number is None else not self._seen.isdisjoint((number, None))
        self._seen.add(number)
        return repeats


def sure_throws(script: Script) -> Iterator[int]:
    """The offsets of `f()++`, and of each misuse of a private method. V8 compiles no statement after one."""
    found = script.captures(_TARGETS) if re.search(rb"#|\+\+|--", script.source) else {}
    for node in found.get("updated", ()):
        if bare(node).type == "call_expression":
            yield node.start_byte
    words: dict[tuple[Node | None, str], set[str]] = defaultdict(set)
    for name in found.get("method", ()):
        assert name.parent
        words[name.parent.parent, script.text(name)].update(
            child.type for child in name.parent.children
        )
    unwritable = {name for (_, name), known in words.items() if "set" not in known}
    unreadable = {
        name for (_, name), known in words.items() if "set" in known and "get" not in known
    }
    for name in found.get("used", ()):
        if (text := script.text(name)) in unwritable or text in unreadable:
            writer = _writer(name)
            if (writer and text in unwritable) or (
                writer != "assignment_expression" and text in unreadable
            ):
                yield name.start_byte


def _writer(name: Node) -> str:
    """The kind of node that assigns to the member with this name, or "" if it is only read."""
    node = name.parent
    while node and parent_kind(node) in WRAPPERS:
        node = node.parent
    assert node
    is_target = parent_kind(node) in (
        "update_expression",
        "array_pattern",
        "rest_pattern",
        "pair_pattern",
    )
    return parent_kind(node) if is_target or parent_by(node, "left", *_ASSIGNING) else ""


def _is_constant(node: Node | None) -> bool:
    if node is None or node.type not in (*_OPERATIONS, *WRAPPERS):
        return node is not None and node.type in _LITERALS
    return all(map(_is_constant, operands(node)[:1] if node.type in WRAPPERS else operands(node)))
