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

# In each, the first group is replaced, and padded with spaces.
_REPAIRS = {
    re.compile(rb"(\0)"): b"",
    # Escapes are rejected in template literal types.
    re.compile(rb"(\\[\\`$])"): b"__",
    # So is an object type between a tag and its template.
    re.compile(rb"[\w)](<\{[^<>`]*\}(?:\[\])?>)`"): b"",
    re.compile(rb"[<,]\s*(in\s+out|in|out)\s+[\w$]+\s*(?=[,>=]|extends\b)"): b"",
    re.compile(rb"export\s+(type)\s*\*"): b"",
    re.compile(rb"export\s+(import)\s+[\w$]+\s*=\s*require\b"): b"const",
    re.compile(rb"static\s+(accessor)\s+[#\w$]"): b"",
    re.compile(rb"import\s+(defer)\s*\*"): b"",
    re.compile(rb"import\s+(source)\s+[\w$]+\s+from\b"): b"",
    re.compile(rb"import(\.(?:defer|source))\s*\("): b"",
    re.compile(rb"""["'][ \t]*((?:with|assert)\s*\{[^{}]*\})"""): b"",
    re.compile(rb"for\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+(?!of\b)[\w$]"): b"const",
    # A generic call signature on a new line is taken for type arguments of the line before.
    re.compile(rb"""(?:[\w)\]}"']|(?<!=)>)[ \t\r]*\n\s*([ \t])<(?=\s*(?:const\s+)?[A-Z_])"""): b";",
}


def hide_import_types(source: bytes) -> bytes:
    """Turn each `import("x")` that stands for a type into a plain name."""
    for pattern in (_TYPEOF_IMPORT, _IMPORT_MEMBER):
        source = pattern.sub(lambda found: found[1] + b"______" + blank(found[2]), source)
    return source


def hide_awaited_let(source: bytes) -> bytes:
    """Turn the `let` of `for await (let [a] of b)` into `var`, which cannot be misread."""
    if b"await" not in source:
        return source
    return _AWAITED_LET.sub(rb"\1var", source)


def repair(source: bytes, comments: Iterable[Node]) -> bytes:
    """Apply every repair, looking through comments."""
    code = bytearray(source)
    for comment in comments:
        span = slice(*comment.byte_range)
        code[span] = blank(source[span])

    repaired = bytearray(source)
    for pattern, replacement in _REPAIRS.items():
        for found in pattern.finditer(code):
            span = slice(*found.span(1))
            has_comment = code[span] != source[span]
            if not has_comment or not replacement:
                repaired[span] = replacement + blank(source[span])[len(replacement) :]
    return bytes(repaired)
