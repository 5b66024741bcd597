"""Code that V8 may leave without counters, because its compiler sees that the code cannot run.

A place without a counter has the count of the code around it, which must not be read as its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from truegreen.syntax.flow.nodes import without_parentheses
from truegreen.syntax.javascript.nodes import WRAPPERS
from truegreen.syntax.script import Script, operands, parent_by, parent_kind

_LITERALS = ("number", "string", "template_string", "true", "false", "null", "undefined")
_OPERATIONS = ("expression_statement", "unary_expression", "binary_expression")
_INTEGER = re.compile(r"-?(?:0|[1-9]\d{0,14}|0[xX][\da-fA-F]{1,12})")
_MAY_THROW_QUERY = """
(update_expression argument: [(call_expression) (parenthesized_expression)] @updated)
(method_definition name: (private_property_identifier) @method)
(member_expression property: (private_property_identifier) @used)
"""
_WRITES_CHILDREN = ("update_expression", "array_pattern", "rest_pattern", "pair_pattern")
_WRITES_LEFT = (
    "assignment_expression",
    "augmented_assignment_expression",
    "assignment_pattern",
    "for_in_statement",
)


def may_be_skipped(loop: Node) -> bool:
    """Whether V8 may leave a loop out. It compiles no `for (;false;)` or `for (key in null)`."""
    if loop.type == "for_statement":
        return _is_constant(loop.child_by_field_name("condition"))
    operator = loop.child_by_field_name("operator")
    if operator is None or operator.type != "in":
        return False
    return _is_constant(loop.child_by_field_name("right"))


class CaseLabels:
    """The labels of one `switch`. V8 may not compile a case whose number an earlier one has."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._numbers: set[int] = set()
        # Whether an earlier label is a constant that may come to any number.
        self._has_unknown = False

    def may_repeat(self, case: Node) -> bool:
        """Whether this case's label may equal that of one which was asked about before."""
        label = case.child_by_field_name("value")
        if label is None or not _may_fold_to_number(label):
            return False
        text = self._script.text(label)
        if _INTEGER.fullmatch(text):
            number = int(text, 0)
            repeats = self._has_unknown or number in self._numbers
            self._numbers.add(number)
        else:
            repeats = self._has_unknown or bool(self._numbers)
            self._has_unknown = True
        return repeats


def sure_throws(script: Script) -> Iterator[int]:
    """The offsets of `f()++`, and of each misuse of a private method.

    V8 knows that these throw, and compiles no statement after one.
    """
    if not re.search(rb"#|\+\+|--", script.source):
        return
    found = script.captures(_MAY_THROW_QUERY)
    for node in found.get("updated", ()):
        if without_parentheses(node).type == "call_expression":
            yield node.start_byte
    yield from _private_misuses(script, found.get("method", ()), found.get("used", ()))


def _private_misuses(
    script: Script, methods: Sequence[Node], uses: Sequence[Node]
) -> Iterator[int]:
    """Writes to a private method that has no setter, and reads of one that has only a setter."""
    # By class body and name.
    keywords: dict[tuple[Node | None, str], set[str]] = defaultdict(set)
    for method_name in methods:
        method = method_name.parent
        assert method
        key = (method.parent, script.text(method_name))
        keywords[key].update(child.type for child in method.children)

    unwritable = set()
    unreadable = set()
    for (_, name), words in keywords.items():
        if "set" not in words:
            unwritable.add(name)
        elif "get" not in words:
            unreadable.add(name)

    for use in uses:
        name = script.text(use)
        is_bad_write = name in unwritable and _writer(use) is not None
        is_bad_read = name in unreadable and _writer(use) != "assignment_expression"
        if is_bad_write or is_bad_read:
            yield use.start_byte


def _writer(name: Node) -> str | None:
    """The kind of node that assigns to the member with this name. None if it is only read."""
    node = name.parent
    while node and parent_kind(node) in WRAPPERS:
        node = node.parent
    assert node
    if parent_kind(node) in _WRITES_CHILDREN or parent_by(node, "left", *_WRITES_LEFT):
        return parent_kind(node)
    return None


def _may_fold_to_number(label: Node) -> bool:
    if label.type in _LITERALS:
        return label.type == "number"
    return _is_constant(label)


def _is_constant(node: Node | None) -> bool:
    if node is None:
        return False
    if node.type in WRAPPERS:
        return all(map(_is_constant, operands(node)[:1]))
    if node.type in _OPERATIONS:
        return all(map(_is_constant, operands(node)))
    return node.type in _LITERALS
