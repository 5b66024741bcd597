"""Reads what each case of a file called."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.model.cases import CaseUsage
from truegreen.runners.events import Turn
from truegreen.runners.recording.facts import FactReader
from truegreen.runners.recording.usage_builder import DAMAGED, EVERY, UsageBuilder, indexes_of


class _Case(Struct):
    """All the events about one case, added up."""

    name: str
    is_reused: bool
    passed: bool = False
    leaves: bool = False
    imprint: str | None = None
    modules: dict[str, int] = {}


class Turns:
    """The journals of functions of one run. An event gives lines of one by number."""

    def __init__(self, folder: Path, facts: FactReader) -> None:
        self._folder = folder
        self._facts = facts
        self._lines: dict[str, list[bytes]] = {}

    def add_to(self, usage: UsageBuilder, turns: Sequence[Turn]) -> tuple[CaseUsage, ...]:
        """Add the cases' calls to a usage that has all else, and return the cases in order.

        There are none if one of them cannot be run without the others.
        """
        by_place: dict[tuple[int, str], _Case] = {}
        for turn in turns:
            case = by_place.setdefault((turn.place, turn.name), _Case(turn.name, not turn.journal))
            case.passed |= turn.passed
            if turn.leaves:
                # No one imprint stands for what several events tell of.
                case.imprint = None if case.leaves else turn.imprint
                case.leaves = True
            self._add_calls(case, turn, usage)
        cases = [by_place[place] for place in sorted(by_place)]
        built = tuple(_built(case, usage) for case in cases)
        for case in cases:
            for path, functions in case.modules.items():
                usage.modules[path] = usage.modules.get(path, 0) | functions
        if not _can_be_told_apart(cases, turns):
            return ()
        return built

    def _add_calls(self, case: _Case, turn: Turn, usage: UsageBuilder) -> None:
        lines = self._lines_of(turn.journal, max(turn.calls, default=0))
        for number in turn.calls:
            if not 0 <= number < len(lines):
                usage.doubts.add(DAMAGED)
                return
            used = self._facts.of(lines[number], in_runner=True).usage
            if not used.modules or used.read or EVERY in used.modules.values():
                usage.add(used)
                continue
            for path, functions in used.modules.items():
                case.modules[path] = case.modules.get(path, 0) | functions

    def _lines_of(self, journal: str | None, last: int) -> list[bytes]:
        if journal is None:
            return []
        if last >= len(self._lines.get(journal, ())):
            try:
                self._lines[journal] = (self._folder / journal).read_bytes().split(b"\n")[:-1]
            except (OSError, ValueError):
                self._lines[journal] = []
        return self._lines[journal]


def _built(case: _Case, of_file: UsageBuilder) -> CaseUsage:
    functions = {}
    for path in sorted(case.modules):
        own = case.modules[path] & ~of_file.modules.get(path, 0)
        functions[path] = indexes_of(own) or ()
    return CaseUsage(case.name, case.passed, case.leaves, functions, case.is_reused, case.imprint)


def _can_be_told_apart(cases: Sequence[_Case], turns: Sequence[Turn]) -> bool:
    """Where the order varies, so does which case is the first to leave something."""
    if len({case.name for case in cases}) < len(cases) or any(turn.place < 0 for turn in turns):
        return False
    return all(turn.in_order for turn in turns) or not any(case.leaves for case in cases)
