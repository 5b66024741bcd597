"""Which test cases lie on some lines of a test file."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, operands, parent_by

_DECLARES = re.compile(r"(\w+\.)?(test|it|specify|step)(\.(?!describe)\w+)*")


def titles_at(path: str, content: bytes, lines: Collection[int]) -> set[str]:
    """The own title of the innermost case on each line. A title that is computed is not among them."""
    by_line: dict[int, str] = {}
    for script in parse_exactly(path, content) or ():
        for node, title in _cases(script):
            by_line |= dict.fromkeys(range(node.start_point[0] + 1, node.end_point[0] + 2), title)
    return {by_line[line] for line in lines if line in by_line}


def _cases(script: Script) -> Iterator[tuple[Node, str]]:
    if script.dialect is Dialect.PYTHON:
        for node in script.captures("(function_definition) @case").get("case", []):
            if (name := script.field(node, "name")).startswith("test"):
                yield parent_by(node, "definition", "decorated_definition") or node, name
        return
    for node in script.captures("(call_expression) @case").get("case", []):
        first = next(iter(operands(node.child_by_field_name("arguments"))), None)
        if (
            first
            and first.type in ("string", "template_string")
            and _DECLARES.fullmatch(script.field(node, "function"))
        ):
            yield node, re.sub(r"\\(.)", r"\1", script.text(first)[1:-1])
