"""The assertions of Python: the statement, and those of unittest, mocks and pytest."""

import re

from tree_sitter import Node

from truegreen.syntax.assertions.shapes import (
    Assertion,
    Block,
    follows_a_return,
    says_nothing,
    spelled,
)
from truegreen.syntax.script import Script, ancestry, line_of, operands, parent_by

_FUNCTIONS = ("function_definition", "lambda")
_ASSERTS = re.compile(r"_?(?:assert\w*|(?:check|verify|expect)(?:_\w+)?)|raises|warns")
_COMPARES = re.compile(r"assert(?:True|Equal|Is|In|IsNotNone)")
_CATCHES_FAILURES = re.compile(r"except\s*:|except\b[^:]*\b(?:AssertionError|(?:Base)?Exception)\b")
_PASSES_ERROR_ON = re.compile(r"\b(?:raise|assert\w*|fail)\b")


def blocks_of(script: Script) -> list[Block]:
    """The script's functions and methods. One without a title has all else."""
    blocks: dict[int, Block] = {}
    for node in script.matches("[(assert_statement) (call)]"):
        functions = [outer for outer in ancestry(node) if outer.type == "function_definition"]
        holder = functions[-1] if functions else script.root
        title = script.field(holder, "name")
        is_case = title.startswith("test")
        block = blocks.setdefault(holder.id, Block(title, is_case, line_of(holder)))
        if node.type == "assert_statement":
            block.assertions.append(_statement(script, node))
            continue
        name = script.field(node, "function").rpartition(".")[2]
        block.calls.add(name)
        if _ASSERTS.fullmatch(name):
            block.assertions.append(_call(script, node, name))
    return list(blocks.values())


def _statement(script: Script, statement: Node) -> Assertion:
    claim = next(iter(operands(statement)), statement)
    while claim.type == "parenthesized_expression" and operands(claim):
        claim = operands(claim)[0]
    compared = [claim]
    if claim.type == "comparison_operator":
        compared = operands(claim)
    text = spelled(script, claim)
    is_idle = claim.type == "tuple" or text.endswith("orTrue") or says_nothing(script, compared)
    is_vague = claim.type in ("identifier", "attribute") or text.endswith("isnotNone")
    subject = spelled(script, compared[0])
    is_idle |= _cannot_fail_test(script, statement)
    return Assertion(text, subject, line_of(statement), is_idle, is_vague)


def _call(script: Script, call: Node, name: str) -> Assertion:
    given = operands(call.child_by_field_name("arguments"))
    subject = spelled(script, next(iter(given), None))
    if name.startswith("assert_") and "." in script.field(call, "function"):
        subject = script.field(call, "function").rpartition(".")[0]  # It is a mock.
    is_idle = bool(_COMPARES.fullmatch(name)) and says_nothing(script, given)
    is_idle |= _cannot_fail_test(script, call)
    is_vague = name in ("assertTrue", "assertIsNotNone", "assert_called")
    return Assertion(spelled(script, call), subject, line_of(call), is_idle, is_vague)


def _cannot_fail_test(script: Script, node: Node) -> bool:
    return follows_a_return(node, _FUNCTIONS) or _is_swallowed(script, node)


def _is_swallowed(script: Script, node: Node) -> bool:
    for outer in ancestry(node):
        if outer.type in _FUNCTIONS:
            return False
        for handler in map(script.text, operands(parent_by(outer, "body", "try_statement"))[1:]):
            if _CATCHES_FAILURES.match(handler) and not _PASSES_ERROR_ON.search(handler):
                return True
    return False
