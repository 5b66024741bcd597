"""Decides which of the other test files in a Python runner's process belong in one file's usage."""

import re
from pathlib import Path

from truegreen.model.paths import basename
from truegreen.model.usage import Leaves, as_met
from truegreen.runners.recording.run_journal import RunJournal
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import DAMAGED, EVERY, UsageBuilder

_WORD = re.compile(r"\w+")
_IMPORTS_BY_NAME = frozenset(
    {"import_module", "__import__", "runpy", "pkgutil", "spec_from_file_location"}
)


class OtherTests:
    """The runner imports every test file, so each would seem to use all the others.

    A usage keeps those that left state where its file could come upon it, and those that its code
    names. Its reads of the others, and its questions about them, are its own doing and stay.
    """

    def __init__(self, folder: Path, root: Path) -> None:
        self._journal = RunJournal(folder / "files")
        self._root = f"{root}/"
        # Each file's place in the order of collection.
        self._positions: dict[str, int] = {}
        # The files that are nothing but tests, and the same by their modules' last names.
        self._plain: set[str] = set()
        self._by_stem: dict[str, set[str]] = {}
        self._leaves: dict[str, Leaves] = {}
        self._named: dict[str, set[str]] = {}

    def amend(self, usage: UsageBuilder, test: str, texts: Texts) -> None:
        """Add the files whose state `test` may meet, and take out the unrelated ones."""
        self._catch_up()
        if self._journal.is_damaged:
            usage.doubts.add(DAMAGED)
            return
        usage.follows = self._met_by(test)
        for path in usage.follows:
            usage.modules.setdefault(path, EVERY)
        if not _IMPORTS_BY_NAME.isdisjoint(_WORD.findall(texts.of(test))):
            return
        unrelated = self._unrelated(usage, test, texts)
        for path in unrelated:
            del usage.modules[path]
        usage.sought -= unrelated

    def _catch_up(self) -> None:
        for fact in self._journal.new_facts():
            match fact:
                case ["collected", str(file), bool(is_plain)]:
                    self._note_collected(file.removeprefix(self._root), is_plain=is_plain)
                case ["left", str(file), "later" | "import" | "both" | "all" as leaves]:
                    self._note_leaves(file.removeprefix(self._root), leaves)

    def _note_collected(self, path: str, *, is_plain: bool) -> None:
        self._positions.setdefault(path, len(self._positions))
        if is_plain:
            self._plain.add(path)
            stem = basename(path).removesuffix(".py")
            self._by_stem.setdefault(stem, set()).add(path)

    def _note_leaves(self, path: str, leaves: Leaves) -> None:
        # One worker of xdist may tell of a file's import after another has told of its cases.
        if self._leaves.get(path) != "all":
            self._leaves[path] = leaves

    def _met_by(self, test: str) -> dict[str, Leaves]:
        """The other files whose state this one could come upon."""
        position = self._positions.get(test, len(self._positions))
        met = {}
        for path, leaves in self._leaves.items():
            comes_first = self._positions.get(path, -1) < position
            how = as_met(leaves, by_later_file=comes_first)
            if how and path != test:
                met[path] = how
        return met

    def _unrelated(self, usage: UsageBuilder, test: str, texts: Texts) -> set[str]:
        """The plain test files among its modules that none of the rest names."""
        unrelated = (self._plain & usage.modules.keys()) - {test, *usage.follows}
        kept = [path for path in usage.modules if path not in unrelated]
        while kept:
            named = unrelated & self._named_in(kept.pop(), texts)
            unrelated -= named
            kept.extend(named)
        return unrelated

    def _named_in(self, path: str, texts: Texts) -> set[str]:
        if path not in self._named:
            named: set[str] = set()
            for stem in self._by_stem.keys() & _WORD.findall(texts.of(path)):
                named |= self._by_stem[stem]
            self._named[path] = named
        return self._named[path]
