"""Finds the test files whose imports or cases leave state behind in unittest's process."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from itertools import groupby

from truegreen_journal import Journal
from truegreen_sharing import Sharing
from truegreen_watch import OWN_AFFAIRS, Watcher

# They hold the results and the progress of the run.
_UNWATCHED = ("unittest.signals", "unittest.main", "unittest.runner", "unittest.result")


class Leaving:
    """The files take turns, and what changes during a turn is that file's doing.

    The journal `files` gets each file as it is `collected`, and again when it has `left` something.
    """

    def __init__(self, watcher: Watcher, answers: str) -> None:
        self._watcher = watcher
        self._answers = answers
        self._files = Journal(watcher.settings["folder"], "files")
        # Each test file, and whether it is nothing else.
        self._collected: dict[str, bool] = {}
        self._sharing: Sharing | None = None
        # The folder of the last import. None if anything else may have happened since a turn ended.
        self._folder: str | None = None
        self._submodules: dict[str, list[str]] = {}
        self._left_by_import: set[str] = set()
        self._left_by_cases: set[str] = set()
        self._is_in_order = True
        # Nothing is compared, and every file counts as leaving state for all others.
        self._is_tangled = False
        self._own_journals: dict[str, Journal] = {}
        self._scratch_made = 0

    def marks(self, file: str) -> list[dict[str, object]]:
        """What the `used` events of this file say."""
        mark = {**self._watcher.journal.mark(), "leaves": self._leaves(file)}
        marks = [mark]
        if journal := self._own_journals.get(file):
            marks.append({"journal": journal.name})
        if self._watcher.settings["role"] != "main":
            marks.append({"journal": "main"})  # That of the program which started this one.
        return marks

    def add_file(self, file: str) -> None:
        """A module that has run already did so outside its turn, so it stays in every record."""
        is_plain = file not in self._watcher.modules and not file.endswith("/__init__.py")
        self._collected[file] = is_plain
        self._files.note("collected", file, is_plain)

    def begin_package(self) -> None:
        """A package's import is in the record of every file."""
        self._folder = None

    def begin_import(self, file: str) -> None:
        """What the runner did between imports, as on entering a folder, is no file's doing."""
        if _is_django():
            self._is_tangled = True
            return
        if self._sharing is None:
            self._sharing = Sharing(self._watcher, _UNWATCHED)
            self._sharing.disk.leave_out(os.path.dirname(self._answers))
        elif self._folder != os.path.dirname(file):
            self._sharing.change()
        self._share_scratch(self._sharing)
        if self._collected[file]:
            self._sharing.test_files.add(file)
        self._folder = os.path.dirname(file)

    def end_import(self, file: str) -> None:
        """Look for what the import has changed."""
        if self._sharing is None or self._is_tangled:
            return
        self._submodules[file] = self._sharing.submodules()
        if self._sharing.has_loaded_more(file):
            self._watcher.journal.note("probed", file)  # Without it, another may fail to import.
        if self._sharing.change():
            self._leave(file, self._left_by_import)
        self._share_scratch(self._sharing)

    def take_order(self, order: Sequence[str | None], has_turns: bool) -> None:
        """Learn from the whole suite, before any case is left out."""
        self._is_tangled |= not has_turns or _is_django()
        if self._sharing is None or self._is_tangled:
            self._tangle()
            return
        for file, names in self._submodules.items():
            if any(map(self._sharing.is_leaned_on, names)):
                self._leave(file, self._left_by_import)
        turns = [file for file, _ in groupby(order)]
        with_cases = set(turns)
        self._is_in_order = turns == [file for file in self._collected if file in with_cases]

    def begin_cases(self, file: str) -> None:
        """What it writes, and the programs that it runs, go to a journal of its own."""
        if self._sharing is None:
            return
        if not self._own_journals:
            self._sharing.change()  # What the runner did since the imports is no file's doing.
            self._share_scratch(self._sharing)
        if file not in self._own_journals:
            name = f"{self._watcher.journal.name}-{len(self._own_journals)}"
            self._own_journals[file] = Journal(self._watcher.settings["folder"], name)
        self._watcher.own_journal = self._own_journals[file]

    def end_cases(self, file: str) -> None:
        """Look for what the cases have changed."""
        if self._sharing is None:
            return
        is_leaned_on = any(map(self._sharing.is_leaned_on, self._sharing.submodules()))
        if self._sharing.change() or is_leaned_on or self._sharing.state.doubt():
            self._leave(file, self._left_by_cases)
        if file in self._left_by_cases:
            # What a program or a database said may now be held where later files find it.
            for fact in list(self._own_journals[file].written):
                if fact[0] in OWN_AFFAIRS:
                    self._watcher.journal.note(*fact)
        self._watcher.own_journal = None

    def close(self) -> None:
        """Stop watching."""
        if self._sharing:
            self._sharing.close()
        self._sharing = None

    def _tangle(self) -> None:
        self._is_tangled = True
        self.close()
        for file in self._collected:
            self._files.note("left", file, "all")

    def _share_scratch(self, sharing: Sharing) -> None:
        """A temporary folder that is made before the cases run is there for all files."""
        sharing.disk.add(self._watcher.scratch.share_since(self._scratch_made))
        self._scratch_made = len(self._watcher.scratch.made)

    def _leave(self, file: str, leavers: set[str]) -> None:
        leavers.add(file)
        self._files.note("left", file, self._leaves(file))

    def _leaves(self, file: str) -> str | None:
        by_cases = file in self._left_by_cases
        if self._is_tangled or (by_cases and not self._is_in_order):
            return "all"
        if file not in self._left_by_import:
            return "later" if by_cases else None
        return "both" if by_cases else "import"


def _is_django() -> bool:
    """Its files share databases, whose state no probe can read, and its classes are reordered."""
    return "django.test.runner" in sys.modules
