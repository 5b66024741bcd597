"""Progress while gates run: a live display on a terminal, and plain lines elsewhere."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event as Flag
from threading import Lock
from typing import TextIO

from truegreen.model.events import Event, FileFinished, GateFinished, GateStarted, Listener, Waiting
from truegreen.model.verdict import Verdict
from truegreen.model.words import plain
from truegreen.report.text import counted, write
from truegreen.state import log
from truegreen.state.parallel import Task

# A quicker check never pays for importing rich.
_QUIET_SECONDS = 0.4
_BAR_WIDTH = 20
_MOST_FAILURES_SHOWN = 5
_WAITING = "waiting for another check of the same tree"


@contextmanager
def progress(stream: TextIO) -> Iterator[Listener]:
    """A listener that shows on this stream what the gates are doing. Threads may call it."""
    can_redraw = stream.isatty() and os.environ.get("TERM") != "dumb"
    if not can_redraw or log.is_enabled():
        yield _Lines(stream).take
        return
    board = _Board(stream)
    drawing = Task(board.draw)
    try:
        yield board.rows.take
    finally:
        board.over.set()
        drawing.wait()


class _Lines:
    """Prints a line when a gate starts or ends, and for each file that does not pass."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lock = Lock()

    def take(self, event: Event) -> None:
        if isinstance(event, Waiting):
            write(self._stream, [_WAITING])
        elif line := _line_for(event):
            with self._lock:
                write(self._stream, [f"{event.gate}: {line}"])


def _line_for(event: GateStarted | FileFinished | GateFinished) -> str | None:
    if isinstance(event, GateFinished):
        return f"{event.word} in {event.seconds:.1f} s"
    if isinstance(event, FileFinished):
        if event.status is Verdict.PASS:
            return None
        return f"{event.status}: {event.file}"
    if event.running:
        return f"running {event.running} of {counted(event.total, 'file')}"
    return "running"


class _GateRow:
    """What the board knows of one gate."""

    def __init__(self, start: GateStarted) -> None:
        self._start = start
        self._began = time.monotonic()
        # The status of each file of this round, by its path and its project.
        self.files: dict[tuple[str, str], Verdict] = {}
        self.end: GateFinished | None = None

    def lines(self) -> list[str]:
        state = "running"
        seconds = time.monotonic() - self._began
        if self.end:
            state = self.end.word
            seconds = self.end.seconds
        files = self.files.copy()
        failed = [file for (file, _), status in files.items() if status is not Verdict.PASS]
        heading = f"{state:<10} {self._start.gate}{self._bar(len(files))}  {seconds:.0f} s"
        return [heading, *(f"  x {file}" for file in failed[:_MOST_FAILURES_SHOWN])]

    def _bar(self, finished_now: int) -> str:
        running = self._start.running
        if not running:
            return ""
        finished = self._start.finished + finished_now
        filled = "#" * (_BAR_WIDTH * finished // running)
        return f"  [{filled.ljust(_BAR_WIDTH, '.')}] {finished}/{running}"


class Rows:
    """A row for each gate of one check."""

    def __init__(self) -> None:
        self._rows: dict[str, _GateRow] = {}
        self._before_gates = "planning"

    def take(self, event: Event) -> None:
        """Bring a gate's row up to date."""
        if isinstance(event, Waiting):
            self._before_gates = _WAITING
            return
        if isinstance(event, GateStarted):
            self._rows[event.gate] = _GateRow(event)
            return
        # A gate that is blocked ends without having started.
        row = self._rows.setdefault(event.gate, _GateRow(GateStarted(event.gate)))
        if isinstance(event, FileFinished):
            row.files[event.file, event.project] = event.status
        else:
            row.end = event

    def lines(self) -> list[str]:
        """The rows as they stand now."""
        lines = []
        for row in list(self._rows.values()):
            lines.extend(row.lines())
        return lines or [self._before_gates]


class _Board:
    """The rows, which are drawn again and again until the run is over."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.rows = Rows()
        self.over = Flag()

    def draw(self) -> None:
        if self.over.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        with Live(
            console=Console(file=self._stream),
            get_renderable=lambda: Text(self._picture(), no_wrap=True, overflow="ellipsis"),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ):
            self.over.wait()

    def _picture(self) -> str:
        return "\n".join(map(plain, self.rows.lines()))
