"""Shapes of JavaScript syntax that several readers look for."""

from tree_sitter import Node

from truegreen.syntax.script import fills_a_place, operands, parent_by

STRINGS = ("string", "template_string")
# Expressions that have the value of their first operand.
WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)

# The parents that bind a name, and the field that holds it. None stands for any child.
_BINDING_PLACES: dict[str, str | None] = {
    "array_pattern": None,
    "arrow_function": "parameter",
    "assignment_expression": "left",
    "assignment_pattern": "left",
    "augmented_assignment_expression": "left",
    "catch_clause": "parameter",
    "class_declaration": "name",
    "for_in_statement": "left",
    "formal_parameters": None,
    "function_declaration": "name",
    "import_clause": None,
    "import_require_clause": None,
    "import_specifier": None,
    "namespace_import": None,
    "optional_parameter": "pattern",
    "pair_pattern": "value",
    "required_parameter": "pattern",
    "rest_pattern": None,
    "update_expression": None,
    "variable_declarator": "name",
}


def member_of(node: Node) -> Node | None:
    """The `node.name` expression that this node starts."""
    return parent_by(node, "object", "member_expression")


def reference(name: Node) -> Node:
    """`a.b` for its property `b`. Any other name is its own reference."""
    return parent_by(name, "property", "member_expression") or name


def call_of(callee: Node) -> Node | None:
    """The call or `new` that has this callee."""
    parent = callee.parent
    if parent and parent.type in ("await_expression", "non_null_expression"):
        callee = parent  # The grammar reads `await f<T>()` as `(await f)<T>()`.
    if call := parent_by(callee, "function", "call_expression"):
        return call
    return parent_by(callee, "constructor", "new_expression")


def arguments(call: Node | None) -> list[Node]:
    """The arguments of a call or `new`. There are none if there is no call."""
    if call is None:
        return []
    return operands(call.child_by_field_name("arguments"))


def is_binding(name: Node) -> bool:
    """Whether this identifier may give its name a value."""
    if name.type == "shorthand_property_identifier_pattern":
        return True
    return fills_a_place(name, _BINDING_PLACES)


def is_typeof_operand(node: Node) -> bool:
    """Whether the code only asks what this is, and so neither uses it nor passes it on."""
    operator = node.prev_sibling
    return operator is not None and operator.type == "typeof"
