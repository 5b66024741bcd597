"""Turns a file's bytes into facts."""

from truegreen.syntax import javascript, python
from truegreen.syntax.components import blocks, markup
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.lexical import read_errors, read_markup, read_working_folders
from truegreen.syntax.parsing import parse, source_of
from truegreen.syntax.styles import read_style


def extract_facts(content: bytes, language: Dialect, *, is_package: bool = False) -> Facts:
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


def _read(source: bytes, language: Dialect, is_package: bool, facts: Facts) -> None:
    if language is Dialect.STYLE:
        read_style(source, facts)
    if language is Dialect.COMPONENT:
        _read_component(source, facts)
    for script in parse(source, language):
        if language is Dialect.PYTHON:
            python.read(script, facts, is_package=is_package)
        else:
            javascript.read(script, facts)
        read_working_folders(script.source, facts)
        read_errors(script, facts)


def _read_component(source: bytes, facts: Facts) -> None:
    read_markup(markup(source), facts)
    for block in blocks(source):
        is_style = block.dialect is Dialect.STYLE
        if is_style:
            read_style(block.alone(source), facts)
        if block.src:
            line = source.count(b"\n", 0, block.start) + 1
            facts.add_import(block.src, Form.STYLE if is_style else Form.STATIC, line)
