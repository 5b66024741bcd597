"""The tests whose passes are no longer reused, because one of them proved wrong.

Each is a file of its own beside the ledger, so that neither pruning nor damage clears it.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from truegreen.model.suite import TestFile
from truegreen.state.codec import digest
from truegreen.state.files import remove, write_atomically
from truegreen.state.folders import folder_name


class Distrust:
    """The distrusted tests of one repository, and so of all its worktrees."""

    def __init__(self, state: Path, common_dir: Path) -> None:
        self._folder = state / "distrusted" / folder_name(common_dir)

    def add(self, gate: str, test: TestFile) -> None:
        """Distrust a test until `clear` is called."""
        write_atomically(self._folder / digest(gate, test), f"{gate}: {test.file}")

    def among(self, gate: str, tests: Iterable[TestFile]) -> set[TestFile]:
        """Those of these tests that are distrusted."""
        names = self._file_names()
        if not names:
            return set()
        return {test for test in tests if digest(gate, test) in names}

    def clear(self) -> list[str]:
        """Trust every test again, and return those that were distrusted, in words."""
        cleared = [os.fsdecode((self._folder / name).read_bytes()) for name in self._file_names()]
        remove(self._folder)
        return sorted(cleared)

    def _file_names(self) -> set[str]:
        try:
            names = os.listdir(self._folder)
        except (FileNotFoundError, NotADirectoryError):
            return set()
        return {name for name in names if not name.startswith(".")}
