"""Small questions about syntax nodes, which all parts of the walk ask."""

from collections.abc import Sequence

from tree_sitter import Node

from truegreen.syntax.flow.facts import Site
from truegreen.syntax.script import operands, parent_kind

LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
LEXICAL_DECLARATIONS = ("lexical_declaration", "using_declaration")


def without_parentheses(node: Node) -> Node:
    """The expression inside any number of parentheses."""
    while node.type == "parenthesized_expression":
        inside = operands(node)
        if not inside:
            break
        node = inside[0]
    return node


def required(node: Node, field: str) -> Node:
    """A field that the grammar requires. Only recovery from a syntax error can leave it out."""
    found = node.child_by_field_name(field)
    assert found is not None
    return found


def site(node: Node, reached: int) -> Site:
    """The range of a syntax node, whose count is that of the flow's node `reached`."""
    return Site(node.start_byte, node.end_byte, reached)


def empty_site_after(node: Node, reached: int) -> Site:
    """The site of an outcome that has no code of its own, such as a missing `else`."""
    return Site(node.end_byte, node.end_byte, reached)


def is_hoisted(node: Node) -> bool:
    """Whether this is a function that can be called before its own statement is reached."""
    if node.type in ("function_expression", "generator_function"):
        return parent_kind(node) == "export_statement"
    return node.type in ("function_declaration", "generator_function_declaration")


def without_directives(nodes: Sequence[Node]) -> Sequence[Node]:
    """The statements after any `#!` line and directives such as "use strict", which do not run."""
    for index, node in enumerate(nodes):
        if node.type != "hash_bang_line" and not _is_directive(node):
            return nodes[index:]
    return ()


def _is_directive(node: Node) -> bool:
    return node.type == "expression_statement" and operands(node)[0].type == "string"
