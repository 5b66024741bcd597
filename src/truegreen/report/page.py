"""A run as one page, which needs no other file and no network."""

from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from truegreen.execute.endings import tail
from truegreen.execute.rundir import PAGE, load_steps
from truegreen.ledger.passes import Ledger
from truegreen.model.plan import Action, RunRecord, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.report.html import PAGES, Templates
from truegreen.report.problems import judged
from truegreen.report.reasons import in_words
from truegreen.report.run import tallies
from truegreen.report.text import uncoloured
from truegreen.state.cache import Cache
from truegreen.state.folders import state_home

_LOG_LINES = 300
_OTHER_STEPS = ("rules", "controls", "guards")


class Bar(NamedTuple):
    """`left` and `width` are percentages of the whole run."""

    name: str
    status: str
    state: str
    seconds: float
    left: float
    width: float


def write_page(record: RunRecord, worktree: Path | None) -> Path:
    parts = judged(record)
    page = Templates(Cache.shared()).render(
        "run.html",
        record=record,
        summary=tallies(record),
        parts=parts,
        bars=_timeline(record, {part.name: part.state for part in parts if part.kind == "gate"}),
        saved=_times_saved(record, worktree),
        log_of=lambda part: uncoloured(tail(part.log, _LOG_LINES)) if part.log else "",
        uncoloured=uncoloured,
        in_words=in_words,
        style=Markup((PAGES / "page.css").read_text()),
        script=Markup((PAGES / "table.js").read_text()),
    )
    path = Path(record.run_dir, PAGE)
    path.unlink(missing_ok=True)
    path.write_bytes(page)
    return path


def _times_saved(record: RunRecord, worktree: Path | None) -> list[float | None]:
    """For each test file or command that did not have to run, how long it took when it last did, if that is known."""
    times = []
    for gate in record.gates:
        known = Ledger(state_home(), worktree).times(gate.name) if worktree else []
        seconds = {timing.test: timing.seconds for timing in known}
        for entry in gate.tests or (gate,):
            name = entry.test if isinstance(entry, TestEntry) else TestFile("")
            if entry.action is Action.REUSE or any(
                reason.kind is Why.UNREACHED for reason in entry.reasons
            ):
                times.append(seconds.get(name))
    return times


def _timeline(record: RunRecord, states: dict[str, str]) -> list[Bar]:
    """A merged run has no common clock, so its gates all start at the left."""
    steps = load_steps(Path(record.run_dir))
    starts = {step.gate: max(0.0, step.end - step.seconds) for step in steps if step.step == "gate"}
    rows = [
        (s.step, "dim", "", max(0.0, s.end - s.seconds), s.seconds)
        for s in steps
        if s.step in _OTHER_STEPS
    ]
    for gate in record.gates:
        colour = str(gate.status) if gate.status and gate.action is Action.RUN else "dim"
        rows.append(
            (gate.name, colour, states[gate.name], starts.get(gate.name, 0.0), gate.seconds)
        )
    whole = max((start + seconds for *_, start, seconds in rows), default=0) or 1
    return [
        Bar(
            name,
            colour,
            state,
            seconds,
            round(100 * start / whole, 2),
            round(100 * seconds / whole, 2),
        )
        for name, colour, state, start, seconds in sorted(rows, key=lambda row: row[3])
    ]
