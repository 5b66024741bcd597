"""Keeps the values of passed-in variables out of all that truegreen writes or prints.

Text from a gate leaves by four ways, and each asks `SECRETS`: a child's log, the files that a run keeps, a document
such as the run record, and a pack for the shared ledger.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from msgspec import Struct, structs

T = TypeVar("T")
Span = tuple[int, int]

MASK = b"***"
# A shorter value cannot be told from ordinary output.
_SHORTEST = 4
# A shorter value is hidden only where it stands as a word.
_SHORTEST_WITHIN_WORDS = 8
# Runners shorten and wrap what they print. So a piece of this length is hidden too, or less beside an ellipsis.
_SHORTEST_PIECE = 12
# Any such piece holds a whole block, so it is enough to search for those.
_BLOCK = _SHORTEST_PIECE // 2
_ELLIPSES = (b"...", "…".encode())
_SWITCH = (
    r"(?i)true|false|none|null|auto|always|never|(en|dis)abled|trace|debug|info|warn(ing)?|error"
    r"|test(ing)?|local|development|staging|prod(uction)?"
)
_URL_PASSWORD = r"://[^:/@\s]*:([^/\s]+)@"
# These fields name things. They hold no text of a child's, and later commands find things by them.
_IDENTIFIERS = frozenset(
    (
        "id",
        "name",
        "file",
        "project",
        "tree",
        "base",
        "key",
        "plan_id",
        "terms",
        "engine",
        "kind",
        "started",
    )
) | frozenset(("run_dir", "report_dir", "log", "reproduce", "published"))


class Secrets:
    def __init__(self, values: Iterable[str] = (), public: str = "") -> None:
        self.values: set[str] = set()
        self._forms: set[bytes] = set()
        self._public = b""
        self.add(values, public)

    def __bool__(self) -> bool:
        return bool(self.values)

    def add(self, values: Iterable[str], public: str) -> None:
        """`public` is text that every reader of the repository knows. Nothing that occurs in it is hidden."""
        self._public += os.fsencode(public)
        for value in values:
            is_plain = len(value.strip()) < _SHORTEST or re.fullmatch(_SWITCH, value)
            if is_plain or value in public or _names_files(value):
                continue
            self.values.add(value)
            self._forms = self._forms | {form for form in _forms(value) if form not in self._public}

    def spans(self, content: bytes, *, pieces: bool = True) -> list[Span]:
        """Where the values occur, in order and with no overlap."""
        found: list[Span] = []
        for form in self._forms:
            found += _whole(form, content)
            if pieces and len(form) >= _SHORTEST_PIECE:
                found += (
                    span
                    for span in _pieces(form, content)
                    if content[slice(*span)] not in self._public
                )
        return _joined(sorted(found))

    def hidden(self, content: bytes, *, pieces: bool = True) -> bytes:
        parts, position = [], 0
        for start, end in self.spans(content, pieces=pieces):
            parts.append(content[position:start])
            position = end
        return MASK.join([*parts, content[position:]])

    def hidden_in(self, value: T) -> T:
        """A text, or a copy of a record with the values hidden in each of its texts."""
        return self._hidden_in(value) if self else value

    def _hidden_in(self, value: Any) -> Any:
        if type(value) is str:
            return self.hidden(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
        if isinstance(value, Struct):
            names = (name for name in value.__struct_fields__ if name not in _IDENTIFIERS)
            return structs.replace(
                value, **{name: self._hidden_in(getattr(value, name)) for name in names}
            )
        if type(value) in (list, tuple):
            return type(value)(map(self._hidden_in, value))
        if type(value) is dict:
            return {key: self._hidden_in(item) for key, item in value.items()}
        return value


def _names_files(value: str) -> bool:
    """To hide a folder of this machine would spoil every path in a log, and protect nothing."""
    return all(os.path.isabs(path) and os.path.exists(path) for path in value.split(os.pathsep))


def _forms(value: str) -> Iterator[bytes]:
    """The ways in which programs print a value. None is longer than one line."""
    from html import escape
    from urllib.parse import quote, quote_plus, unquote

    passwords = re.findall(_URL_PASSWORD, value)
    for text in (value, *passwords, *map(unquote, passwords)):
        raw = os.fsencode(text)
        quoted = (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text), repr(raw)[1:])
        spellings = [text, escape(text), quote(raw), quote(raw, safe=""), quote_plus(raw)]
        spellings += (literal[1:-1] for literal in quoted)
        lines = (line.strip() for spelling in spellings for line in spelling.splitlines())
        yield from (os.fsencode(line) for line in lines if len(line) >= _SHORTEST)
        yield from _in_base64(raw)


def _in_base64(raw: bytes) -> Iterator[bytes]:
    """What comes before a value, as in `user:password`, decides which of three ways it is encoded in."""
    import base64

    yield base64.b64encode(raw)
    for offset in range(3):
        rest = raw[offset:]
        groups = rest[: len(rest) // 3 * 3]
        for encoded in (base64.b64encode(groups), base64.urlsafe_b64encode(groups)):
            if len(encoded) >= _SHORTEST_WITHIN_WORDS:
                yield encoded


def _whole(form: bytes, content: bytes) -> Iterator[Span]:
    start = content.find(form)
    while start >= 0:
        end = start + len(form)
        # A colour code ends in a letter, and so does an escaped line end.
        before = re.sub(rb"(\x1b\[[\d;]*m|\\[nrt])\Z", b" ", content[max(0, start - 24) : start])
        is_word = not before[-1:].isalnum() and not content[end : end + 1].isalnum()
        if is_word or len(form) >= _SHORTEST_WITHIN_WORDS:
            yield start, end
        start = content.find(form, end)


def _pieces(form: bytes, content: bytes) -> Iterator[Span]:
    last = len(form) - _BLOCK
    for offset in (*range(0, last, _BLOCK), last):
        block = form[offset : offset + _BLOCK]
        position = content.find(block)
        while position >= 0:
            start, end = _widened(form, offset, content, position)
            is_cut = content.endswith(_ELLIPSES, 0, start) or content.startswith(_ELLIPSES, end)
            if is_cut or end - start >= _SHORTEST_PIECE:
                yield start, end
            position = content.find(block, end)


def _widened(form: bytes, offset: int, content: bytes, position: int) -> Span:
    """As far as the two agree around a block that they share, and in whole characters."""
    before = _common_length(
        form[:offset][::-1], content[max(0, position - offset) : position][::-1]
    )
    after = _common_length(form[offset:], content[position : position + len(form)])
    start, end = position - before, position + after
    while start > 0 and _continues_character(content[start]):
        start -= 1
    while end < len(content) and _continues_character(content[end]):
        end += 1
    return start, end


def _common_length(one: bytes, other: bytes) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def _continues_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


# Those of every config that this process has read.
SECRETS = Secrets()
