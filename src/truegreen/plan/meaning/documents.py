"""Reads manifests as strictly as any of their tools might, and takes fields out of them.

Each reader raises `ValueError` for a text that some tool could refuse, or read in another way.
"""

import json
import re
from collections.abc import Iterable
from typing import Any, NoReturn

from truegreen.config.toml import parse_toml
from truegreen.plan.meaning.fields import Field

Document = dict[str, Any]

_JSON_STRING = r'"(?:[^"\\\n]|\\.)*"'
_JSON_COMMENT = re.compile(rf"({_JSON_STRING})|//[^\r\n\u2028\u2029]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(rf"({_JSON_STRING})|(?<![\[{{,\s])\s*,(?=\s*[\]}}])")
_TOML_TEXT = re.compile(
    r'"""(?:[^\\]|\\[\s\S])*?"{3,5}' r"|'''[\s\S]*?'{3,5}" r'|"(?:[^"\\]|\\.)*"' r"|'[^']*'|#.*"
)
# A backslash before `e` or `x`, a comma that ends an inline table, or a time without seconds.
_NEW_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\[ex]")
_NEW_SYNTAX = re.compile(r",\s*\}|(?<![\d:+-])\d\d:\d\d(?!:)")


def read_json(content: bytes) -> Document:
    """Plain JSON in UTF-8, with no byte order mark and no key twice."""
    return _json_object(content.decode())


def read_jsonc(content: bytes) -> Document:
    """The same, but comments and trailing commas are allowed."""
    text = _JSON_COMMENT.sub(_string_or_space, content.decode())
    return _json_object(_TRAILING_COMMA.sub(_string_or_space, text))


def read_toml(content: bytes) -> Document:
    """TOML 1.0. Our own Python may take 1.1, which the project's would refuse."""
    text = content.decode()
    document = parse_toml(text)
    quoted = [found for found in _TOML_TEXT.findall(text) if found.startswith('"')]
    bare = _TOML_TEXT.sub("_", text)
    has_new_escape = any(map(_NEW_ESCAPE.search, quoted))
    if has_new_escape or _NEW_SYNTAX.search(bare) or _breaks_an_inline_table(bare):
        raise ValueError("it needs TOML 1.1")
    return document


def read_yaml(content: bytes) -> Document:
    """One YAML document that is a table."""
    from truegreen.syntax.yaml import parse_yaml

    document = parse_yaml(content.decode())
    if not isinstance(document, dict):
        raise ValueError("it is no table")
    return document


def without(document: Document, fields: Iterable[Field]) -> Document:
    """A copy that lacks these fields, and any table on the way to one that holds nothing else."""
    for field in fields:
        document = _without_one(document, field)
    return document


def _without_one(table: Document, field: Field) -> Document:
    key = field[0]
    rest = dict(table)
    if len(field) == 1:
        rest.pop(key, None)
    elif isinstance(table.get(key), dict):
        rest[key] = _without_one(table[key], field[1:])
        if not rest[key]:
            del rest[key]
    return rest


def _json_object(text: str) -> Document:
    document = json.loads(text, object_pairs_hook=_with_unique_keys, parse_constant=_refuse)
    if not isinstance(document, dict):
        raise ValueError("it is no object")
    # Native parsers refuse half of a surrogate pair, and so does this.
    json.dumps(document, ensure_ascii=False).encode()
    return document


def _with_unique_keys(pairs: list[tuple[str, object]]) -> Document:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("it has a key twice")
    return table


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _string_or_space(found: re.Match[str]) -> str:
    return found[1] or " "


def _breaks_an_inline_table(bare: str) -> bool:
    """Whether a line ends directly inside braces, in a text without strings and comments."""
    opened = []
    for mark in re.findall(r"[\[\]{}\n]", bare):
        if mark in "[{":
            opened.append(mark)
        elif mark in "]}":
            opened.pop()
        elif opened[-1:] == ["{"]:
            return True
    return False
