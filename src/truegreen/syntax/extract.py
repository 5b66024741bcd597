"""Turns a file's bytes into facts."""

import codecs

from truegreen.model.texts import python_as_utf8
from truegreen.syntax import javascript, python
from truegreen.syntax.components import blocks, markup
from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.languages import Language
from truegreen.syntax.lexical import read_errors, read_markup, read_working_folders
from truegreen.syntax.parsing import parse
from truegreen.syntax.styles import read_style

SIZE_LIMIT = 4 * 2**20


def extract_facts(content: bytes, language: Language, *, is_package: bool = False) -> Facts:
    """Never raises: what cannot be read is open. `is_package` marks an `__init__.py`.

    A byte order mark and the kind of line end make no difference.
    """
    facts = Facts()
    try:
        source = source_of(content, language)
    except ValueError as error:
        facts.add_unread(str(error))
    else:
        _read(source, language, is_package, facts)
    facts.imports.sort(key=lambda found: found.line)
    return facts


def source_of(content: bytes, language: Language) -> bytes:
    """The text to parse: UTF-8, with no byte order mark and plain line ends. A ValueError says why there is none."""
    if len(content) > SIZE_LIMIT:
        raise ValueError(f"is over {SIZE_LIMIT // 2**20} MiB, too large to parse")
    if _is_binary(content):
        raise ValueError("is not UTF-8 text")
    if language is Language.PYTHON:
        content = python_as_utf8(content)
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _read(source: bytes, language: Language, is_package: bool, facts: Facts) -> None:
    if language is Language.STYLE:
        read_style(source, facts)
    if language is Language.COMPONENT:
        _read_component(source, facts)
    for script in parse(source, language):
        if language is Language.PYTHON:
            python.read(script, facts, is_package=is_package)
        else:
            javascript.read(script, facts)
        read_working_folders(script.source, facts)
        read_errors(script, facts)


def _read_component(source: bytes, facts: Facts) -> None:
    read_markup(markup(source), facts)
    for block in blocks(source):
        is_style = block.language is Language.STYLE
        if is_style:
            read_style(block.alone(source), facts)
        if block.src:
            line = source.count(b"\n", 0, block.start) + 1
            facts.add_import(block.src, Form.STYLE if is_style else Form.STATIC, line)


def _is_binary(content: bytes) -> bool:
    """A few NUL bytes are valid in source code. Many, or any among bytes that aren't UTF-8, are not."""
    nuls = content.count(b"\0")
    return nuls > 0 and (
        nuls * 4 > len(content) or content.decode(errors="ignore").encode() != content
    )
