"""Tells the tests that are written inside a source from the code that they test."""

import re

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, operands

_IN_SOURCE = "import.meta.vitest"
# How a statement starts that declares tests, or their hooks.
_DECLARES_TESTS = re.compile(
    r"""(?x) (?:await\s+)? (?:Deno\.)? (?:
        (?:test|it|describe|suite) (?:\.\w+)* \s* \( \s* ["'`{\[]
        | (?:test\.)? (?:before|after) (?:Each|All) \s* \( )"""
)
_OFFERS_CODE = re.compile(
    rb"import\.meta\.vitest|^\s*export\b|\bmodule\.exports\b|^\s*exports\.|```", re.MULTILINE
)


def lines_of_tests(path: str, content: bytes) -> set[int]:
    """The lines of the file's top-level test blocks. A line that they share with other code is not among them."""
    tests: set[int] = set()
    others: set[int] = set()
    for script in parse_exactly(path, content) or ():
        for statement in operands(script.root):
            lines = range(statement.start_point[0] + 1, statement.end_point[0] + 2)
            if _is_test_block(script, statement):
                tests.update(lines)
            else:
                others.update(lines)
    return tests - others


def has_in_source_tests(content: bytes) -> bool:
    """vitest takes a source for a test file by these very words."""
    return _IN_SOURCE.encode() in content


def may_offer_code(path: str, content: bytes) -> bool:
    """Whether other code could use the file: any Python module, and a script that exports or documents something."""
    return path.endswith(".py") or _OFFERS_CODE.search(content) is not None


def _is_test_block(script: Script, statement: Node) -> bool:
    if script.dialect is Dialect.PYTHON:
        return _is_python_test(script, statement.child_by_field_name("definition") or statement)
    if statement.type == "if_statement":
        condition = script.field(statement, "condition").strip("() \t\r\n")
        return condition == _IN_SOURCE and statement.child_by_field_name("alternative") is None
    return (
        statement.type == "expression_statement"
        and _DECLARES_TESTS.match(script.text(statement)) is not None
    )


def _is_python_test(script: Script, definition: Node) -> bool:
    """A name is not enough: `test_connection` and `TestClient` may be the very code that needs tests."""
    if definition.type not in ("function_definition", "class_definition"):
        return False
    is_named = script.field(definition, "name").lower().startswith("test")
    is_case = "TestCase" in script.field(definition, "superclasses")
    asserts = re.search(r"\bassert|\bpytest\.", script.text(definition)) is not None
    return (is_named or is_case) and asserts
