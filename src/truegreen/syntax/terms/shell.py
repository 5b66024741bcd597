"""A shell script's variables, as terms. Its commands are left out."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.terms.lowering import Lowering
from truegreen.syntax.terms.term import Kind, Term, dotted, member

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_ALL_ITEMS = re.compile(r'"\$\{(\w+)\[@\]\}"|\$\{(\w+)\[[@*]\]\}')
_SETTERS = ("read", "mapfile", "readarray", "unset", "getopts", "let", "eval")


class Shell(Lowering):
    PLAIN = {"concatenation": Kind.TEMPLATE}  # noqa: RUF012
    IGNORED = frozenset({"comment"})

    def _program(self, node: Node) -> Term:
        """What sets a variable inside a branch, a loop or a function may not run, unless nothing else sets it."""
        changes = list(self._changes(node, True))
        counts = Counter(dotted(change.parts[0]).partition(".")[0] for change, _ in changes)
        for change, is_certain in changes:
            names = [
                dotted(change.parts[0]),
                *(it.text for it in change.parts[1].walk() if it.kind is Kind.NAME),
            ]
            if not is_certain and (any(counts[name] != 1 for name in names) or change.text):
                change.text = "?"
        return self.term(Kind.SEQUENCE, node, "", [change for change, _ in changes])

    def _changes(self, parent: Node, is_certain: bool) -> Iterator[tuple[Term, bool]]:
        for node in self.children(parent):
            if node.type == "variable_assignment" and parent.type != "command":
                yield self.lower(node), is_certain
                continue
            for word in self._set_by(node):
                name = self.term(Kind.NAME, node, re.split(r"[\[=+]", word.strip("\"'"))[0])
                yield self.term(Kind.ASSIGN, node, "?", [name, self.term(Kind.OTHER, node)]), True
            is_plain = node.type in ("declaration_command", "variable_assignments")
            yield from self._changes(node, is_certain and is_plain)

    def _set_by(self, node: Node) -> list[str]:
        """The words that may name a variable which is set other than by an assignment."""
        if node.type == "for_statement":
            return [self.script.field(node, "variable")]
        if node.type not in ("command", "unset_command", "declaration_command"):
            return []
        words = [self.script.text(it) for it in node.children if it.type != "variable_assignment"]
        if node.type == "declaration_command":
            return [word for word in words if "=" in word]
        return (
            words[2:3]
            if words[:2] == ["printf", "-v"]
            else words
            if set(words[:2]) & set(_SETTERS)
            else []
        )

    def _variable_assignment(self, node: Node) -> Term:
        given = node.child_by_field_name("value")
        value = self.lower(given) if given else self.term(Kind.STRING, node)
        operator = "+" if any(child.type == "+=" for child in node.children) else ""
        return self.term(Kind.ASSIGN, node, operator, [*self.fields(node, "name"), value])

    def _variable_name(self, node: Node) -> Term:
        return self.spelled(Kind.NAME, node)

    def _subscript(self, node: Node) -> Term:
        return self.term(Kind.MEMBER, node, "", self.fields(node, "name", "index"))

    def _array(self, node: Node) -> Term:
        items = self.children(node)
        if items and all(re.match(r"\[[^]]+\]=", self.script.text(item)) for item in items):
            return self.term(Kind.OBJECT, node, "", [self._entry(item) for item in items])
        return self.term(Kind.LIST, node, "", [self._item(item) for item in items])

    def _entry(self, node: Node) -> Term:
        key, _, value = self.script.text(node)[1:].partition("]=")
        parts = [
            self.term(Kind.OTHER if re.search(r"[$`\\]", it) else Kind.STRING, node, it)
            for it in (key, value)
        ]
        for part in parts:
            part.text = part.text.strip("\"'")
        return self.term(Kind.PAIR, node, "", parts)

    def _item(self, node: Node) -> Term:
        """Unquoted, a variable is split into words, and a glob or braces may stand for any number of them."""
        text = self.script.text(node)
        if found := _ALL_ITEMS.fullmatch(text):
            return self.term(
                Kind.SPREAD, node, "", [self.term(Kind.NAME, node, found[1] or found[2])]
            )
        pieces = node.children if node.type == "concatenation" else [node]
        bare = "".join(
            self.script.text(it) for it in pieces if it.type not in ("string", "raw_string")
        )
        if re.search(r"[*?\[{]", _VARIABLE.sub("", bare)) or "[@]" in text or "$@" in text:
            return self.term(Kind.SPREAD, node, "", [self.term(Kind.OTHER, node)])
        if "$" in bare or "`" in bare:
            words = self.term(Kind.CALL, node, "", [member(self.lower(node), "split")])
            return self.term(Kind.SPREAD, node, "", [words])
        return self.lower(node)

    def _word(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, re.sub(r"\\\n|\\(.)", r"\1", self.script.text(node)))

    _number = _word

    def _raw_string(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, self.script.text(node)[1:-1])

    def _string(self, node: Node) -> Term:
        """The grammar gives some of a string's spaces to no node, and some to the expansion after them."""
        pieces, position, source = [], node.start_byte + 1, self.script.source
        for child in (*(it for it in self.children(node) if it.type != "string_content"), None):
            start = (
                child.end_byte - len(source[slice(*child.byte_range)].lstrip())
                if child
                else node.end_byte - 1
            )
            text = re.sub(
                r'\\\n|\\([$`"\\])', r"\1", source[position:start].decode(errors="replace")
            )
            pieces += [self.term(Kind.STRING, node, text), *([self.lower(child)] if child else [])]
            position = child.end_byte if child else position
        return self.term(Kind.TEMPLATE, node, "", pieces)

    def _expansion(self, node: Node) -> Term:
        found = _VARIABLE.fullmatch(self.script.text(node).strip())
        return (
            self.term(Kind.NAME, node, found[1] or found[2])
            if found
            else self.term(Kind.OTHER, node)
        )

    _simple_expansion = _expansion
