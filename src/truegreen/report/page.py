"""A run as one page, which needs no other file and no network."""

from functools import partial
from pathlib import Path

from markupsafe import Markup
from msgspec import Struct, structs

from truegreen.execute.logs import tail
from truegreen.execute.rundir import PAGE, file_in_run
from truegreen.execute.stored_runs import load_steps
from truegreen.ledger.passes import Ledger
from truegreen.model.plan import Action, GateEntry, RunRecord, TestEntry, Why
from truegreen.model.texts import shown_text
from truegreen.report.attachments import Kept, kept_attachments
from truegreen.report.diagnostics import cause_in_words
from truegreen.report.html import PAGES, Templates
from truegreen.report.items import items_of
from truegreen.report.reasons import in_words
from truegreen.report.run import tallies
from truegreen.report.sections import Item, Problem, Sections
from truegreen.report.text import uncoloured
from truegreen.state.cache import Cache
from truegreen.state.files import write_atomically
from truegreen.state.folders import state_home

_LOG_LINES = 300
_LONGEST_LINE = 400
_MOST_ATTACHMENTS = 20
_STEPS_BESIDE_GATES = ("rules", "controls", "guards")


class Bar(Struct, frozen=True, kw_only=True):
    """One row of the timeline."""

    name: str
    # The class that gives it its colour.
    status: str = "dim"
    state: str = ""
    start: float
    seconds: float
    # Percentages of the whole run.
    left: float = 0.0
    width: float = 0.0


def write_page(record: RunRecord, sections: Sections, worktree: Path | None) -> Path:
    """Write the page into the run's directory, and return its path."""
    items = items_of(record, sections)
    page = Templates(Cache.shared()).render(
        "run.html",
        record=record,
        summary=tallies(record, sections),
        parts=items,
        bars=_timeline(record, items),
        saved=_times_saved(record, worktree),
        log_of=_log_of,
        line_of=partial(_line_of, record),
        kept_of=partial(_kept_of, record),
        uncoloured=uncoloured,
        in_words=in_words,
        cause_in_words=cause_in_words,
        style=Markup((PAGES / "page.css").read_text()),
        script=Markup((PAGES / "table.js").read_text()),
    )
    path = Path(record.run_dir, PAGE)
    # It replaces any symlink that a downloaded run has there, and does not follow it.
    write_atomically(path, page)
    return path


def _log_of(item: Item) -> str:
    if not item.log:
        return ""
    return uncoloured(tail(item.log, _LOG_LINES))


def _line_of(record: RunRecord, problem: Problem) -> str:
    """The line at which a test failed, from the run's copy of the tree."""
    if problem.excerpt or not problem.path or not problem.line:
        return ""
    file = file_in_run(record.run_dir, "tree", problem.path)
    if file is None:
        return ""
    lines = shown_text(problem.path, file.read_bytes()).split("\n")
    return "".join(lines[problem.line - 1 : problem.line]).strip()[:_LONGEST_LINE]


def _kept_of(record: RunRecord, item: Item) -> list[Kept]:
    kept = []
    for gate in record.gates:
        if (item.kind, item.name) == ("gate", gate.name):
            for test in gate.tests:
                kept += kept_attachments(record.run_dir, gate.name, test)
    return kept[:_MOST_ATTACHMENTS]


def _times_saved(record: RunRecord, worktree: Path | None) -> list[float | None]:
    """How long each test file or command that did not have to run took last time, where known."""
    known = _known_times(record, worktree)
    times = []
    for gate in record.gates:
        if not gate.tests and _was_spared(gate):
            times.append(known.get((gate.name, "", "")))
        for test in filter(_was_spared, gate.tests):
            times.append(known.get((gate.name, test.file, test.project)))
    return times


def _known_times(record: RunRecord, worktree: Path | None) -> dict[tuple[str, str, str], float]:
    """Seconds by gate, file and project. As in a `Timing`, a command has no file."""
    if worktree is None:
        return {}
    ledger = Ledger(state_home(), worktree)
    known = {}
    for gate in record.gates:
        for timing in ledger.times(gate.name):
            known[timing.gate, timing.file, timing.project] = timing.seconds
    return known


def _was_spared(entry: GateEntry | TestEntry) -> bool:
    if entry.action is Action.REUSE:
        return True
    return any(reason.kind is Why.UNREACHED for reason in entry.reasons)


def _timeline(record: RunRecord, items: list[Item]) -> list[Bar]:
    bars = sorted(_bars(record, items), key=lambda bar: bar.start)
    whole = max((bar.start + bar.seconds for bar in bars), default=0) or 1
    scaled = []
    for bar in bars:
        left = round(100 * bar.start / whole, 2)
        width = round(100 * bar.seconds / whole, 2)
        scaled.append(structs.replace(bar, left=left, width=width))
    return scaled


def _bars(record: RunRecord, items: list[Item]) -> list[Bar]:
    """A merged run has no common clock, so its gates all start at the left."""
    bars = []
    gate_starts = {}
    for step in load_steps(Path(record.run_dir)):
        start = max(0.0, step.end - step.seconds)
        if step.step == "gate":
            gate_starts[step.gate] = start
        elif step.step in _STEPS_BESIDE_GATES:
            bars.append(Bar(name=step.step, start=start, seconds=step.seconds))
    for item in items:
        if item.kind == "gate":
            bars.append(_gate_bar(item, gate_starts.get(item.name, 0.0)))
    return bars


def _gate_bar(gate: Item, start: float) -> Bar:
    status = "dim"
    if gate.status and gate.action is Action.RUN:
        status = str(gate.status)
    return Bar(name=gate.name, status=status, state=gate.state, start=start, seconds=gate.seconds)
