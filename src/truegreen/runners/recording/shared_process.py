"""Which of the other test files of pytest's process belong in one file's record."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from truegreen.model.paths import basename
from truegreen.model.usage import Leaves, as_met
from truegreen.runners.recording.facts import DAMAGED
from truegreen.runners.recording.notes import Notes
from truegreen.runners.recording.seen import EVERY, Seen

_WORD = re.compile(r"\w+")
_IMPORTS_BY_NAME = frozenset(
    {"import_module", "__import__", "runpy", "pkgutil", "spec_from_file_location"}
)


class OtherTests:
    """pytest imports every test file. A record keeps those that left state where its file could come upon it,
    and those that its code names.

    Its reads of the others, and its questions about them, are its own doing and stay.
    """

    def __init__(self, folder: Path, root: Path) -> None:
        self._notes, self._root = Notes(folder / "files"), f"{root}/"
        # Each file's place in the order of collection.
        self._positions: dict[str, int] = {}
        # The files that are nothing but tests, by their modules' last names.
        self._by_stem: dict[str, set[str]] = {}
        self._leaves: dict[str, Leaves] = {}
        self._named: dict[str, set[str]] = {}

    def __call__(self, seen: Seen, test: str, text: Callable[[str], str]) -> None:
        self._catch_up()
        if self._notes.is_damaged:
            seen.doubts.add(DAMAGED)
            return
        seen.follows = dict(self._met_by(test))
        for path in seen.follows:
            seen.modules.setdefault(path, EVERY)
        if _IMPORTS_BY_NAME.isdisjoint(_WORD.findall(text(test))):
            others = self._unrelated(seen, test, text)
            for path in others:
                del seen.modules[path]
            seen.sought -= others

    def _catch_up(self) -> None:
        for fact in self._notes.new_facts():
            match fact:
                case ["collected", str(file), bool(is_plain)]:
                    path = file.removeprefix(self._root)
                    self._positions.setdefault(path, len(self._positions))
                    if is_plain:
                        self._by_stem.setdefault(basename(path).removesuffix(".py"), set()).add(
                            path
                        )
                case ["left", str(file), "later" | "import" | "both" | "all" as leaves]:
                    path = file.removeprefix(self._root)
                    # Another worker of xdist may tell of its import after this one has told of its cases.
                    if self._leaves.get(path) != "all":
                        self._leaves[path] = leaves

    def _met_by(self, test: str) -> Iterator[tuple[str, Leaves]]:
        position = self._positions.get(test, len(self._positions))
        for path, leaves in self._leaves.items():
            how = as_met(leaves, by_later_file=self._positions.get(path, -1) < position)
            if how and path != test:
                yield path, how

    def _unrelated(self, seen: Seen, test: str, text: Callable[[str], str]) -> set[str]:
        plain = {path for paths in self._by_stem.values() for path in paths}
        others = (plain & seen.modules.keys()) - {test, *seen.follows}
        kept = [path for path in seen.modules if path not in others]
        for path in kept:  # It grows as they are named.
            if path not in self._named:
                stems = self._by_stem.keys() & _WORD.findall(text(path))
                self._named[path] = {named for stem in stems for named in self._by_stem[stem]}
            kept += others & self._named[path]
            others -= self._named[path]
        return others
