"""Reads the journals of one run while they grow.

A journal holds what one process or thread used, in order, with one fact on each line.
"""

import os
from pathlib import Path

from msgspec import Struct, field

from truegreen.model.usage import BY_RUNNER
from truegreen.runners.journal_settings import MAIN
from truegreen.runners.recording.facts import Fact, FactReader
from truegreen.runners.recording.usage_builder import DAMAGED, EVERY, WHOLE_RUN, UsageBuilder

# The journal of the runner's main process once the last test has ended.
CLOSING = "closing"


class Extract(Struct):
    """What some journals say, each up to some point."""

    usage: UsageBuilder = field(default_factory=UsageBuilder)
    # The journals of the processes and threads that were started.
    children: list[str] = []


class _Progress:
    """What one journal has said so far."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self.usage = UsageBuilder()
        self.children: list[str] = []
        self.bytes_read = 0
        # The modules of which it has not yet told which functions ran.
        self.unsettled: set[str] = set()
        # Until the journal names its loader, it has one that no other journal has.
        self._loader = os.urandom(6).hex()

    def take(self, fact: Fact) -> None:
        self.usage.add(fact.usage)
        for doubt in fact.usage.doubts:
            self.usage.origins.add((doubt, fact.origin or self._origin))
        if fact.opens:
            self.unsettled.add(fact.opens)
        if fact.settles:
            self.unsettled.discard(fact.settles)
        if fact.child:
            self.children.append(fact.child)
        if fact.loader:
            self._loader = fact.loader
        if fact.starts:
            self._start(fact.starts, by_runner=fact.by_runner)

    def _start(self, module: str, *, by_runner: bool) -> None:
        loader = self._loader
        if by_runner:
            loader = BY_RUNNER + loader
        self.usage.started.add((module, loader))


class Journals:
    """The journals in one folder. Reading one further does not work through a line again."""

    def __init__(self, folder: Path, facts: FactReader) -> None:
        self._folder = folder
        self._facts = facts
        self._progress: dict[str, _Progress] = {}
        # What these write, as a global set-up does, is there for every test file, and so ties
        # none to another.
        self._of_whole_run = {MAIN, CLOSING}
        # These were begun only when their process had ended.
        self.written_afterwards: set[str] = set()

    def exists(self, name: str) -> bool:
        """Whether some process has begun this journal."""
        return (self._folder / name).exists()

    def read(self, name: str, size: int | None, into: Extract, *, in_runner: bool) -> None:
        """Add what the first `size` bytes say, or all of them.

        `in_runner` says that the runner compiles code in the journal's process.
        """
        progress = self._progress_before(name, size)
        if not self._advance(name, progress, size, in_runner=in_runner):
            into.usage.doubts.add(DAMAGED)
        if name in self._of_whole_run:
            self._of_whole_run.update(progress.children)
            progress.usage.written.clear()
        into.usage.add(progress.usage)
        for module in progress.unsettled:
            into.usage.modules[module] = EVERY
        into.children.extend(progress.children)

    def forget(self, name: str) -> None:
        """Free what is kept of a journal that will not be read again."""
        self._progress.pop(name, None)

    def _progress_before(self, name: str, size: int | None) -> _Progress:
        """Starts over if the journal has been read beyond `size`."""
        progress = self._progress.get(name)
        if progress is None or (size is not None and size < progress.bytes_read):
            progress = _Progress(self._origin_of_doubts(name))
            self._progress[name] = progress
        return progress

    def _origin_of_doubts(self, name: str) -> str:
        if name in self._of_whole_run or name in self.written_afterwards:
            return WHOLE_RUN
        return name

    def _advance(
        self, name: str, progress: _Progress, size: int | None, *, in_runner: bool
    ) -> bool:
        """Returns whether all that was asked for is there, in whole lines."""
        try:
            content = self._content(name, progress.bytes_read, size)
        except (OSError, ValueError):
            return False
        *lines, unfinished = content.split(b"\n")
        for line in lines:
            progress.bytes_read += len(line) + 1
            progress.take(self._facts.of(line, in_runner=in_runner))
        return not unfinished and size in (None, progress.bytes_read)

    def _content(self, name: str, start: int, end: int | None) -> bytes:
        with (self._folder / name).open("rb") as journal:
            journal.seek(start)
            if end is None:
                return journal.read()
            return journal.read(end - start)
