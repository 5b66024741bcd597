"""Finds the test functions of a module that can come, go or change without moving anything else."""

import re
from collections import Counter, defaultdict

from tree_sitter import Node

from truegreen.state.codec import digest
from truegreen.syntax.case_outline import CaseOutline
from truegreen.syntax.functions import Function
from truegreen.syntax.script import Script, operands

_TEST_NAME = re.compile(rb"\b(?:test|Test)\w*")
_DEFINED_NAME = re.compile(rb"\b(?:def|class)[ \t]+((?:test|Test)\w*)")
# To call these only describes a test. Any other call may run the project's code.
_ONLY_DESCRIBES = re.compile(
    r"pytest\.(?:mark\.\w+|param|raises|warns|approx)|(?:mock\.)?patch(?:\.object|\.dict)?|range"
)
_CODING = re.compile(rb"(?:.*\n)?.*coding[:=].*")


def outline_cases(source: bytes, script: Script, functions: list[Function]) -> CaseOutline | None:
    """None if it has no test functions, or has doctests, which are cases of no function."""
    outliner = _Outliner(source, script)
    if not outliner.unmentioned or b">>>" in source:
        return None
    outliner.read(script.root, "")
    indexes: dict[str, list[int]] = {name: [] for name in outliner.texts}
    ends = {node.start_byte: (node.end_byte, name) for name, node in outliner.definitions}
    end = 0
    name = ""
    for index, function in enumerate(functions):
        end, name = ends.get(function.node.start_byte, (end, name))
        if function.node.start_byte < end:
            indexes[name].append(index)
    digests = {name: digest(texts) for name, texts in outliner.texts.items()}
    return CaseOutline(digest(outliner.rest), digests, indexes)


class _Outliner:
    def __init__(self, source: bytes, script: Script) -> None:
        self._script = script
        # The names that stand nowhere but in their definitions, so that only the runner uses them.
        spelled = Counter(_TEST_NAME.findall(source))
        defined = Counter(_DEFINED_NAME.findall(source))
        self.unmentioned = {name.decode() for name in defined if spelled[name] == defined[name]}
        self._defined_once = {name.decode() for name in defined if spelled[name] == 1}
        self.rest: list[str] = []
        if coding := _CODING.match(source):
            self.rest.append(coding[0].decode(errors="replace"))
        self.texts: dict[str, list[str]] = defaultdict(list)
        self.definitions: list[tuple[str, Node]] = []

    def read(self, block: Node | None, owner: str) -> None:
        for statement in operands(block):
            definition = statement.child_by_field_name("definition") or statement
            name = self._script.field(definition, "name")
            if definition.type == "class_definition":
                self._read_class(statement, definition, f"{owner}.{name}")
            elif definition.type == "function_definition" and self._is_test(name):
                self._read_test(statement, definition, owner)
            else:
                self.rest.append(f"{owner}:{self._script.text(statement)}")

    def _is_test(self, name: str) -> bool:
        return name.startswith("test") and name in self.unmentioned

    def _read_class(self, statement: Node, definition: Node, owner: str) -> None:
        """A class with no base and no decorator does no more than its statements do."""
        is_bare = statement == definition and not definition.child_by_field_name("superclasses")
        if not is_bare or self._script.field(definition, "name") not in self._defined_once:
            self.rest.append(f"{owner}:{self._header(statement, definition)}")
        self.read(definition.child_by_field_name("body"), owner)

    def _read_test(self, statement: Node, definition: Node, owner: str) -> None:
        name = self._script.field(definition, "name")
        if not self._has_plain_header(statement, definition):
            self.rest.append(f"{owner}:{self._header(statement, definition)}")
        # What its header names may be bound anew further down, so its place counts.
        self.texts[name].append(f"{owner}:{len(self.rest)}:{self._script.text(statement)}")
        self.definitions.append((name, definition))

    def _header(self, statement: Node, definition: Node) -> str:
        body = definition.child_by_field_name("body") or definition
        return self._script.source[statement.start_byte : body.start_byte].decode(errors="replace")

    def _has_plain_header(self, statement: Node, definition: Node) -> bool:
        body = definition.child_by_field_name("body")
        waiting = [statement]
        while waiting:
            node = waiting.pop()
            if node.type == "named_expression" or not self._only_describes(node):
                return False
            waiting.extend(child for child in node.named_children if child != body)
        return True

    def _only_describes(self, node: Node) -> bool:
        called = None
        if node.type == "call":
            called = node.child_by_field_name("function")
        elif node.type == "decorator" and operands(node)[0].type != "call":
            called = operands(node)[0]
        return called is None or bool(_ONLY_DESCRIBES.fullmatch(self._script.text(called)))
