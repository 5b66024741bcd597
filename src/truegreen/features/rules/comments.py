"""Takes the comments out of a file of any kind."""

import re

from truegreen.graph.code.files import script_dialect
from truegreen.graph.code.parsed import text_without_comments
from truegreen.graph.code.sources import Sources
from truegreen.syntax.dialects import Dialect, extension_of

# Strings and a first line that names an interpreter are matched only so that they can be kept. A
# quote inside a word is an apostrophe.
_KEPT = r"""(?P<kept>"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'|\A#!.*)"""
_BLOCK = r"(?s:/\*.*?(?:\*/|\Z))"
_SLASHES = r"(?<![:\w])//.*"
_HASH = r"(?<!\S)#.*"
_MARKUP = r"(?P<kept>)(?s:<!--.*?(?:-->|\Z))"
# How comments are written, by the extensions of the files. Any other file has them after `#`.
_COMMENTS = {
    "html htm xml svg plist md mdx markdown vue svelte astro": _MARKUP,
    "css scss less json jsonc json5 prisma proto gradle": f"{_KEPT}|{_BLOCK}|{_SLASHES}",
    "go rs java kt swift c h cc cpp cs": f"{_KEPT}|{_BLOCK}|{_SLASHES}",
    "tf hcl php": f"{_KEPT}|{_BLOCK}|{_SLASHES}|{_HASH}",
    "sql": f"{_KEPT}|{_BLOCK}|--.*",
    "ini cfg service timer": rf"{_KEPT}|{_HASH}|(?m:^[ \t]*;.*)",
}


def without_comments(sources: Sources, path: str) -> str:
    """A file's text without comments. Scripts are parsed, and the rest go by their extension."""
    text = sources.text(path)
    dialect = script_dialect(path, text)
    if dialect:
        text = text_without_comments(sources.content(path), dialect, sources.cache)
    if dialect in (None, Dialect.COMPONENT):
        text = re.sub(_comment_pattern(path), _replacement, text)
    return text


def _comment_pattern(path: str) -> str:
    extension = extension_of(path).lower()
    for extensions, pattern in _COMMENTS.items():
        if extension in extensions.split():
            return pattern
    return f"{_KEPT}|{_HASH}"


def _replacement(found: re.Match[str]) -> str:
    return found["kept"] or " "
