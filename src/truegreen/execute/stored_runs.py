"""Reads a run directory back. It may have been moved, downloaded from CI, or damaged."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from truegreen.execute.rundir import (
    LAST,
    LAST_COVERED,
    REPORT,
    RESULT,
    TIMINGS,
    file_in_run,
    pointed_at,
    runs_folder,
)
from truegreen.model.covered import CoverageRecord
from truegreen.model.plan import ControlEntry, GateEntry, GuardEntry, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import loads

Entry = TypeVar("Entry", GateEntry, GuardEntry, ControlEntry)

_LONGEST_NAME = 250


class Step(Struct, frozen=True):
    """A line of the timings."""

    step: str
    gate: str | None
    seconds: float
    # In seconds since the run directory was made.
    end: float


def load_run(worktree: Path | None, name: str | None) -> RunRecord:
    """The run in a folder, the worktree's run of that name, or else its last. Raises `Refusal`."""
    folder = _folder_of(worktree, name)
    try:
        return _decoded((folder / RESULT).read_bytes(), folder.resolve())
    except OSError as error:
        message = "no run of this worktree is on record"
        if name:
            message = f"there is no finished run {name!r}"
        hint = "Run `truegreen check`, or name a run directory."
        raise Refusal(Diagnostic("run-unknown", message, hint)) from error
    except ValueError as error:
        message = f"{folder / RESULT} cannot be read: {error}"
        raise Refusal(Diagnostic("run-damaged", message)) from error


def load_steps(run_dir: Path) -> list[Step]:
    """A run's timings. There are none if they cannot be read."""
    try:
        return [loads(line, Step) for line in (run_dir / TIMINGS).read_bytes().splitlines()]
    except (OSError, ValueError):
        return []


def last_covered(worktree: Path) -> Path | None:
    """The last run whose coverage report rests on all layers and all their captures."""
    return pointed_at(runs_folder(worktree) / LAST_COVERED)


def _folder_of(worktree: Path | None, name: str | None) -> Path:
    if worktree is None:
        return Path(name or "")
    runs = runs_folder(worktree)
    if not name:
        return pointed_at(runs / LAST) or runs
    if Path(name, RESULT).exists():
        return Path(name)
    return runs / name


def _decoded(content: bytes, folder: Path) -> RunRecord:
    fields = loads(content, dict[str, object])
    fields["run_dir"] = str(folder)
    if fields.get("report_dir"):
        fields["report_dir"] = str(folder / REPORT)
    kind: type[RunRecord] = RunRecord
    if "report_dir" in fields:
        kind = CoverageRecord
    record = msgspec.convert(fields, kind)
    if not all(map(_is_plausible, record.gates)):
        raise ValueError("it has a gate that no check would record")
    return structs.replace(
        record,
        gates=[_with_own_log(entry, folder) for entry in record.gates],
        guards=[_with_own_log(entry, folder) for entry in record.guards],
        controls=[_with_own_log(entry, folder) for entry in record.controls],
    )


def _is_plausible(gate: GateEntry) -> bool:
    if not gate.name.isprintable() or len(gate.name) > _LONGEST_NAME:
        return False
    return all(test.reasons for test in gate.tests)


def _with_own_log(entry: Entry, folder: Path) -> Entry:
    """A run that was downloaded must not show any other file of this machine as its log."""
    if entry.log and file_in_run(folder, entry.log):
        return entry
    return structs.replace(entry, log=None)
