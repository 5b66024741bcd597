"""Shapes of Python syntax that several readers look for."""

import re

from tree_sitter import Node

from truegreen.syntax.script import fills_a_place, operands, parent_by

# The file may make `TYPE_CHECKING` true, and then what it guards may run.
TYPE_CHECKING_SET = re.compile(
    rb"\bTYPE_CHECKING\s*(?::\s*bool\s*)?=(?!=|\s*False\b)|\bas\s+TYPE_CHECKING\b"
)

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
