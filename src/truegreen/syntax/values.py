"""Works out the strings and paths that a file builds, as far as its own text allows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.facts import CWD, FILE, GAP, Facts
from truegreen.syntax.script import Script, line_of

_LONGEST, _DEEPEST = 1024, 60
_ESCAPE = re.compile(r"\\(?:u\{(\w+)\}|u(\w{4})|U(\w{8})|x(\w\w)|(.))", re.S)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
_NAME = re.compile(r"[^\s\x00\"'`<>|\\^]+|[\w./-][\w./ -]*\.\w+")
_FILE_WORD = re.compile(r"[\w@.-]*[./][\w@./*-]*[\w*]")


class Step(NamedTuple):
    """How an expression's value comes from the values of its operands."""

    operands: Sequence[Node]
    combine: Callable[[list[str]], str] = "".join


class Constant(NamedTuple):
    value: Node
    uses: list[Node]


def literal(value: str) -> Step:
    return Step((), lambda _: value)


def join(parts: list[str]) -> str:
    """Join path segments. One that starts at the file or the working folder drops those before it."""
    start = max(
        (index for index, part in enumerate(parts) if part.startswith((FILE, CWD))), default=0
    )
    return "/".join(parts[start:]) or "."


def above(levels: int) -> Callable[[list[str]], str]:
    return lambda parts: join(parts) + "/.." * levels


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    if escape[5]:
        return _CONTROLS.get(escape[5], escape[5])
    with suppress(ValueError, OverflowError):  # Also a lone surrogate, which no cache could store.
        return chr(int(escape[escape.lastindex or 0], 16)).encode().decode()
    return "\ufffd"


class Values(ABC):
    """Folds expressions to text, with `GAP` for each part that is not certain."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self._steps: dict[int, Step | None] = {}
        self._folded: dict[int, str] = {}
        self._constants: dict[str, Constant | None] = {}
        self._recorded: set[int] = set()

    @abstractmethod
    def _step(self, node: Node) -> Step | None: ...

    @abstractmethod
    def _binds(self, name: Node) -> bool:
        """Whether this identifier may give its name a value."""

    @abstractmethod
    def _assigned(self, name: Node) -> Node | None:
        """The value in a plain `name = value`."""

    @abstractmethod
    def private_name(self, value: Node) -> str | None:
        """The name that this value is assigned to, unless it is exported."""

    def fold(self, node: Node | None, depth: int = 0) -> str:
        if node is None or depth > _DEEPEST:
            return GAP
        if node.id not in self._folded:
            self._folded[node.id] = GAP  # A constant may be defined by itself.
            if step := self._step_of(node):
                value = step.combine([self.fold(operand, depth + 1) for operand in step.operands])
                self._folded[node.id] = value if len(value) <= _LONGEST else value[:_LONGEST] + GAP
            elif node.type == "identifier" and (constant := self.constant(self.script.text(node))):
                self._folded[node.id] = self.fold(constant.value, depth + 1)
        return self._folded[node.id]

    def take(self, node: Node | None) -> str:
        """Fold an expression whose meaning is known, so that it isn't recorded as a loose string."""
        pending = [node] if node else []
        while pending:
            part = pending.pop()
            self._recorded.add(part.id)
            pending.extend(step.operands if (step := self._step_of(part)) else ())
        return self.fold(node)

    def constant(self, name: str) -> Constant | None:
        """A name that is bound once in the whole file, so that no scope can give it another value."""
        if name not in self._constants:
            self._constants[name] = self._find_constant(name)
        return self._constants[name]

    def record_paths(self, seeds: Iterable[Node], facts: Facts) -> None:
        """Record where each seed ends up: `join(dir, "a")` names `a`, and only a bare `dir` all of it."""
        pending, followed = list(seeds), set()
        while pending:
            seed = pending.pop()
            if seed.id in self._recorded or seed.id in followed:
                continue
            followed.add(seed.id)
            whole = self._outermost(seed)
            name = self.private_name(whole)
            value = self.take(whole)
            if name and (constant := self.constant(name)) and constant.uses:
                pending.extend(constant.uses)
            elif value.strip(GAP + FILE):
                facts.paths[value] = min(line_of(whole), facts.paths.get(value, line_of(whole)))

    def record_strings(self, strings: Iterable[Node], facts: Facts) -> None:
        """Record the strings that no import or path has taken."""
        for node in strings:
            if node.id in self._recorded or node.end_byte - node.start_byte > _LONGEST:
                continue
            value = self.fold(node)
            if "/" in value and (whole := self._outermost(node)) != node:
                _record_string(self.take(whole), line_of(whole), facts)
                if value.endswith("/") and self.fold(whole).startswith(value):
                    continue  # The whole names less than this folder.
            _record_string(value, line_of(node), facts)

    def _step_of(self, node: Node) -> Step | None:
        if node.id not in self._steps:
            self._steps[node.id] = self._step(node)
        return self._steps[node.id]

    def _outermost(self, node: Node) -> Node:
        """The largest expression whose value is folded from this one."""
        ancestor, distance = node.parent, 1
        while ancestor and distance <= 2:  # An argument list or a member may lie in between.
            step = self._step_of(ancestor)
            if step and node in step.operands:
                node, distance = ancestor, 0
            ancestor, distance = ancestor.parent, distance + 1
        return node

    def _find_constant(self, name: str) -> Constant | None:
        value, uses = None, []
        for node in self.script.named([name.encode()]):
            if not self._binds(node):
                uses.append(node)
            elif value or not (value := self._assigned(node)):
                return None
        return (
            Constant(value, [use for use in uses if use.type != "property_identifier"])
            if value
            else None
        )


def _record_string(value: str, line: int, facts: Facts) -> None:
    if _NAME.fullmatch(value) and value.strip(GAP):
        facts.strings.setdefault(value, line)
    if " " in value or "=" in value:
        for word in re.split(r"[\s=\"';]+", value):
            if len(word) < 256 and _FILE_WORD.fullmatch(word):
                facts.words.setdefault(word, line)
