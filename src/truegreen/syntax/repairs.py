"""Rewrites valid code that the grammars reject. Every byte and line keeps its place."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from truegreen.syntax.components import blank

# The grammar reads `f<typeof import("x")>()` as two comparisons, with no error to show for it.
_TYPEOF_IMPORT = re.compile(rb"""(typeof\s+)import(\s*\(\s*["'][^"'\s+]+["']\s*\))""")
_IMPORT_MEMBER = re.compile(
    rb"""()import(\s*\(\s*["'][^"'\s+]+["']\s*\))(?=\.(?!then|catch|finally)\w)"""
)
# It reads the pattern of `for await (let [a = 1] of b)` as an element of something called `let`.
_AWAITED_LET = re.compile(rb"(for\s+await\s*\(\s*)let(?=\s*\[)")

# The first group of each is replaced, and padded with spaces.
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rb"(\0)", b""),
        (rb"(\\[\\`$])", b"__"),  # Escapes are rejected in template literal types.
        (
            rb"[\w)](<\{[^<>`]*\}(?:\[\])?>)`",
            b"",
        ),  # So is an object type between a tag and its template.
        (rb"[<,]\s*(in\s+out|in|out)\s+[\w$]+\s*(?=[,>=]|extends\b)", b""),
        (rb"export\s+(type)\s*\*", b""),
        (rb"export\s+(import)\s+[\w$]+\s*=\s*require\b", b"const"),
        (rb"static\s+(accessor)\s+[#\w$]", b""),
        (rb"import\s+(defer)\s*\*", b""),
        (rb"import\s+(source)\s+[\w$]+\s+from\b", b""),
        (rb"import(\.(?:defer|source))\s*\(", b""),
        (rb"""["'][ \t]*((?:with|assert)\s*\{[^{}]*\})""", b""),
        (rb"for\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+(?!of\b)[\w$]", b"const"),
        # A generic call signature on a new line is taken for type arguments of the line before.
        (rb"""(?:[\w)\]}"']|(?<!=)>)[ \t\r]*\n\s*([ \t])<(?=\s*(?:const\s+)?[A-Z_])""", b";"),
    )
]


def hide_import_types(source: bytes) -> bytes:
    """Turn each `import("x")` that stands for a type into a plain name."""
    for pattern in (_TYPEOF_IMPORT, _IMPORT_MEMBER):
        source = pattern.sub(lambda found: found[1] + b"______" + blank(found[2]), source)
    return source


def hide_awaited_let(source: bytes) -> bytes:
    return _AWAITED_LET.sub(rb"\1var", source) if b"await" in source else source


def repair(source: bytes, comments: Iterable[Node]) -> bytes:
    """Apply every repair, looking through comments."""
    code, repaired = bytearray(source), bytearray(source)
    for comment in comments:
        span = slice(*comment.byte_range)
        code[span] = blank(source[span])
    for pattern, replacement in _REPAIRS:
        for found in pattern.finditer(code):
            span = slice(*found.span(1))
            if code[span] == source[span] or not replacement:
                repaired[span] = replacement + blank(source[span])[len(replacement) :]
    return bytes(repaired)
