"""Tells the temporary paths that a test has to itself from those where another test may look."""

from __future__ import annotations

from truegreen_journal import system

_PYTESTS = "pytest-of-"


class Scratch:
    """`common` holds the gate's home and temporary folders."""

    def __init__(self, common: list[str]) -> None:
        self.common = [folder.rstrip("/") for folder in common]
        self.temporary = system.environ.get("TMPDIR", "/tmp").rstrip("/")
        # The folders with names of their own that this process has made, in order.
        self.made: list[str] = []
        # Those of them that outlast a test file.
        self.shared: tuple[str, ...] = ()
        self._unique: set[str] = set()

    def add_unique(self, path: str) -> None:
        """`tempfile` has chosen this name."""
        self._unique.add(path)

    @property
    def names_taken(self) -> int:
        """It grows with each temporary file or folder that is made for a test."""
        return len(self.made) + len(self._unique)

    def is_private(self, path: str) -> bool:
        """Whether a path outside the tree is a temporary one that no other test file knows of."""
        if not path.startswith(f"{self.temporary}/") or f"{path}/".startswith(self.shared):
            return False
        name = path[len(self.temporary) + 1 :].partition("/")[0]
        if name.startswith(_PYTESTS) or f"{self.temporary}/{name}" in self._unique:
            return True
        return not any(f"{path}/".startswith(f"{folder}/") for folder in self.common)

    def share_since(self, count: int) -> list[str]:
        """Take the folders made after the first `count` for ones that several files use."""
        folders = self.made[count:]
        self.shared += tuple(f"{folder}/" for folder in folders)
        return folders

    def on_new_folder(self, path: str) -> None:
        """pytest's own are `pytest-of-USER/pytest-N/NAME`."""
        is_for_a_test = (
            path.rpartition(f"/{_PYTESTS}")[2].count("/") == 2 and f"/{_PYTESTS}" in path
        )
        if is_for_a_test or path in self._unique:
            self.made.append(path)
