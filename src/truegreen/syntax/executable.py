"""Tells a script's code from its comments."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from truegreen.syntax.dialects import Dialect

_HEADER = re.compile(r"(?:#![^\r\n]*)?(?:\s+|//[^\r\n\u2028\u2029]*|/\*.*?\*/)*+", re.DOTALL)
_PRAGMA = re.compile(r"//[#@][ \t]*source(?:Mapping)?URL=[^\s'\"`]*")


def code_range(text: str) -> tuple[int, int]:
    """The text without the comments that open it, such as a userscript's metadata, or the pragmas that close it."""
    header = _HEADER.match(text)
    start, end = header.end() if header else 0, len(text.rstrip())
    while (line := text.rfind("\n", start, end)) >= 0 and _PRAGMA.fullmatch(text, line + 1, end):
        end = len(text[:line].rstrip())
    return start, max(start, end)


def first_difference(one: str, other: str) -> int | None:
    """The line of `one` at which its code first differs from that of `other`. None if they are the same program."""
    if one[slice(*code_range(one))] == other[slice(*code_range(other))]:
        return None
    line = 1
    for ours, theirs in zip_longest(_pieces(one), _pieces(other)):
        line = ours[0] if ours else line
        if not ours or not theirs or ours[1:] != theirs[1:]:
            return line
    return None


def comment_starts(text: str) -> set[int]:
    """The offsets in UTF-8 at which comments begin."""
    from truegreen.syntax.parsing import parse

    [script] = parse(text.encode(errors="replace"), Dialect.JAVASCRIPT)
    return {node.start_byte for node in script.captures("(comment) @comment").get("comment", [])}


def _pieces(text: str) -> Iterator[tuple[int, int, str, bytes]]:
    """Each node's line, depth and kind, with the text of a token. The shape shows where a line end ends a statement."""
    from truegreen.syntax.parsing import parse

    [script] = parse(text.replace("\r\n", "\n").encode(errors="replace"), Dialect.JAVASCRIPT)
    pending = [(child, 0) for child in reversed(script.root.children)]
    while pending:
        node, depth = pending.pop()
        if node.type not in ("comment", "hash_bang_line"):
            is_token = not node.child_count or node.is_error or node.type == "string"
            yield (
                node.start_point[0] + 1,
                depth,
                node.type,
                script.source[slice(*node.byte_range)] if is_token else b"",
            )
            pending += () if is_token else ((child, depth + 1) for child in reversed(node.children))
