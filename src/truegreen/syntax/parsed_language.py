"""The steps of `Language` that are the same for every language with a grammar."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator

from msgspec import structs
from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts
from truegreen.syntax.fingerprint import Fingerprint, Part
from truegreen.syntax.fingerprinter import digest_of
from truegreen.syntax.functions import Function, FunctionSpan, Positions, find_functions
from truegreen.syntax.parsing import exact_source, parse_exactly_as, source_of
from truegreen.syntax.script import Script, lines_of, operands


class ParsedLanguage(ABC):
    """Decodes and parses a file, and leaves the reading of its trees to a subclass.

    Facts are read from any text, however damaged. All else needs trees that are beyond doubt.
    """

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def facts(self, content: bytes, *, is_package: bool = False) -> Facts:
        """What the file says about other files, with its imports in the order of their lines."""
        facts = Facts()
        try:
            source = source_of(content, self.dialect)
        except ValueError as error:
            facts.add_unread(str(error))
            return facts
        self._read_facts(source, facts, is_package=is_package)
        facts.sort_imports()
        return facts

    def fingerprint(self, content: bytes) -> Fingerprint | None:
        """The file's code, cut into parts. None if it can only be taken whole."""
        scripts = parse_exactly_as(self.dialect, content)
        if scripts is None:
            return None
        source = exact_source(content, self.dialect)
        try:
            fingerprint = self._fingerprint(source, scripts, find_functions(scripts))
        except RecursionError:
            return None
        if fingerprint and content.startswith(b"#!"):
            return _with_interpreter_line(fingerprint, content)
        return fingerprint

    def function_spans(self, content: bytes) -> tuple[FunctionSpan, ...] | None:
        """The functions in the order in which they start. None if the file is taken whole."""
        scripts = parse_exactly_as(self.dialect, content)
        if scripts is None:
            return None
        positions = Positions(exact_source(content, self.dialect))
        return tuple(self._span(function, positions) for function in find_functions(scripts))

    def case_titles(self, content: bytes, lines: Collection[int]) -> set[str]:
        """The own title of the innermost test case on each line, unless it is computed."""
        titles: dict[int, str] = {}
        for script in parse_exactly_as(self.dialect, content) or ():
            for case, title in self._cases(script):
                titles.update(dict.fromkeys(lines_of(case), title))
        return {titles[line] for line in lines if line in titles}

    def inline_test_lines(self, content: bytes) -> set[int]:
        """The lines of the file's top-level test blocks, less those shared with other code."""
        tests: set[int] = set()
        others: set[int] = set()
        for script in parse_exactly_as(self.dialect, content) or ():
            for statement in operands(script.root):
                if self._is_test_block(script, statement):
                    tests.update(lines_of(statement))
                else:
                    others.update(lines_of(statement))
        return tests - others

    @abstractmethod
    def _read_facts(self, source: bytes, facts: Facts, *, is_package: bool) -> None:
        """Add to `facts` all that the text says."""

    @abstractmethod
    def _fingerprint(
        self, source: bytes, scripts: list[Script], functions: list[Function]
    ) -> Fingerprint | None:
        """None if something in the code forbids taking it apart."""

    @abstractmethod
    def _cases(self, script: Script) -> Iterator[tuple[Node, str]]:
        """Each test case with its title, the outer ones first."""

    @abstractmethod
    def _is_test_block(self, script: Script, statement: Node) -> bool:
        """Whether a top-level statement is there only to declare tests."""

    def _span(self, function: Function, positions: Positions) -> FunctionSpan:
        return positions.span_of(function)


def _with_interpreter_line(fingerprint: Fingerprint, content: bytes) -> Fingerprint:
    """The kernel reads a `#!` line byte for byte.

    So a byte order mark before it counts, and so does a carriage return in it.
    """
    line = content.partition(b"\n")[0]
    digest = digest_of([fingerprint.top.digest.encode(), line])
    return structs.replace(fingerprint, top=Part(digest, fingerprint.top.mentions))
