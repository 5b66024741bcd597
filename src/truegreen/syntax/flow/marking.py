"""Puts a mark wherever istanbul counts something that no counter of V8 shows.

Most marks go at the end of the statement before, so the code that follows keeps its columns too.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.facts import DEAD, Flow, Scope, Site, Statement
from truegreen.syntax.flow.marked import MARK_NAME, Insertion, MarkedScript
from truegreen.syntax.flow.nodes import required
from truegreen.syntax.flow.read import Utf16Offsets, flow_in_bytes
from truegreen.syntax.javascript.nodes import WRAPPERS
from truegreen.syntax.script import Script, operands, parent_kind

# To TypeScript the first is `true` and the second `false`, so a marked value keeps its type.
_TRUE = f"!!{MARK_NAME}"
_FALSE = f"!{MARK_NAME}"
_STATEMENT = f"if({_TRUE}){{}}"

_LISTS = ("program", "statement_block", "switch_case", "switch_default")
_COMMENTS = ("comment", "html_comment")
_NAMED_BY_TARGET = ("arrow_function", "function_expression", "generator_function", "class")
_TARGET_FIELDS = ("name", "property", "left", "pattern")
_PLAIN_NAME = re.compile(r"(?!__proto__$)[A-Za-z_$][\w$]*", re.ASCII)


class _Rank(IntEnum):
    """The order of insertions at one offset, once those that close inner code have come first."""

    ELSE = 0
    CLOSING = 1
    BETWEEN = 2
    OPENING = 3


class _Edit(NamedTuple):
    """Edits are applied in their own order."""

    offset: int
    is_after_closings: bool
    # For a closing, the start of what it closes, negated. For an opening, the end, negated.
    nesting: int
    rank: _Rank
    text: str
    node: int = DEAD


def mark(text: str, dialect: Dialect) -> MarkedScript:
    """The script with marks. One that cannot be parsed gets none."""
    if MARK_NAME in text:
        return MarkedScript(text)
    source = text.encode(errors="replace")
    scripts, flow = flow_in_bytes(source, dialect)
    if flow.errors:
        return MarkedScript(text)
    return _applied(source, sorted(_Marker(scripts, flow).edits()))


def _applied(source: bytes, edits: Sequence[_Edit]) -> MarkedScript:
    units = Utf16Offsets(source)
    pieces = []
    insertions = []
    done = 0
    added = 0
    for edit in edits:
        pieces += [source[done : edit.offset], edit.text.encode()]
        done = edit.offset
        at = units.of(edit.offset)
        start = at + added
        added += len(edit.text)
        if edit.node == DEAD:
            insertions.append(Insertion(start, at + added, at))
        else:
            name_at = start + edit.text.index(MARK_NAME)
            insertions.append(Insertion(start, at + added, at, name_at, edit.node))
    return MarkedScript(b"".join([*pieces, source[done:]]).decode(), insertions)


class _Marker:
    """Finds the edits for one file, whose flow has offsets in bytes."""

    def __init__(self, scripts: Sequence[Script], flow: Flow) -> None:
        self._scripts = scripts
        self._flow = flow
        # The nodes that need no mark, or no other.
        self._counted = {DEAD}
        for scope in flow.scopes:
            self._counted.update(scope.counters)
            if scope.kind in ("top", "function"):  # A compiler may move fields to the constructor.
                self._counted.add(scope.entry)

    def edits(self) -> Iterator[_Edit]:
        """Sites with one node are reached equally often, so one mark serves them all."""
        for statement in self._flow.statements:
            yield from self._once(statement, self._for_statement(statement))
        for branch in self._flow.branches:
            if branch.kind in ("default-arg", "binary-expr"):
                first = branch.arms[0]
                yield from self._once(first, self._around_value(first))
        for scope in self._flow.scopes:
            if scope.kind == "function":
                yield from self._once(scope, self._in_empty_body(scope))
        for fork in self._flow.forks:
            lacks_else = fork.kind == "if" and fork.arms[1].start == fork.arms[1].end
            if lacks_else:
                yield from self._with_else(fork.start, fork.arms[0])

    def _once(self, site: Site, edits: Iterator[_Edit]) -> list[_Edit]:
        if site.node in self._counted:
            return []
        found = list(edits)
        if found:
            self._counted.add(site.node)
        return found

    def _for_statement(self, statement: Statement) -> Iterator[_Edit]:
        if statement.kind not in ("value", "body"):
            yield from _before(self._node_of(statement, statement.kind), statement.node)
        elif declaration := _declaration_begun_by(self._node_of(statement)):
            yield from _before(declaration, statement.node)
        else:
            yield from self._around_value(statement)

    def _around_value(self, site: Site) -> Iterator[_Edit]:
        value = self._node_of(site)
        script = self._script_at(site.start)
        if script.source.startswith(b"$", site.start) and value.type == "call_expression":
            return  # Svelte's compiler must find a rune where it stands.
        opening = f"({_TRUE}&&("
        closing = "))"
        if _is_left_of_or(value):
            opening = f"({_FALSE}||("  # TypeScript then narrows the right operand as before.
        elif name := _name_given_to(value, script):
            if not _can_be_named_again(value, name, script):
                return
            opening += f"{{{name}:"
            closing = f"}}).{name})"
        yield from _around(site.start, site.end, opening, closing, site.node)

    def _in_empty_body(self, scope: Scope) -> Iterator[_Edit]:
        body = self._node_of(Site(scope.body, scope.body + 1, DEAD)).parent
        if body and body.type == "statement_block":
            closing_brace = next(child for child in reversed(body.children) if child.type == "}")
            yield from _before(closing_brace, scope.node)

    def _with_else(self, start: int, then: Site) -> Iterator[_Edit]:
        """An `else` has a counter. The braces keep it from an `if` further in."""
        body = self._node_of(then)
        while body.parent and body.parent.start_byte > start:
            body = body.parent
        end = _end_of_code(body)
        if body.type != "statement_block":
            yield from _around(body.start_byte, end, "{", "}")
        yield _Edit(end, False, -start, _Rank.ELSE, "else{}")

    def _script_at(self, offset: int) -> Script:
        """A component has a script for each of its blocks."""
        begun = [script for script in self._scripts if script.root.start_byte <= offset]
        return max(begun, key=lambda script: script.root.start_byte)

    def _node_of(self, site: Site, kind: str | None = None) -> Node:
        """The smallest node that holds the site, or the one around that which has this kind."""
        node = self._script_at(site.start).root.descendant_for_byte_range(site.start, site.end)
        assert node
        while kind and node.type != kind and node.parent:
            node = node.parent
        return node


def _before(statement: Node, reached: int) -> Iterator[_Edit]:
    if parent_kind(statement) == "export_statement":
        assert statement.parent
        statement = statement.parent
    start = statement.start_byte
    if parent_kind(statement) not in _LISTS:
        yield from _around(start, _end_of_code(statement), f"{{{_STATEMENT}", "}", reached)
        return
    previous = statement.prev_sibling
    while previous and previous.type in _COMMENTS:
        previous = previous.prev_sibling
    if previous and previous.type != "hash_bang_line":
        start = _end_of_code(previous)
    # The statement before may lack its semicolon. This comes before any opening at its offset.
    yield _Edit(start, True, -(1 << 62), _Rank.BETWEEN, f";{_STATEMENT}", reached)


def _around(start: int, end: int, opening: str, closing: str, node: int = DEAD) -> list[_Edit]:
    return [
        _Edit(start, True, -end, _Rank.OPENING, opening, node),
        _Edit(end, False, -start, _Rank.CLOSING, closing),
    ]


def _end_of_code(node: Node) -> int:
    """The grammar can take a comment that follows a statement for a part of it."""
    while code := [child for child in node.children if child.type not in _COMMENTS]:
        node = code[-1]
    return node.end_byte


def _outside_wrappers(value: Node) -> Node:
    while value.parent and value.parent.type in WRAPPERS:
        value = value.parent
    return value


def _inside_wrappers(value: Node) -> Node:
    while value.type in WRAPPERS and operands(value):
        value = operands(value)[0]
    return value


def _declaration_begun_by(value: Node) -> Node | None:
    """The declaration that evaluates this value before anything else."""
    declarator = _outside_wrappers(value).parent
    if declarator is None or declarator.type != "variable_declarator":
        return None
    declaration = declarator.parent
    if declaration is None or parent_kind(declaration) == "for_statement":
        return None
    if operands(declaration)[0] != declarator:
        return None
    return declaration


def _is_left_of_or(value: Node) -> bool:
    owner = _outside_wrappers(value).parent
    if owner is None or owner.type != "binary_expression":
        return False
    return required(owner, "operator").type == "||"


def _name_given_to(value: Node, script: Script) -> str:
    """An anonymous function or class is named after what it is put into. A mark would hide that."""
    inside = _inside_wrappers(value)
    owner = _outside_wrappers(value).parent
    if inside.type not in _NAMED_BY_TARGET or inside.child_by_field_name("name") or not owner:
        return ""
    if owner.type in ("arrow_function", "binary_expression"):
        return ""
    targets = (script.field(owner, field) for field in _TARGET_FIELDS)
    return next(filter(None, targets), "")


def _can_be_named_again(value: Node, name: str, script: Script) -> bool:
    """In TypeScript, parameters would lose the types that they take from the target."""
    if not _PLAIN_NAME.fullmatch(name):
        return False
    inside = _inside_wrappers(value)
    single = inside.child_by_field_name("parameter")
    has_parameters = single or operands(inside.child_by_field_name("parameters"))
    return script.dialect is Dialect.JAVASCRIPT or not has_parameters
