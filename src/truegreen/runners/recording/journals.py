"""Reads the journals of one run while they grow. A journal holds what one process or thread used, in order."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from truegreen.model.usage import BY_RUNNER
from truegreen.runners.recording.facts import DAMAGED, Fact, Facts
from truegreen.runners.recording.seen import EVERY, Seen

# The journals of the runner's main process, before and after the last test.
MAIN, CLOSING = "main", "closing"


@dataclass
class Extract:
    """What a journal says up to some point."""

    seen: Seen = field(default_factory=Seen)
    children: list[str] = field(default_factory=list)


@dataclass
class _Progress(Extract):
    size: int = 0
    unsettled: set[str] = field(default_factory=set)
    # Until the journal names its loader, it has one that no other journal has.
    loader: str = field(default_factory=lambda: os.urandom(6).hex())

    def take(self, fact: Fact) -> None:
        self.seen.add(fact.seen)
        if fact.opens:
            self.unsettled.add(fact.opens)
        if fact.settles:
            self.unsettled.discard(fact.settles)
        if fact.child:
            self.children.append(fact.child)
        if fact.loader:
            self.loader = fact.loader
        if fact.starts:
            prefix = BY_RUNNER if fact.by_runner else ""
            self.seen.started.add((fact.starts, prefix + self.loader))


class Journals:
    def __init__(self, folder: Path, facts: Facts) -> None:
        self._folder, self._facts = folder, facts
        self._progress: dict[str, _Progress] = {}
        # What these write, as a global set-up does, is there for every test file, and ties none to another.
        self._of_whole_run = {MAIN, CLOSING}

    def exists(self, name: str) -> bool:
        return (self._folder / name).exists()

    def read(self, name: str, size: int | None, into: Extract, *, in_runner: bool) -> None:
        """Add what the first `size` bytes say, or all of them. A line is not worked through twice."""
        progress = self._progress.get(name)
        if progress is None or (size is not None and size < progress.size):
            progress = self._progress[name] = _Progress()
        if not self._advance(name, progress, size, in_runner):
            into.seen.doubts.add(DAMAGED)
        if name in self._of_whole_run:
            self._of_whole_run.update(progress.children)
            progress.seen.written.clear()
        into.seen.add(progress.seen)
        into.seen.modules.update(dict.fromkeys(progress.unsettled, EVERY))
        into.children += progress.children

    def forget(self, name: str) -> None:
        self._progress.pop(name, None)

    def _advance(self, name: str, progress: _Progress, size: int | None, in_runner: bool) -> bool:
        try:
            with (self._folder / name).open("rb") as journal:
                journal.seek(progress.size)
                *lines, rest = journal.read(-1 if size is None else size - progress.size).split(
                    b"\n"
                )
        except (OSError, ValueError):
            return False
        for line in lines:
            progress.size += len(line) + 1
            progress.take(self._facts.of(line, in_runner=in_runner))
        return not rest and size in (None, progress.size)
