"""Finds the modules on whose layout a Python test depends, since it expects a line number."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from truegreen.model.paths import parent
from truegreen.runners.recording.run_journal import RunJournal
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import DAMAGED, UsageBuilder

_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
# As the default formats of pytest, warnings, tracebacks and loggers show one, and CSS does not.
_SHOWN_AS_LINE = re.compile(r"(?i)(?:[a-z_>\])\\]:|\bline\W{0,9})(\d{1,6})(?!\d|px)")
# With one of these, a line number can turn up in any shape.
_ASKS_FOR_LINES = re.compile(r"(?i)lineno|line_number|\{line[}:]|\[.line.\]")
# A traceback tells its line numbers, and a class its first one, with no event.
_ASKS_UNSEEN = re.compile(r"tb_lineno|__firstlineno__|\.traceback\b.*\blineno")
_SPEAKS_OF_LINES = re.compile(r"(?i)\bline|_line|\.py:\d")


class LineNumbers:
    """Counts a module as read if a test may compare one of its line numbers.

    The probe notes each number that was handed to a logger, a warning, or code that took a frame.
    To compare one, a test must have that number somewhere: in its own text, in a helper, or in a
    file that it reads.
    """

    def __init__(self, folder: Path, root: Path, texts: Texts) -> None:
        self._journal = RunJournal(folder / "lines")
        self._root = f"{root}/"
        self._texts = texts
        self._handed_out: dict[str, set[int]] = defaultdict(set)
        self._has = cache(self._search)
        self._numbers = cache(self._find_numbers)

    def amend(self, usage: UsageBuilder, test: str) -> None:
        """Add those modules to what the test file read."""
        modules = usage.python_modules()
        if not modules:
            return
        self._catch_up()
        if self._journal.is_damaged and _ran_python(usage):
            usage.doubts.add(DAMAGED)
        if self._may_ask_unseen(test, modules):
            usage.read.update(modules)
            return
        if not self._handed_out:
            return
        expected = self._expected_numbers(usage, test)
        for path in modules:
            if not expected.isdisjoint(self._handed_out.get(path, ())):
                usage.read.add(path)

    def _catch_up(self) -> None:
        for fact in self._journal.new_facts():
            match fact:
                case ["line", str(path), int(line)]:
                    self._handed_out[path.removeprefix(self._root)].add(line)

    def _may_ask_unseen(self, test: str, modules: list[str]) -> bool:
        if not self._has(_SPEAKS_OF_LINES, test):
            return False
        return any(self._has(_ASKS_UNSEEN, path) for path in modules)

    def _expected_numbers(self, usage: UsageBuilder, test: str) -> set[int]:
        pattern = _SHOWN_AS_LINE
        if any(self._has(_ASKS_FOR_LINES, path) for path in (*usage.modules, *usage.read)):
            pattern = _NUMBER
        expected: set[int] = set()
        for path in _holders_of_expectations(usage, test):
            expected |= self._numbers(pattern, path)
        return expected

    def _search(self, pattern: re.Pattern[str], path: str) -> bool:
        return pattern.search(self._texts.of(path)) is not None

    def _find_numbers(self, pattern: re.Pattern[str], path: str) -> set[int]:
        return {int(number) for number in pattern.findall(self._texts.of(path))}


def _ran_python(usage: UsageBuilder) -> bool:
    return any(runtime.name == "Python" for runtime in usage.runtimes)


def _holders_of_expectations(usage: UsageBuilder, test: str) -> list[str]:
    """The test file, the data that it read, and the modules that look like its helpers."""
    holders = [test, *usage.data_files()]
    folder = parent(test)
    for path in usage.modules:
        is_beside = folder != "" and path.startswith(f"{folder}/")
        if is_beside or "test" in path:
            holders.append(path)
    return holders
