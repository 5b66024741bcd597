"""A shell script's variables, as terms. Its commands are left out."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from truegreen.syntax.script import has_child
from truegreen.syntax.terms.lowering import Lowering, lowers
from truegreen.syntax.terms.term import APPEND, UNKNOWN_UPDATE, Kind, Term, dotted, member

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_ALL_ITEMS = re.compile(r'"\$\{(\w+)\[@\]\}"|\$\{(\w+)\[[@*]\]\}')
_KEYED_ITEM = re.compile(r"\[[^]]+\]=")
_EXPANDS = re.compile(r"[$`\\]")
_GLOB_OR_BRACE = re.compile(r"[*?\[{]")
_BARE_ESCAPE = re.compile(r"\\\n|\\(.)")
_QUOTED_ESCAPE = re.compile(r'\\\n|\\([$`"\\])')
# The commands that set the variables which their arguments name.
_SETTERS = frozenset({"read", "mapfile", "readarray", "unset", "getopts", "let", "eval"})


class _Assignment(NamedTuple):
    term: Term
    # It stands in a branch, a loop or a function.
    may_not_run: bool


class Shell(Lowering):
    """Lowers a script to the sequence of its assignments."""

    PLAIN = {"concatenation": Kind.TEMPLATE}
    IGNORED = frozenset({"comment"})

    @lowers("program")
    def _program(self, node: Node) -> Term:
        """An assignment that may not run gives an unknown value, unless it is the only one."""
        assignments = list(self._assignments(node, may_not_run=False))
        terms = [assignment.term for assignment in assignments]
        times_set = Counter(dotted(term.parts[0]).partition(".")[0] for term in terms)
        for term, may_not_run in assignments:
            if may_not_run and not _has_one_outcome(term, times_set):
                term.text = UNKNOWN_UPDATE
        return self.term(Kind.SEQUENCE, node, *terms)

    def _assignments(self, parent: Node, *, may_not_run: bool) -> Iterator[_Assignment]:
        for node in self.children(parent):
            if node.type == "variable_assignment" and parent.type != "command":
                yield _Assignment(self.lower(node), may_not_run)
                continue
            for word in self._words_set_by(node):
                yield _Assignment(self._set_to_unknown(node, word), may_not_run=False)
            only_assigns = node.type in ("declaration_command", "variable_assignments")
            yield from self._assignments(node, may_not_run=may_not_run or not only_assigns)

    def _words_set_by(self, node: Node) -> list[str]:
        """The words that may name a variable which is set other than by an assignment."""
        if node.type == "for_statement":
            return [self.script.field(node, "variable")]
        if node.type not in ("command", "unset_command", "declaration_command"):
            return []
        children = [child for child in node.children if child.type != "variable_assignment"]
        words = [self.script.text(child) for child in children]
        if node.type == "declaration_command":
            return [word for word in words if "=" in word]
        if words[:2] == ["printf", "-v"]:
            return words[2:3]
        if _SETTERS.intersection(words[:2]):
            return words
        return []

    def _set_to_unknown(self, node: Node, word: str) -> Term:
        name = re.split(r"[\[=+]", word.strip("\"'"))[0]
        target = self.term(Kind.NAME, node, text=name)
        return self.term(Kind.ASSIGN, node, target, self.unknown(node), text=UNKNOWN_UPDATE)

    @lowers("variable_assignment")
    def _assignment(self, node: Node) -> Term:
        value = self.lower_optional(node, "value") or [self.term(Kind.STRING, node)]
        assignment = self.term(Kind.ASSIGN, node, self.lower_field(node, "name"), *value)
        if has_child(node, "+="):
            assignment.text = APPEND
        return assignment

    @lowers("variable_name")
    def _name(self, node: Node) -> Term:
        return self.leaf(Kind.NAME, node)

    @lowers("subscript")
    def _subscript(self, node: Node) -> Term:
        return self.term(Kind.MEMBER, node, *self.lower_fields(node, "name", "index"))

    @lowers("array")
    def _array(self, node: Node) -> Term:
        items = self.children(node)
        if items and all(_KEYED_ITEM.match(self.script.text(item)) for item in items):
            return self.term(Kind.OBJECT, node, *map(self._keyed_item, items))
        return self.term(Kind.LIST, node, *map(self._item, items))

    def _keyed_item(self, node: Node) -> Term:
        key, _, value = self.script.text(node)[1:].partition("]=")
        return self.term(Kind.PAIR, node, self._text(node, key), self._text(node, value))

    def _text(self, node: Node, source: str) -> Term:
        """A string, or an unknown value if the shell would expand some of it."""
        text = source.strip("\"'")
        if _EXPANDS.search(source):
            return self.term(Kind.OTHER, node, text=text)
        return self.term(Kind.STRING, node, text=text)

    def _item(self, node: Node) -> Term:
        """Unquoted, a variable is split into words, and a glob or braces may give any number."""
        text = self.script.text(node)
        if found := _ALL_ITEMS.fullmatch(text):
            return self.term(Kind.SPREAD, node, self._variable(node, found))
        unquoted = self._unquoted_part(node)
        if _GLOB_OR_BRACE.search(_VARIABLE.sub("", unquoted)) or "[@]" in text or "$@" in text:
            return self.term(Kind.SPREAD, node, self.unknown(node))
        if "$" in unquoted or "`" in unquoted:
            words = self.term(Kind.CALL, node, member(self.lower(node), "split"))
            return self.term(Kind.SPREAD, node, words)
        return self.lower(node)

    def _unquoted_part(self, node: Node) -> str:
        pieces = [node]
        if node.type == "concatenation":
            pieces = node.children
        unquoted = [piece for piece in pieces if piece.type not in ("string", "raw_string")]
        return "".join(map(self.script.text, unquoted))

    @lowers("word", "number")
    def _word(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, text=_BARE_ESCAPE.sub(r"\1", self.script.text(node)))

    @lowers("raw_string")
    def _single_quoted(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, text=self.script.text(node)[1:-1])

    @lowers("string")
    def _double_quoted(self, node: Node) -> Term:
        """The text between the expansions is cut from the source.

        The grammar gives some of its spaces to no node, and some to the expansion after them.
        """
        pieces = []
        position = node.start_byte + 1
        for child in self.children(node):
            if child.type == "string_content":
                continue
            expansion = self.script.source[child.start_byte : child.end_byte].lstrip()
            pieces.append(self._quoted_text(node, position, child.end_byte - len(expansion)))
            pieces.append(self.lower(child))
            position = child.end_byte
        pieces.append(self._quoted_text(node, position, node.end_byte - 1))
        return self.term(Kind.TEMPLATE, node, *pieces)

    def _quoted_text(self, string: Node, start: int, end: int) -> Term:
        source = self.script.source[start:end].decode(errors="replace")
        return self.term(Kind.STRING, string, text=_QUOTED_ESCAPE.sub(r"\1", source))

    @lowers("expansion", "simple_expansion")
    def _expansion(self, node: Node) -> Term:
        if found := _VARIABLE.fullmatch(self.script.text(node).strip()):
            return self._variable(node, found)
        return self.unknown(node)

    def _variable(self, node: Node, found: re.Match[str]) -> Term:
        return self.term(Kind.NAME, node, text=found[1] or found[2])


def _has_one_outcome(assignment: Term, times_set: Counter[str]) -> bool:
    """Whether it is a plain `=`, and each variable on either side is set exactly once."""
    if assignment.text:
        return False
    target, value = assignment.parts
    names = [name.text for name in value.find_all(Kind.NAME)]
    names.append(dotted(target))
    return all(times_set[name] == 1 for name in names)
