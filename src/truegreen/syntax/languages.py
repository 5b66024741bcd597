"""What the rest of truegreen may ask of a programming language, and which one a path holds.

This table is where parsers are loaded, each on first use. Importing this module loads none, so a
check that finds all its answers in the cache never imports tree-sitter.

To add a language, give its extensions a dialect in `dialects`, implement `Language`, and add a
line to `language_for`.
"""

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING, Protocol

from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.facts import Facts
from truegreen.syntax.fingerprint import Fingerprint

if TYPE_CHECKING:
    from truegreen.syntax.functions import FunctionSpan


class Language(Protocol):
    """Answers questions about the bytes of one file. No content makes a method raise."""

    def facts(self, content: bytes, *, is_package: bool = False) -> Facts:
        """What the file says about other files. What cannot be read leaves the facts open.

        `is_package` marks an `__init__.py`. A byte order mark and the kind of line end make no
        difference.
        """

    def fingerprint(self, content: bytes) -> Fingerprint | None:
        """The file's code, cut into parts. None if it can only be taken whole."""

    def function_spans(self, content: bytes) -> "tuple[FunctionSpan, ...] | None":
        """The functions in the order in which they start. None if the file is taken whole."""

    def case_titles(self, content: bytes, lines: Collection[int]) -> set[str]:
        """The own title of the innermost test case on each line, unless it is computed."""

    def inline_test_lines(self, content: bytes) -> set[int]:
        """The lines of the file's top-level test blocks, less those shared with other code."""

    def may_offer_code(self, content: bytes) -> bool:
        """Whether other code could use the file, so that it may be more than a test."""


def language_of(path: str) -> Language:
    """The language of a file, by its extension. One that we don't parse is taken whole."""
    if path.endswith(".svelte"):
        return _svelte()
    return language_for(dialect_of(path))


@cache
def language_for(dialect: Dialect | None) -> Language:
    """The implementation for a dialect, where None stands for a file that we don't parse."""
    if dialect is Dialect.PYTHON:
        from truegreen.syntax.python.language import Python

        return Python()

    if dialect is Dialect.STYLE:
        from truegreen.syntax.styles import StyleSheet

        return StyleSheet()

    if dialect is None or dialect is Dialect.SHELL:
        from truegreen.syntax.lexical import PlainText

        return PlainText()

    from truegreen.syntax.javascript.language import JavaScript

    return JavaScript(dialect)


@cache
def _svelte() -> Language:
    from truegreen.syntax.javascript.language import Svelte

    return Svelte()


def has_in_source_tests(content: bytes) -> bool:
    """Whether a source holds `import.meta.vitest`, the very words that make it a test file too."""
    return b"import.meta.vitest" in content
