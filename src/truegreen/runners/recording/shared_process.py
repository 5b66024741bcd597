"""Decides which of the other test files in a Python runner's process belong in one file's usage."""

import re
from collections.abc import Mapping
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
        self._imprinted: set[str] = set()
        self._named: dict[str, set[str]] = {}
        self._named_by_all: set[str] = set()

    def take_out_unnamed(self, usage: UsageBuilder, texts: Texts) -> None:
        """Take the test files that no other module names out of what all files share."""
        self._catch_up()
        unnamed = self._plain & usage.modules.keys()
        self._named_by_all = self._named_from(usage.modules.keys() - unnamed, texts)
        unnamed -= self._named_by_all
        for path in unnamed:
            del usage.modules[path]
        usage.sought -= unnamed

    def add_needed(
        self, own: UsageBuilder, test: str, loaded: Mapping[str, int], texts: Texts
    ) -> set[str]:
        """Give one file those of the `loaded` test files that it needs.

        Returns the ones that it needs only since they left state.
        """
        self._catch_up()
        if self._journal.is_damaged:
            own.doubts.add(DAMAGED)
        own.follows = self._met_by(test)
        named = self._named_from({test, *own.follows, *own.modules}, texts)
        if not _IMPORTS_BY_NAME.isdisjoint(_WORD.findall(texts.of(test))):
            named = self._plain
        for path in {test, *named} & loaded.keys():
            own.modules[path] = own.modules.get(path, 0) | loaded[path]
        for path in own.follows:
            own.modules[path] = own.modules.get(path, 0) | loaded.get(path, EVERY)
        return (self._plain & own.follows.keys()) - named - self._named_by_all

    def unknown_imprints(self, follows: Mapping[str, Leaves]) -> dict[str, tuple[str, ...]]:
        """Those whose cases left it imprints. What these are is in that file's own usage."""
        by_cases = [path for path, how in follows.items() if how != "import"]
        return dict.fromkeys(sorted(self._imprinted.intersection(by_cases)), ())

    def _catch_up(self) -> None:
        for fact in self._journal.new_facts():
            match fact:
                case ["collected", str(file), bool(is_plain)]:
                    self._note_collected(file.removeprefix(self._root), is_plain=is_plain)
                case ["imprinted", str(file)]:
                    self._imprinted.add(file.removeprefix(self._root))
                case ["left", str(file), "later" | "import" | "both" | "all" as leaves]:
                    self._note_leaves(file.removeprefix(self._root), leaves)

    def _note_collected(self, path: str, *, is_plain: bool) -> None:
        self._positions.setdefault(path, len(self._positions))
        if is_plain:
            self._plain.add(path)
            self._named.clear()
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

    def _named_from(self, paths: set[str], texts: Texts) -> set[str]:
        """The plain test files that one of these names, and those that they name in turn."""
        named: set[str] = set()
        waiting = list(paths)
        while waiting:
            path = waiting.pop()
            new = self._named_in(path, texts) - named - {path}
            named |= new
            waiting.extend(new)
        return named

    def _named_in(self, path: str, texts: Texts) -> set[str]:
        if path not in self._named:
            named: set[str] = set()
            for stem in self._by_stem.keys() & set(_WORD.findall(texts.of(path))):
                named |= self._by_stem[stem]
            self._named[path] = named
        return self._named[path]
