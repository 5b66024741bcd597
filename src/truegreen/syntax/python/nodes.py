"""Shapes of Python syntax that several readers look for."""

import re

from tree_sitter import Node

from truegreen.syntax.script import fills_a_place, operands, parent_by

# The file may make `TYPE_CHECKING` true, and then what it guards may run.
TYPE_CHECKING_SET = re.compile(
    rb"\bTYPE_CHECKING\s*(?::\s*bool\s*)?=(?!=|\s*False\b)|\bas\s+TYPE_CHECKING\b"
)

_LITERALS = ("integer", "float", "true", "false", "none", "ellipsis")
_GROUPS = ("tuple", "list", "expression_list", "parenthesized_expression", "concatenated_string")
_DOCSTRING_KINDS = ("string", "concatenated_string", "parenthesized_expression")

# The parents that bind a name, and the field that holds it. None stands for any child.
_BINDING_PLACES: dict[str, str | None] = {
    "aliased_import": None,
    "as_pattern": None,
    "as_pattern_target": None,
    "assignment": "left",
    "augmented_assignment": "left",
    "class_definition": "name",
    "default_parameter": "name",
    "dictionary_splat_pattern": None,
    "dotted_name": None,
    "for_in_clause": "left",
    "for_statement": "left",
    "function_definition": "name",
    "lambda_parameters": None,
    "list_pattern": None,
    "list_splat_pattern": None,
    "named_expression": "name",
    "parameters": None,
    "pattern_list": None,
    "splat_pattern": None,
    "tuple_pattern": None,
    "typed_default_parameter": "name",
    "typed_parameter": None,
}


def reference(name: Node) -> Node:
    """`a.b` for its attribute `b`. Any other name is its own reference."""
    return parent_by(name, "attribute", "attribute") or name


def call_of(callee: Node) -> Node | None:
    """The call that has this callee."""
    return parent_by(callee, "function", "call")


def arguments(call: Node | None) -> list[Node]:
    """The arguments in order. A keyword argument counts as its value."""
    if call is None:
        return []
    values = []
    for argument in operands(call.child_by_field_name("arguments")):
        if argument.type == "keyword_argument":
            values.append(operands(argument)[-1])
        else:
            values.append(argument)
    return values


def is_binding(name: Node) -> bool:
    """Whether this identifier may give its name a value."""
    return fills_a_place(name, _BINDING_PLACES)


def is_definition(name: Node) -> bool:
    """Whether this is the name of a function, a class or a keyword argument."""
    kinds = ("function_definition", "class_definition", "keyword_argument")
    return parent_by(name, "name", *kinds) is not None


def may_be_docstring(statement: Node) -> bool:
    """Whether the statement would be a docstring if it came first."""
    if statement.type != "expression_statement":
        return statement.type in _DOCSTRING_KINDS
    values = operands(statement)
    return bool(values) and values[0].type in _DOCSTRING_KINDS


def is_prose(statement: Node, text: bytes) -> bool:
    """Whether the statement, which spells `text`, is one plain string. A doctest is code."""
    if statement.type != "expression_statement" or statement.child_count != 1:
        return False
    value = statement.children[0]
    return value.type == "string" and is_literal(value) and b">>>" not in text


def undecorated(statement: Node) -> Node:
    """The function or class under a statement's decorators. Any other statement is itself."""
    if statement.type == "decorated_definition":
        return statement.child_by_field_name("definition") or statement
    return statement


def is_literal(node: Node) -> bool:
    """Whether evaluating this takes no name, and cannot fail."""
    parts = operands(node)
    if node.type == "string":
        return all(part.type != "interpolation" for part in parts)
    if node.type == "unary_operator":
        if parts[0].type == "float":
            return node.children[0].type != "~"
        return parts[0].type == "integer"
    if node.type in ("dictionary", "set"):
        return all(_is_literal_entry(part) for part in parts)
    if node.type in _GROUPS:
        return all(is_literal(part) for part in parts)
    return node.type in _LITERALS


def _is_literal_entry(entry: Node) -> bool:
    """An entry of a dictionary or a set, whose key must be hashable."""
    parts = [entry]
    if entry.type == "pair":
        parts = operands(entry)
    is_hashable = parts[0].type in (*_LITERALS, "string")
    return is_hashable and all(is_literal(part) for part in parts)
