"""Shapes of JavaScript syntax that several readers look for."""

from tree_sitter import Node

from truegreen.syntax.script import operands, parent_by, parent_kind

CALLS = ("call_expression", "new_expression")
WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)


def member_of(node: Node) -> Node | None:
    """The `node.name` expression that this node starts."""
    return parent_by(node, "object", "member_expression")


def reference(name: Node) -> Node:
    """`a.b` for its property `b`. Any other name is its own reference."""
    return parent_by(name, "property", "member_expression") or name


def call_of(callee: Node) -> Node | None:
    """The call or `new` that has this callee."""
    if parent_kind(callee) in ("await_expression", "non_null_expression"):
        # The grammar reads `await f<T>()` as `(await f)<T>()`.
        callee = callee.parent or callee
    return parent_by(callee, "function", "call_expression") or parent_by(
        callee, "constructor", "new_expression"
    )


def arguments(call: Node | None) -> list[Node]:
    return operands(call.child_by_field_name("arguments")) if call else []


def is_tested(node: Node) -> bool:
    """Whether this is the operand of `typeof`."""
    operator = node.prev_sibling
    return operator is not None and operator.type == "typeof"
