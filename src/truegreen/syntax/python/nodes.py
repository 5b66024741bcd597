"""Shapes of Python syntax that several readers look for."""

import re

from tree_sitter import Node

from truegreen.syntax.script import operands, parent_by

# Then what it guards may run.
TYPE_CHECKING_SET = re.compile(
    rb"\bTYPE_CHECKING\s*(?::\s*bool\s*)?=(?!=|\s*False\b)|\bas\s+TYPE_CHECKING\b"
)


def reference(name: Node) -> Node:
    """`a.b` for its attribute `b`. Any other name is its own reference."""
    return parent_by(name, "attribute", "attribute") or name


def call_of(callee: Node) -> Node | None:
    return parent_by(callee, "function", "call")


def arguments(call: Node | None) -> list[Node]:
    """The arguments in order. A keyword argument counts as its value."""
    given = operands(call.child_by_field_name("arguments")) if call else []
    return [operands(node)[-1] if node.type == "keyword_argument" else node for node in given]


def is_definition(name: Node) -> bool:
    """Whether this is the name of a function, a class or a keyword argument."""
    return (
        parent_by(name, "name", "function_definition", "class_definition", "keyword_argument")
        is not None
    )
