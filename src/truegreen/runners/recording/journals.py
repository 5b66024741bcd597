"""Reads the journals of one run while they grow. A journal holds what one process or thread used, in order."""

from dataclasses import dataclass, field
from pathlib import Path

from truegreen.runners.recording.facts import DAMAGED, Facts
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


class Journals:
    def __init__(self, folder: Path, facts: Facts) -> None:
        self._folder, self._facts = folder, facts
        self._progress: dict[str, _Progress] = {}

    def exists(self, name: str) -> bool:
        return (self._folder / name).exists()

    def read(self, name: str, size: int | None, into: Extract, *, in_runner: bool) -> None:
        """Add what the first `size` bytes say, or all of them. A line is not worked through twice."""
        progress = self._progress.get(name)
        if progress is None or (size is not None and size < progress.size):
            progress = self._progress[name] = _Progress()
        if not self._advance(name, progress, size, in_runner):
            into.seen.doubts.add(DAMAGED)
        into.seen.add(progress.seen)
        into.seen.modules.update(dict.fromkeys(progress.unsettled, EVERY))
        into.children += progress.children

    def forget(self, name: str) -> None:
        self._progress.pop(name, None)

    def _advance(self, name: str, progress: _Progress, size: int | None, in_runner: bool) -> bool:
        try:
            with (self._folder / name).open("rb") as journal:
                journal.seek(progress.size)
                *lines, rest = journal.read(-1 if size is None else size - progress.size).split(b"\n")
        except (OSError, ValueError):
            return False
        for line in lines:
            progress.size += len(line) + 1
            seen, opens, settles, child = self._facts.of(line, in_runner=in_runner)
            progress.seen.add(seen)
            if opens:
                progress.unsettled.add(opens)
            elif settles:
                progress.unsettled.discard(settles)
            elif child:
                progress.children.append(child)
        return not rest and size in (None, progress.size)
