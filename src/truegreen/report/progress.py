"""Progress while gates run: a live display on a terminal, and plain lines elsewhere."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event as Flag
from threading import Lock, Thread
from typing import TextIO

from truegreen.model.events import Event, FileFinished, GateFinished, GateStarted, Listener
from truegreen.model.plan import Action, GateEntry
from truegreen.model.verdict import Verdict
from truegreen.report.text import counted, plain, write

# A quicker check never pays for importing rich.
_QUIET_SECONDS = 0.4


@contextmanager
def progress(stream: TextIO) -> Iterator[Listener]:
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        lock = Lock()

        def print_line(event: Event) -> None:
            with lock:
                write(stream, _lines(event))

        yield print_line
        return
    board = _Board(stream)
    drawing = Thread(target=board.draw, daemon=True)
    drawing.start()
    try:
        yield board.take
    finally:
        board.over.set()
        drawing.join()


def _lines(event: Event) -> list[str]:
    gate = event.gate
    if isinstance(event, GateStarted):
        files = sum(test.action is Action.RUN for test in gate.tests)
        return [
            f"{gate.name}: running"
            + (f" {files} of {counted(len(gate.tests), 'file')}" if files else "")
        ]
    if isinstance(event, FileFinished):
        return (
            []
            if event.test.status is Verdict.PASS
            else [f"{gate.name}: {event.test.status}: {event.test.file}"]
        )
    return (
        [f"{gate.name}: {gate.status or 'cancelled'} in {gate.seconds:.1f} s"]
        if gate.action is Action.RUN
        else []
    )


class _Board:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._gates: dict[str, tuple[GateEntry, float | None]] = {}
        self.over = Flag()

    def take(self, event: Event) -> None:
        if isinstance(event, GateStarted | GateFinished) and event.gate.action is Action.RUN:
            self._gates[event.gate.name] = (
                event.gate,
                time.monotonic() if isinstance(event, GateStarted) else None,
            )

    def draw(self) -> None:
        if self.over.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        def picture() -> Text:
            rows = [
                row for gate, started in list(self._gates.values()) for row in _rows(gate, started)
            ]
            return Text(
                "\n".join(map(plain, rows or ["planning"])), no_wrap=True, overflow="ellipsis"
            )

        console = Console(file=self._stream)
        with Live(
            console=console,
            get_renderable=picture,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ):
            self.over.wait()


def _rows(gate: GateEntry, started: float | None) -> list[str]:
    chosen = [test for test in gate.tests if test.action is Action.RUN]
    done = sum(test.status is not None for test in chosen)
    bar = f"  [{'#' * (20 * done // len(chosen)):.<20}] {done}/{len(chosen)}" if chosen else ""
    state, seconds = (
        ("running", time.monotonic() - started)
        if started
        else (gate.status or "cancelled", gate.seconds)
    )
    failed = [f"  x {test.file}" for test in chosen if test.status not in (None, Verdict.PASS)]
    return [f"{state:<10} {gate.name}{bar}  {seconds:.0f} s", *failed[:5]]
