"""A Python test that expects a line number depends on the layout of the module that the line is in."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from truegreen.model.paths import parent
from truegreen.runners.recording.facts import DAMAGED
from truegreen.runners.recording.notes import Notes
from truegreen.runners.recording.seen import Seen

_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
# As the default formats of pytest, warnings, tracebacks and loggers show one.
_SHOWN_AS_LINE = re.compile(r"(?i)(?:[a-z_>\])\\]:|\bline\W{0,9})(\d{1,6})(?!\d)")
# With one of these, a line number can turn up in any shape.
_ASKS_FOR_LINES = re.compile(r"(?i)lineno|line_number|\{line[}:]|\[.line.\]")
# A traceback tells its line numbers, and a class its first one, with no event.
_ASKS_UNSEEN = re.compile(r"tb_lineno|__firstlineno__|\.traceback\b.*\blineno")
_SPEAKS_OF_LINES = re.compile(r"(?i)\bline|_line|\.py:\d")


class Lines:
    """The probe notes each line number that was handed to a logger, a warning, or code that took a frame.

    To compare one, a test must have that number somewhere: in its own text, in a helper, or in a file that it reads.
    """

    def __init__(self, folder: Path, root: Path, text: Callable[[str], str]) -> None:
        self._notes, self._root = Notes(folder / "lines"), f"{root}/"
        self._handed_out: dict[str, set[int]] = defaultdict(set)
        self._has = cache(lambda pattern, path: bool(pattern.search(text(path))))
        self._numbers = cache(lambda pattern, path: set(map(int, pattern.findall(text(path)))))

    def amend(self, seen: Seen, test: str) -> None:
        modules = [path for path in seen.modules if path.endswith(".py")]
        if not modules:
            return
        self._catch_up(seen)
        files = [*seen.modules, *seen.read]
        if self._has(_SPEAKS_OF_LINES, test) and any(
            self._has(_ASKS_UNSEEN, path) for path in modules
        ):
            seen.read.update(modules)
            return
        if not self._handed_out:
            return
        pattern = (
            _NUMBER if any(self._has(_ASKS_FOR_LINES, path) for path in files) else _SHOWN_AS_LINE
        )
        expected: set[int] = set()
        for path in _holders_of_expectations(seen, test):
            expected |= self._numbers(pattern, path)
        seen.read.update(
            path for path in modules if not expected.isdisjoint(self._handed_out.get(path, ()))
        )

    def _catch_up(self, seen: Seen) -> None:
        for fact in self._notes.new_facts():
            match fact:
                case ["line", str(path), int(line)]:
                    self._handed_out[path.removeprefix(self._root)].add(line)
        if self._notes.is_damaged and any(runtime.name == "Python" for runtime in seen.runtimes):
            seen.doubts.add(DAMAGED)


def _holders_of_expectations(seen: Seen, test: str) -> Iterator[str]:
    yield test
    yield from seen.read - seen.modules.keys()
    for path in seen.modules:
        is_beside = parent(test) != "" and path.startswith(f"{parent(test)}/")
        if is_beside or "test" in path:
            yield path
