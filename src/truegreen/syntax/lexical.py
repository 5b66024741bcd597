"""What can be told from spelling alone, in text that has no syntax tree or a damaged one."""

import re
from collections.abc import Collection, Iterator

from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.script import Script, line_of, words_in

_WORKING_FOLDER = re.compile(rb"""cwd\s*[:=]\s*["'](\.\.?)/?["']""")
_LOADING_WORDS = frozenset(
    b"""
    import require createRequire Worker mock doMock importActual requireActual glob eval exec
    import_module __import__ pytest_plugins __dirname __file__
    """.split()
)
_EXPORTS_OR_DOCUMENTS = re.compile(
    rb"import\.meta\.vitest|^\s*export\b|\bmodule\.exports\b|^\s*exports\.|```", re.MULTILINE
)
_HIDDEN_IMPORT = "has a parse error that could hide an import"


class PlainText:
    """The `Language` of a file that we don't parse. It is always taken whole."""

    def facts(self, content: bytes, *, is_package: bool = False) -> Facts:
        """Nothing is known of what it uses, so it may use anything."""
        facts = Facts()
        facts.add_unread("is in a language whose imports are not read")
        return facts

    def fingerprint(self, content: bytes) -> None:
        """It has no parts."""

    def function_spans(self, content: bytes) -> None:
        """It has no functions that we could number."""

    def case_titles(self, content: bytes, lines: Collection[int]) -> set[str]:
        """No test case is recognised in it."""
        return set()

    def inline_test_lines(self, content: bytes) -> set[int]:
        """No line of it is known to be a test."""
        return set()

    def may_offer_code(self, content: bytes) -> bool:
        """It may still be compiled to a module, or be a document with examples."""
        return exports_or_documents(content)


def exports_or_documents(content: bytes) -> bool:
    """Whether a text exports something, has tests in its source, or holds a fenced example."""
    return _EXPORTS_OR_DOCUMENTS.search(content) is not None


def numbered(pattern: re.Pattern[bytes], text: bytes) -> Iterator[tuple[re.Match[bytes], str, int]]:
    """Each match, with the text of its last group that took part, and its line."""
    line = 1
    position = 0
    for found in pattern.finditer(text):
        line += text.count(b"\n", position, found.start())
        position = found.start()
        group = ""
        if found.lastindex:
            group = found[found.lastindex].decode(errors="replace")
        yield found, group, line


def read_working_folders(source: bytes, facts: Facts) -> None:
    """Record `cwd: "."`. A lone dot is punctuation, except as the folder that a child starts in."""
    for _, folder, line in numbered(_WORKING_FOLDER, source):
        facts.words.setdefault(f"./{folder}", line)


def read_errors(script: Script, spelled_import: re.Pattern[bytes], facts: Facts) -> None:
    """Open the file if a parse error could have hidden an edge, and keep the imports that it hid.

    `spelled_import` matches an import of the language, and captures its specifier.
    """
    if not script.root.has_error:
        return
    for error in script.errors():
        words = words_in(script.source[error.start_byte : error.end_byte])
        if not _LOADING_WORDS.isdisjoint(words):
            facts.add_unread(_HIDDEN_IMPORT, line_of(error))

    known = {found.specifier for found in facts.imports} | {"__future__"}
    for found, specifier, line in numbered(spelled_import, script.source):
        if specifier not in known and script.at(found.end() - 1).type != "comment":
            facts.add_import(specifier, Form.OPTIONAL, line)
            facts.add_unread(_HIDDEN_IMPORT, line)
