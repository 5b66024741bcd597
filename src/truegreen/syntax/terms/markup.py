"""The expressions and attribute values in the template of a Vue or Svelte file, as terms."""

import re
from collections.abc import Iterator

from truegreen.syntax.components import blank, markup
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.lexical import numbered
from truegreen.syntax.script import Script
from truegreen.syntax.terms.javascript import JavaScript
from truegreen.syntax.terms.term import Kind, Term

_COMMENT = re.compile(rb"<!--.*?-->", re.S)
_ATTRIBUTE = re.compile(rb"""[\s(]([\w:@#.\[\]-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_BRACE = re.compile(rb"[{}]")
_BLOCK_WORD = re.compile(rb"\A\s*(?:[#@/]\w+|:else(?:\s+if)?|:\w+|\.\.\.)")


def template(source: bytes) -> Term:
    """A function that the framework may call, and that holds all that the template evaluates."""
    text = _COMMENT.sub(lambda found: blank(found[0]), markup(source))
    parts = [_expression(code, line) for code, line in _braced(text)]
    for found, value, line in numbered(_ATTRIBUTE, text):
        line += found[0].startswith(b"\n")
        is_code = found[1].startswith((b":", b"@", b"v-"))
        parts.append(
            _expression(value.encode(), line) if is_code else Term(Kind.STRING, line, value)
        )
    body = Term(Kind.OTHER, 1, "", parts)
    return Term(Kind.FUNCTION, 1, "decorated", [Term(Kind.SEQUENCE, 1), body])


def _braced(text: bytes) -> Iterator[tuple[bytes, int]]:
    """What stands between each outermost pair of braces. Vue's doubled ones leave a block, which parses too."""
    opened, pairs = list[int](), list[tuple[int, int, int]]()
    for brace, _, line in numbered(_BRACE, text):
        if brace[0] == b"{":
            opened.append(brace.end())
        elif opened:
            while pairs and pairs[-1][0] > opened[-1]:
                pairs.pop()
            pairs.append((opened.pop(), brace.start(), line))
    for start, end, line in pairs:
        code = text[start:end]
        yield _BLOCK_WORD.sub(lambda word: blank(word[0]), code), line - code.count(b"\n")


def _expression(code: bytes, line: int) -> Term:
    script = Script(code, Dialect.TYPESCRIPT, code)
    return Term(
        Kind.BLOCK,
        line,
        "",
        [Term(Kind.OTHER, line, "", JavaScript(script, line).lower(script.root).parts)],
    )
