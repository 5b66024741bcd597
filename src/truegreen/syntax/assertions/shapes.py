"""What is known of an assertion, and what both languages need to find that out."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from tree_sitter import Node

from truegreen.syntax.script import Script, ancestry

_NAMES = ("identifier", "this", "shorthand_property_identifier")
_LAYOUT = re.compile(r"\s+|,(?=\s*[)\]}])")
_MEANT_TO_FAIL = re.compile(r"(?i)false|fail|\b0\b")


class Assertion(Struct, frozen=True):
    """One statement of what must hold."""

    # Without layout, and with one kind of quotes.
    text: str
    # The value that it is about, in the same form.
    subject: str
    line: int
    # It cannot fail, or its failure cannot fail the test.
    is_empty: bool
    # It asks only that the subject be something.
    is_vague: bool


class Block(Struct, frozen=True):
    """A test case, or any other function of a test file, with the assertions in it."""

    title: str
    is_case: bool
    line: int
    assertions: list[Assertion] = []
    # The last name of each function that it calls.
    calls: set[str] = set()


def spelled(script: Script, node: Node | None) -> str:
    """A node's text in a form that no formatter changes."""
    return _LAYOUT.sub("", script.text(node)).replace('"', "'")


def says_nothing(script: Script, compared: list[Node]) -> bool:
    """Whether these values are all fixed, or are one variable twice, and no failure is meant."""
    texts = [spelled(script, node) for node in compared]
    if not texts:
        return False
    if not any(node.type in _NAMES for node in _within(compared)):
        return not _MEANT_TO_FAIL.search(" ".join(texts)) or _is_one_twice(texts)
    return _is_one_twice(texts) and compared[0].type == "identifier"


def follows_a_return(node: Node, functions: Iterable[str]) -> bool:
    """Whether its function always returns before it. `functions` are the kinds of those."""
    for outer in ancestry(node):
        if outer.type in functions:
            return False
        earlier = outer.prev_named_sibling
        while earlier and outer.type != "else_clause":
            if earlier.type == "return_statement":
                return True
            earlier = earlier.prev_named_sibling
    return False


def _is_one_twice(texts: list[str]) -> bool:
    return len(texts) == 2 and texts[0] == texts[1]


def _within(nodes: Iterable[Node]) -> Iterator[Node]:
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(node.named_children)
