"""Finds imports by their spelling, in text that has no syntax tree or a damaged one."""

import re
from collections.abc import Iterator

from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.script import Script, line_of, words_in

_SCRIPT_LOAD = re.compile(rb"""\b(?:from|import|(?:import|require)\s*\()\s*["']([^"'\n]+)["']""")
_PYTHON_LOAD = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w.]+))", re.M
)
_MARKUP_LOAD = re.compile(
    rb"""\b(?:import|require)\(\s*(?:["'`]([^"'`$\n]+)["'`]\s*\))?|import\.meta\.glob"""
)
_MARKUP_ASSET = re.compile(
    rb"""["'](\.\.?/[^"'\s<>]+|[~@$][\w/][^"'\s<>]*\.\w+)["']|\ssrc="([\w/][\w./-]+)"""
)
_WORKING_FOLDER = re.compile(rb"""cwd\s*[:=]\s*["'](\.\.?)/?["']""")
_LOADING_WORDS = frozenset(
    b"import require createRequire Worker mock doMock importActual requireActual glob eval exec "
    b"import_module __import__ pytest_plugins __dirname __file__".split()
)


def numbered(pattern: re.Pattern[bytes], text: bytes) -> Iterator[tuple[re.Match[bytes], str, int]]:
    """Each match, with the text of its last group that took part, and its line."""
    line, position = 1, 0
    for found in pattern.finditer(text):
        line += text.count(b"\n", position, found.start())
        position = found.start()
        yield (
            found,
            found[found.lastindex].decode(errors="replace") if found.lastindex else "",
            line,
        )


def read_markup(markup: bytes, facts: Facts) -> None:
    """Record what a component's template loads, and the assets that its compiler turns into imports."""
    for _, specifier, line in numbered(_MARKUP_LOAD, markup):
        if specifier:
            facts.add_import(specifier, Form.DYNAMIC, line)
        else:
            facts.add_unknown("imports a module from its template", line)
    for pattern in (
        _MARKUP_ASSET,
        _SCRIPT_LOAD,
    ):  # The second, in case a block was taken for markup.
        for _, specifier, line in numbered(pattern, markup):
            facts.add_import(specifier, Form.OPTIONAL, line)


def read_working_folders(source: bytes, facts: Facts) -> None:
    """A lone `.` is punctuation, except as the folder that a child starts in."""
    for _, folder, line in numbered(_WORKING_FOLDER, source):
        facts.words.setdefault(f"./{folder}", line)


def read_errors(script: Script, facts: Facts) -> None:
    """Open the file if a parse error could have hidden an edge, and keep the imports that it did hide."""
    if not script.root.has_error:
        return
    why = "has a parse error that could hide an import"
    for error in script.errors():
        if not _LOADING_WORDS.isdisjoint(
            words_in(script.source[error.start_byte : error.end_byte])
        ):
            facts.add_unread(why, line_of(error))
    known = {found.specifier for found in facts.imports} | {"__future__"}
    pattern = _PYTHON_LOAD if script.dialect == "python" else _SCRIPT_LOAD
    for found, specifier, line in numbered(pattern, script.source):
        if specifier not in known and script.at(found.end() - 1).type != "comment":
            facts.add_import(specifier, Form.OPTIONAL, line)
            facts.add_unread(why, line)
