"""Works out the strings and paths that a file builds, as far as its own text allows."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.facts import CWD, FILE, GAP, Facts
from truegreen.syntax.folding import Step, TextFolder
from truegreen.syntax.script import Script, line_of

_LONGEST_VALUE = 1024
_LONGEST_FILE_NAME = 255
_DEEPEST_EXPRESSION = 60

_ESCAPE = re.compile(r"\\(?:u\{(\w+)\}|u(\w{4})|U(\w{8})|x(\w\w)|(.))", re.S)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
_NAME = re.compile(r"[^\s\x00\"'`<>|\\^]+|[\w./-][\w./ -]*\.\w+")
_FILE_WORD = re.compile(r"[\w@.-]*[./][\w@./*-]*[\w*]")


class Constant(NamedTuple):
    """The one value that a name is given, and the places where the name is used."""

    value: Node
    uses: list[Node]


def literal(value: str) -> Step[Node]:
    """The step for an expression whose text is known."""
    return Step((), lambda _: value)


def join_path(parts: list[str]) -> str:
    """Join segments. One that starts at the file or the working folder drops those before it."""
    start = 0
    for index, part in enumerate(parts):
        if part.startswith((FILE, CWD)):
            start = index
    return "/".join(parts[start:]) or "."


def folder_above(levels: int) -> Callable[[list[str]], str]:
    """A function that joins segments, and then goes up by so many levels."""
    return lambda parts: join_path(parts) + "/.." * levels


def unescape(text: str) -> str:
    """The text of a string literal, with JavaScript's and Python's escapes undone."""
    if "\\" not in text:
        return text
    return _ESCAPE.sub(_escaped_character, text)


def _escaped_character(escape: re.Match[str]) -> str:
    if character := escape[5]:
        return _CONTROLS.get(character, character)
    digits = escape[escape.lastindex or 0]
    try:
        # Encoding refuses a lone surrogate, which no cache could store.
        return chr(int(digits, 16)).encode().decode()
    except (ValueError, OverflowError):
        return "\ufffd"


class Values(TextFolder[Node]):
    """Folds the expressions of one script, and records those that may name files.

    Each expression is recorded once, in its most exact meaning: as an import, else as a path, else
    as a loose string. So the readers must run in that order.
    """

    def __init__(self, script: Script) -> None:
        super().__init__(longest=_LONGEST_VALUE, deepest=_DEEPEST_EXPRESSION)
        self.script = script
        self._steps: dict[int, Step[Node] | None] = {}
        self._constants: dict[str, Constant | None] = {}
        self._taken: set[int] = set()

    @abstractmethod
    def private_name(self, value: Node) -> str | None:
        """The name that this value is assigned to, unless it is exported."""

    @abstractmethod
    def _find_step(self, node: Node) -> Step[Node] | None:
        """How an expression of this language builds its text, if it does."""

    @abstractmethod
    def _is_binding(self, name: Node) -> bool:
        """Whether this identifier may give its name a value."""

    @abstractmethod
    def _assigned_value(self, name: Node) -> Node | None:
        """The value in a plain `name = value`."""

    def step_of(self, expression: Node) -> Step[Node] | None:
        """How the expression builds its text, if it is of a kind that does."""
        if expression.id not in self._steps:
            self._steps[expression.id] = self._find_step(expression)
        return self._steps[expression.id]

    def value_of(self, expression: Node) -> Node | None:
        """The value of the constant that an identifier names, if it names one."""
        if expression.type != "identifier":
            return None
        if constant := self.constant(self.script.text(expression)):
            return constant.value
        return None

    def take(self, node: Node) -> str:
        """Fold an expression whose meaning is known, so that it is not recorded again."""
        pending = [node]
        while pending:
            part = pending.pop()
            self._taken.add(part.id)
            if step := self.step_of(part):
                pending.extend(step.operands)
        return self.fold(node)

    def constant(self, name: str) -> Constant | None:
        """A name that is bound once in the whole file, so that no scope gives it another value."""
        if name not in self._constants:
            self._constants[name] = self._find_constant(name)
        return self._constants[name]

    def record_paths(self, seeds: Iterable[Node], facts: Facts) -> None:
        """Record the path that each seed ends up in.

        So `join(dir, "a")` names only `a`, and it takes a bare `dir` to name the whole folder.
        """
        pending = list(seeds)
        followed = set()
        while pending:
            seed = pending.pop()
            if seed.id in self._taken or seed.id in followed:
                continue
            followed.add(seed.id)
            whole = self._outermost(seed)
            value = self.take(whole)
            if uses := self._uses_by_name(whole):
                pending.extend(uses)
            elif value.strip(GAP + FILE):
                line = line_of(whole)
                facts.paths[value] = min(line, facts.paths.get(value, line))

    def record_strings(self, strings: Iterable[Node], facts: Facts) -> None:
        """Record the strings that no import or path has taken."""
        for node in strings:
            if node.id in self._taken or node.end_byte - node.start_byte > _LONGEST_VALUE:
                continue
            value = self.fold(node)
            whole = node
            if "/" in value:
                whole = self._outermost(node)
            if whole != node:
                whole_value = self.take(whole)
                _record_string(whole_value, line_of(whole), facts)
                if value.endswith("/") and whole_value.startswith(value):
                    continue  # The whole names less than this folder.
            _record_string(value, line_of(node), facts)

    def _uses_by_name(self, value: Node) -> list[Node]:
        """Where the value goes, if it is that of a constant which no other file sees."""
        name = self.private_name(value)
        if not name:
            return []
        if constant := self.constant(name):
            return constant.uses
        return []

    def _outermost(self, node: Node) -> Node:
        """The largest expression whose value is folded from this one."""
        ancestor = node.parent
        distance = 1
        while ancestor and distance <= 2:  # An argument list or a member may lie in between.
            step = self.step_of(ancestor)
            if step and node in step.operands:
                node = ancestor
                distance = 0
            ancestor = ancestor.parent
            distance += 1
        return node

    def _find_constant(self, name: str) -> Constant | None:
        value = None
        uses = []
        for node in self.script.named([name.encode()]):
            if self._is_binding(node):
                if value is not None:
                    return None
                value = self._assigned_value(node)
                if value is None:
                    return None
            elif node.type != "property_identifier":
                uses.append(node)
        if value is None:
            return None
        return Constant(value, uses)


def _record_string(value: str, line: int, facts: Facts) -> None:
    if _NAME.fullmatch(value) and value.strip(GAP):
        facts.strings.setdefault(value, line)
    may_be_a_command = " " in value or "=" in value
    if may_be_a_command:
        for word in re.split(r"[\s=\"';]+", value):
            if len(word) <= _LONGEST_FILE_NAME and _FILE_WORD.fullmatch(word):
                facts.words.setdefault(word, line)
