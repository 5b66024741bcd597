"""The tests whose passes are no longer reused, because one of them proved wrong.

Each is a file of its own beside the ledger, so that neither pruning nor damage clears it.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from truegreen.model.suite import TestFile
from truegreen.state.codec import digest
from truegreen.state.files import remove, write_atomically
from truegreen.state.folders import folder_name


class Distrust:
    """For one repository, and so for all of its worktrees."""

    def __init__(self, state: Path, common_dir: Path) -> None:
        self._folder = state / "distrusted" / folder_name(common_dir)

    def add(self, gate: str, test: TestFile) -> None:
        write_atomically(self._folder / digest(gate, test), f"{gate}: {test.file}")

    def among(self, gate: str, tests: Iterable[TestFile]) -> set[TestFile]:
        names = self._names()
        return {test for test in tests if digest(gate, test) in names} if names else set()

    def clear(self) -> list[str]:
        """Return what was cleared, in words."""
        cleared = sorted(os.fsdecode((self._folder / name).read_bytes()) for name in self._names())
        remove(self._folder)
        return cleared

    def _names(self) -> set[str]:
        with suppress(FileNotFoundError):
            return {name for name in os.listdir(self._folder) if not name.startswith(".")}
        return set()
