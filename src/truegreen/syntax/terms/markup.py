"""The expressions and attribute values in the template of a Vue or Svelte file, as terms."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truegreen.syntax.components import blank, markup
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.lexical import numbered
from truegreen.syntax.script import Script
from truegreen.syntax.terms.javascript import JavaScript
from truegreen.syntax.terms.term import DECORATED, Kind, Term

_COMMENT = re.compile(rb"<!--.*?-->", re.S)
_ATTRIBUTE = re.compile(rb"""[\s(]([\w:@#.\[\]-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
# An attribute whose name starts so holds an expression.
_DIRECTIVES = (b":", b"@", b"v-")
_BRACE = re.compile(rb"[{}]")
# What Svelte may put before an expression, as in `{#if ready}`.
_BLOCK_KEYWORD = re.compile(rb"\A\s*(?:[#@/]\w+|:else(?:\s+if)?|:\w+|\.\.\.)")


class _Braces(NamedTuple):
    start: int
    end: int
    last_line: int


def template(source: bytes) -> Term:
    """A function that the framework may call, and that holds all that the template evaluates."""
    text = _COMMENT.sub(_blanked, markup(source))
    body = Term(Kind.OTHER, 1, "", [*_interpolations(text), *_attributes(text)])
    parameters = Term(Kind.SEQUENCE, 1)
    return Term(Kind.FUNCTION, 1, DECORATED, [parameters, body])


def _interpolations(text: bytes) -> Iterator[Term]:
    """Vue's doubled braces leave a block, which parses too."""
    for braces in _outermost_braces(text):
        code = text[braces.start : braces.end]
        first_line = braces.last_line - code.count(b"\n")
        yield _expression(_BLOCK_KEYWORD.sub(_blanked, code), first_line)


def _outermost_braces(text: bytes) -> list[_Braces]:
    opened: list[int] = []
    pairs: list[_Braces] = []
    for brace, _, line in numbered(_BRACE, text):
        if brace[0] == b"{":
            opened.append(brace.end())
        elif opened:
            start = opened.pop()
            while pairs and pairs[-1].start > start:
                pairs.pop()
            pairs.append(_Braces(start, brace.start(), line))
    return pairs


def _attributes(text: bytes) -> Iterator[Term]:
    for attribute, value, line in numbered(_ATTRIBUTE, text):
        if attribute[0].startswith(b"\n"):
            line += 1
        if attribute[1].startswith(_DIRECTIVES):
            yield _expression(value.encode(), line)
        else:
            yield Term(Kind.STRING, line, value)


def _expression(code: bytes, line: int) -> Term:
    script = Script(code, Dialect.TYPESCRIPT, code)
    program = JavaScript(script, line).lower(script.root)
    value = Term(Kind.OTHER, line, "", program.parts)
    return Term(Kind.BLOCK, line, "", [value])


def _blanked(found: re.Match[bytes]) -> bytes:
    return blank(found[0])
