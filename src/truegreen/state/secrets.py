"""Keeps the values of passed-in variables out of all that truegreen writes or prints.

Text from a gate leaves by five ways, and each asks `SECRETS`: a child's log, the files that a run
keeps, a document such as the run record, a pack for the shared ledger, and truegreen's own logs.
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
# Runners shorten and wrap what they print. So a piece of this length is hidden too, or a shorter
# one beside an ellipsis.
_SHORTEST_PIECE = 12
# Any such piece holds a whole block, so it is enough to search for those.
_BLOCK = _SHORTEST_PIECE // 2
_ELLIPSES = (b"...", "…".encode())
_SWITCH = (
    r"(?i)true|false|none|null|auto|always|never|(en|dis)abled|trace|debug|info|warn(ing)?|error"
    r"|test(ing)?|local|development|staging|prod(uction)?"
)
_URL_PASSWORD = r"://[^:/@\s]*:([^/\s]+)@"
# A colour code ends in a letter, and so does an escaped line end.
_ENDS_IN_ESCAPE = rb"(\x1b\[[\d;]*m|\\[nrt])\Z"
_LONGEST_ESCAPE = 24
# These fields name things. They hold no text of a child's, and later commands find things by them.
_IDENTIFIERS = frozenset(
    {"id", "name", "file", "project", "kind", "engine", "started", "terms"}
    | {"tree", "base", "key", "plan_id", "published"}
    | {"run_dir", "report_dir", "log", "reproduce"}
)


class Secrets:
    """Values to hide, in each spelling in which programs print them. It is false if empty."""

    def __init__(self, values: Iterable[str] = (), public: str = "") -> None:
        self.values: set[str] = set()
        self._forms: set[bytes] = set()
        self._public = b""
        self.add(values, public)

    def __bool__(self) -> bool:
        return bool(self.values)

    def add(self, values: Iterable[str], public: str) -> None:
        """Hide these values too, but nothing in `public`, which the repository shows anyway."""
        self._public += os.fsencode(public)
        for value in values:
            if _is_ordinary(value) or value in public or _names_files(value):
                continue
            self.values.add(value)
            forms = {form for form in _forms(value) if form not in self._public}
            # A new set, since another thread may be going through the old one.
            self._forms = self._forms | forms

    def spans(self, content: bytes, *, pieces: bool = True) -> list[Span]:
        """Where the values occur, in order and with no overlap. `pieces` finds parts too."""
        found: list[Span] = []
        for form in self._forms:
            found.extend(_whole(form, content))
            if not pieces or len(form) < _SHORTEST_PIECE:
                continue
            for start, end in _pieces(form, content):
                if content[start:end] not in self._public:
                    found.append((start, end))
        return _joined(sorted(found))

    def hidden(self, content: bytes, *, pieces: bool = True) -> bytes:
        """The content with `MASK` in place of each of its `spans`."""
        kept = []
        position = 0
        for start, end in self.spans(content, pieces=pieces):
            kept.append(content[position:start])
            position = end
        kept.append(content[position:])
        return MASK.join(kept)

    def hidden_in(self, value: T) -> T:
        """A text, or a copy of a record, with the values hidden in each of its texts."""
        if not self:
            return value
        hidden: T = self._hidden_in(value)
        return hidden

    def _hidden_in(self, value: Any) -> Any:
        if type(value) is str:
            content = value.encode(errors="surrogatepass")
            return self.hidden(content).decode(errors="surrogatepass")
        if isinstance(value, Struct):
            return self._hidden_in_struct(value)
        if type(value) in (list, tuple):
            return type(value)(map(self._hidden_in, value))
        if type(value) is dict:
            return {key: self._hidden_in(item) for key, item in value.items()}
        return value

    def _hidden_in_struct(self, value: Struct) -> Struct:
        hidden = {}
        for name in value.__struct_fields__:
            if name not in _IDENTIFIERS:
                hidden[name] = self._hidden_in(getattr(value, name))
        return structs.replace(value, **hidden)


def _is_ordinary(value: str) -> bool:
    return len(value.strip()) < _SHORTEST or re.fullmatch(_SWITCH, value) is not None


def _names_files(value: str) -> bool:
    """To hide a folder of this machine would spoil every path in a log, and protect nothing."""
    return all(os.path.isabs(path) and os.path.exists(path) for path in value.split(os.pathsep))


def _forms(value: str) -> Iterator[bytes]:
    """The ways in which programs print a value. None is longer than one line."""
    from urllib.parse import unquote

    passwords = re.findall(_URL_PASSWORD, value)
    for text in (value, *passwords, *map(unquote, passwords)):
        for spelling in _spellings(text):
            for line in map(str.strip, spelling.splitlines()):
                if len(line) >= _SHORTEST:
                    yield os.fsencode(line)
        yield from _in_base64(os.fsencode(text))


def _spellings(text: str) -> list[str]:
    """The text as it is, in HTML, in a URL, and in the string literals of JSON and Python."""
    from html import escape
    from urllib.parse import quote, quote_plus

    raw = os.fsencode(text)
    spellings = [text, escape(text), quote(raw), quote(raw, safe=""), quote_plus(raw)]
    literals = (
        json.dumps(text),
        json.dumps(text, ensure_ascii=False),
        repr(text),
        repr(raw).removeprefix("b"),
    )
    for literal in literals:
        spellings.append(literal[1:-1])
    return spellings


def _in_base64(raw: bytes) -> Iterator[bytes]:
    """What comes before a value, as in `user:password`, decides which of three codes it gets."""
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
        if len(form) >= _SHORTEST_WITHIN_WORDS or _is_word(content, start, end):
            yield start, end
        start = content.find(form, end)


def _is_word(content: bytes, start: int, end: int) -> bool:
    if content[end : end + 1].isalnum():
        return False
    before = content[max(0, start - _LONGEST_ESCAPE) : start]
    if re.search(_ENDS_IN_ESCAPE, before):
        return True
    return not before[-1:].isalnum()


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
    before = content[max(0, position - offset) : position]
    after = content[position : position + len(form)]
    start = position - _common_length(form[:offset][::-1], before[::-1])
    end = position + _common_length(form[offset:], after)
    while start > 0 and _continues_character(content[start]):
        start -= 1
    while end < len(content) and _continues_character(content[end]):
        end += 1
    return start, end


def _common_length(one: bytes, other: bytes) -> int:
    shorter = min(len(one), len(other))
    for index in range(shorter):
        if one[index] != other[index]:
            return index
    return shorter


def _continues_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80


def _joined(spans: list[Span]) -> list[Span]:
    """Sorted spans, with those that touch or overlap made into one."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            last_start, last_end = joined.pop()
            joined.append((last_start, max(end, last_end)))
        else:
            joined.append((start, end))
    return joined


# Those of every config that this process has read. Like stdout, it belongs to the process.
SECRETS = Secrets()
