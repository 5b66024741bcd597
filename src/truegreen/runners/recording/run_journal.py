"""Reads a journal that is about a whole run, and not about what one process used."""

from pathlib import Path
from typing import Any

from truegreen.state.codec import parsed


class RunJournal:
    """Follows one such journal while it grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_read = 0
        # A fact is lacking: a probe deletes a journal that it could not write to.
        self.is_damaged = False

    def new_facts(self) -> list[list[Any]]:
        """The whole lines that were written since the last call."""
        try:
            with self._path.open("rb") as journal:
                journal.seek(self._bytes_read)
                *lines, _unfinished = journal.read().split(b"\n")
            facts = [list(parsed(line)) for line in lines]
        except (OSError, ValueError, TypeError):
            self.is_damaged = True
            return []
        self._bytes_read += sum(len(line) + 1 for line in lines)
        return facts
