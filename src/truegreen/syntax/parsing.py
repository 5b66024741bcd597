"""The one place that turns a file's bytes into text, and that text into syntax trees.

There are two ways in. `source_of` and `parse` are lenient, for readers that make do with a damaged
tree. `parse_exactly` gives trees only if nothing about them is in doubt.
"""

import codecs
import re

from truegreen.model.texts import python_as_utf8
from truegreen.syntax import repairs
from truegreen.syntax.components import blocks
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.script import Script

SIZE_LIMIT = 4 * 2**20

# Tools disagree on whether these end a line: a lone CR, U+2028 and U+2029.
_ODD_LINE_END = re.compile(rb"\r(?!\n)|\xe2\x80[\xa8\xa9]")


def source_of(content: bytes, dialect: Dialect) -> bytes:
    """The text to parse: UTF-8, with no byte order mark and plain line ends.

    Raises a `ValueError` that says why, if there is none.
    """
    if len(content) > SIZE_LIMIT:
        raise ValueError(f"is over {SIZE_LIMIT // 2**20} MiB, too large to parse")
    if _is_binary(content):
        raise ValueError("is not UTF-8 text")
    if dialect is Dialect.PYTHON:
        content = python_as_utf8(content)
    content = content.removeprefix(codecs.BOM_UTF8)
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def parse(source: bytes, dialect: Dialect) -> list[Script]:
    """A tree for a module, one for each script block of a component, and none for a style sheet.

    Offsets and lines are those of `source`. A tree may still have errors: see `Script.errors`.
    """
    if dialect is Dialect.STYLE:
        return []
    if dialect is Dialect.COMPONENT:
        scripts = [block for block in blocks(source) if block.dialect is not Dialect.STYLE]
        return [_parse_javascript(block.alone(source), block.dialect) for block in scripts]
    if dialect in (Dialect.PYTHON, Dialect.SHELL):
        return [Script(source, dialect, source)]
    return [_parse_javascript(source, dialect)]


def parse_leniently(path: str, content: bytes) -> list[Script]:
    """The file's trees, however damaged. There are none if it is no code, or no text."""
    dialect = dialect_of(path)
    if dialect is None:
        return []
    try:
        return parse(source_of(content, dialect), dialect)
    except ValueError:
        return []


def parse_exactly(path: str, content: bytes) -> list[Script] | None:
    """The file's trees, if it is code that parses cleanly, with text and lines beyond doubt."""
    dialect = dialect_of(path)
    if dialect is None:
        return None
    return parse_exactly_as(dialect, content)


def parse_exactly_as(dialect: Dialect, content: bytes) -> list[Script] | None:
    """The same as `parse_exactly`, for a caller that knows the dialect."""
    if dialect is Dialect.STYLE or len(content) > SIZE_LIMIT:
        return None
    try:
        source = exact_source(content, dialect)
    except ValueError:
        return None
    if _ODD_LINE_END.search(source):
        return None
    scripts = parse(source, dialect)
    if any(script.root.has_error for script in scripts):
        return None
    return scripts


def exact_source(content: bytes, dialect: Dialect) -> bytes:
    """The text that `parse_exactly` parses: UTF-8, with no byte order mark.

    Raises `ValueError` if there is none.
    """
    if dialect is Dialect.PYTHON:
        return python_as_utf8(content)
    return content.decode("utf-8-sig").encode()


def _is_binary(content: bytes) -> bool:
    """A few NUL bytes are valid in code. Many, or any among bytes that aren't UTF-8, are not."""
    nuls = content.count(b"\0")
    if nuls == 0:
        return False
    if nuls * 4 > len(content):
        return True
    return content.decode(errors="ignore").encode() != content


def _parse_javascript(source: bytes, dialect: Dialect) -> Script:
    """The least damaged tree that the text or its repairs give."""
    text = source
    if dialect is not Dialect.JAVASCRIPT:
        text = repairs.hide_import_types(text)
    text = repairs.hide_awaited_let(text)
    first = Script(source, dialect, text)
    if not first.root.has_error:
        return first

    attempts = [first]
    repaired = repairs.repair(text, first.matches("(comment)"))
    if repaired != text:
        attempts.append(Script(source, dialect, repaired))
    if dialect is Dialect.JAVASCRIPT and attempts[-1].root.has_error:
        # Flow's annotations are mostly valid TypeScript.
        attempts.append(Script(source, Dialect.TSX, repaired))
    return min(attempts, key=_damage)


def _damage(script: Script) -> tuple[bool, int]:
    unread_bytes = sum(1 + node.end_byte - node.start_byte for node in script.errors())
    return script.root.has_error, unread_bytes
