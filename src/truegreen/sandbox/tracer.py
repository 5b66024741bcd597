"""Follows which files of a slot are opened, by any process, and in which order.

An event names no process. So all that can be said of one is its position among the others.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock

from msgspec import Struct

from truegreen.model.paths import child
from truegreen.model.trace import GIT
from truegreen.sandbox import inotify
from truegreen.state.parallel import Task

# The positions after which some events came, and up to which.
Span = tuple[int, int]

_OF_FOLDER = inotify.OPEN | inotify.CREATE | inotify.MOVE | inotify.ONLY_FOLDER | inotify.NO_FOLLOW
# The kernel's queue holds 16,384 events by default. No program opens so many files in this time.
_SECONDS_BETWEEN_READS = 0.01
_MOST_BYTES = 128 * 2**20


class Opens(Struct):
    """What happened in the tree during some span."""

    # The files that were opened, made or moved.
    files: set[str] = set()
    listed: set[str] = set()
    # A file or a folder was made or moved.
    has_new_entries: bool = False

    def add(self, other: "Opens") -> None:
        """Take in what happened during another span."""
        self.files |= other.files
        self.listed |= other.listed
        self.has_new_entries |= other.has_new_entries


class _Batch(Struct, frozen=True):
    """The events up to a position, since the batch before."""

    end: int
    opens: Opens

    def is_in(self, span: Span) -> bool:
        start, end = span
        return start < self.end <= end


class Tracer:
    """Watches these `folders` of the tree at `root`. Raises `OSError` if it cannot watch them all.

    While a probe holds the file `surveying` open, the folders that are listed are its own doing.
    """

    def __init__(self, root: Path, folders: Iterable[str], surveying: Path) -> None:
        self._inotify = inotify.Inotify()
        self._folders: dict[int, str] = {}
        try:
            for folder in (*folders, GIT):
                self._folders[self._inotify.watch(f"{root}/{folder}", _OF_FOLDER)] = folder
            self._surveying = self._inotify.watch(str(surveying), inotify.OPEN | inotify.CLOSE)
        except OSError:
            self._inotify.close()
            raise
        self._is_surveying = False
        self._lock = Lock()
        self._listeners = 0
        # A position is a count of the bytes that the kernel has sent.
        self._position = 0
        self._unparsed: list[tuple[int, bytes]] = []
        self._batches: list[_Batch] = []
        self._marks: dict[str, int] = {}
        # Some event may be missing.
        self._is_lost = False
        self._closing = Event()
        Task(self._keep_reading)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Events count only within such a block. At other times they are truegreen's own doing."""
        with self._lock:
            self._read()
            self._listeners += 1
        try:
            yield
        finally:
            with self._lock:
                self._read()
                self._listeners -= 1

    def now(self) -> int:
        """The position that parts all that has happened from all that is to come."""
        with self._lock:
            self._read()
            return self._position

    def mark(self, name: str) -> None:
        """Give the present position a name."""
        self._marks.setdefault(name, self.now())

    def take_marks_from(self, folder: Path) -> None:
        """From now on, a file that is made in this folder is a mark, under the file's name."""
        with suppress(OSError):  # Such marks are then unknown.
            self._inotify.watch(str(folder), inotify.CREATE)

    def position_of(self, mark: str) -> int:
        """Where a mark was first made. One that is not known stands at the very start."""
        self._parse_new()
        return self._marks.get(mark, 0)

    def during(self, span: Span) -> Opens | None:
        """All that happened within a span. None if that is not known."""
        self._parse_new()
        return self._sum([batch for batch in self._batches if batch.is_in(span)])

    def outside(self, spans: Sequence[Span]) -> Opens | None:
        """All that has happened so far, less what `during` gives for any of these spans."""
        self._parse_new()
        batches = self._batches
        for span in spans:
            batches = [batch for batch in batches if not batch.is_in(span)]
        return self._sum(batches)

    def close(self) -> None:
        """Stop watching. The kernel takes some milliseconds over that, for which nobody waits."""
        with self._lock:
            self._is_lost = True
            self._closing.set()

    def _sum(self, batches: Sequence[_Batch]) -> Opens | None:
        if self._is_lost:
            return None
        total = Opens()
        for batch in batches:
            total.add(batch.opens)
        return total

    def _keep_reading(self) -> None:
        """Keep the kernel's queue short. Events are parsed only when they are asked for."""
        while not self._closing.wait(_SECONDS_BETWEEN_READS):
            self.now()
        self._inotify.close()

    def _read(self) -> None:
        if self._is_lost:
            return
        events = self._inotify.read()
        if events and self._listeners:
            self._unparsed.append((self._position, events))
            self._position += len(events)
            self._is_lost = self._position > _MOST_BYTES

    def _parse_new(self) -> None:
        with self._lock:
            self._read()
            for start, events in self._unparsed:
                self._parse(start, events)
            self._unparsed.clear()

    def _parse(self, start: int, events: bytes) -> None:
        opens = Opens()
        for event in inotify.parse(events):
            if event.happened & (inotify.OVERFLOW | inotify.UNMOUNT):
                self._is_lost = True
            elif event.watch == self._surveying:
                self._is_surveying = bool(event.happened & inotify.OPEN)
            elif event.watch in self._folders:
                self._add_event(opens, self._folders[event.watch], event)
            else:
                self._marks.setdefault(event.name, start + event.end)
                self._batches.append(_Batch(start + event.end, opens))
                opens = Opens()
        self._batches.append(_Batch(start + len(events), opens))

    def _add_event(self, opens: Opens, folder: str, event: inotify.Event) -> None:
        is_folder = event.happened & inotify.IS_FOLDER
        if event.happened & (inotify.CREATE | inotify.MOVE):
            opens.has_new_entries = True
        if folder == GIT:
            if event.name and not is_folder:
                opens.files.add(GIT)
        elif not event.name:
            if event.happened & inotify.OPEN and not self._is_surveying:
                opens.listed.add(folder)
        elif not is_folder:
            opens.files.add(child(folder, event.name))
