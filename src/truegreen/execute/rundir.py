"""A run's directory of evidence."""

import copy
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock

import msgspec

from truegreen.model.outcome import Exit
from truegreen.model.plan import ControlEntry, GateEntry, GuardEntry, Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state.codec import dumps, loads
from truegreen.state.files import draft_of, make_folder, remove, write_atomically
from truegreen.state.folders import folder_name, state_home
from truegreen.state.secrets import SECRETS

RESULT = "result.json"
CAPTURES, REPORT, PAGE = "captures", "coverage", "index.html"
_LAST, _LAST_COVERED = "last", "last-covered"
# What a shard has proved, for `merge --publish`.
PROOF = "proof"
# What a shard of a coverage run gives `merge` beside its captures.
HANDOVER = "handover"
_TIMINGS = "timings.jsonl"
_ENTRIES: tuple[str, ...] = (
    RESULT,
    _TIMINGS,
    "selection.json",
    "logs",
    "engine",
    "tree",
    "tmp",
    "artifacts",
)
_ENTRIES += (CAPTURES, REPORT, PAGE, PROOF, HANDOVER)
_KEPT_RUNS = 20
_LONGEST_NAME = 250
_ABANDONED_SECONDS = 7 * 24 * 3600


class Step(msgspec.Struct, frozen=True):
    """A line of the timings. `end` is in seconds since the run directory was made."""

    step: str
    gate: str | None
    seconds: float
    end: float


def runs_folder(worktree: Path) -> Path:
    return state_home() / "runs" / folder_name(worktree)


class RunDirectory:
    def __init__(self, worktree: Path, chosen: Path | None = None) -> None:
        self._runs = runs_folder(worktree)
        self._lock, self._opened = Lock(), time.monotonic()
        self.path = (
            chosen.resolve()
            if chosen
            else self._runs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        )
        if self.path.exists():
            self._clear()
        make_folder(self.path)
        (self.path / _TIMINGS).write_bytes(b"")
        self._logs = self.path / "logs"
        self._logs.mkdir()

    def log(self, gate: str) -> Path:
        self._logs.mkdir(parents=True, exist_ok=True)
        return self._logs / f"{gate}.log"

    def within(self, folder: str) -> "RunDirectory":
        """The same run, with its logs in a folder of their own."""
        inner = copy.copy(self)
        inner._logs = self._logs / folder
        return inner

    def captures(self, gate: str) -> Path:
        return self.path / CAPTURES / gate

    def note_time(
        self,
        step: str,
        seconds: float,
        gate: str | None = None,
        **more: int | str | list[str] | Exit,
    ) -> None:
        end = round(time.monotonic() - self._opened, 4)
        line = dumps({"step": step, "gate": gate, "seconds": round(seconds, 4), "end": end, **more})
        with self._lock, (self.path / _TIMINGS).open("a") as file:
            file.write(f"{line}\n")

    def keep(self, folder: Path, kind: str, gate: str) -> None:
        """Move a gate's temp or artifacts folder in here. A socket in it may stay behind."""
        (self.path / kind).mkdir(exist_ok=True)
        with suppress(OSError):
            if folder.is_symlink():
                return
            if SECRETS:
                from truegreen.state.secret_files import hide_in_folder

                hide_in_folder(SECRETS, folder)
            shutil.move(folder, self.path / kind / gate)

    def finish(self, plan: Plan, record: RunRecord) -> None:
        write_atomically(self.path / "selection.json", dumps(SECRETS.hidden_in(plan)))
        write_atomically(self.path / RESULT, dumps(SECRETS.hidden_in(record)))
        write_atomically(self._runs / _LAST, str(self.path))
        if record.is_covered and record.verdict is not Verdict.INCOMPLETE and not record.partial:
            write_atomically(self._runs / _LAST_COVERED, str(self.path))
        prune_runs(self._runs)

    def _clear(self) -> None:
        """Only an earlier run's files are ever removed from a folder that the user chose."""
        names = set(os.listdir(self.path)) if self.path.is_dir() else {""}
        if names and not (_TIMINGS in names and set(map(draft_of, names)).issubset(_ENTRIES)):
            message = f"{self.path} holds something other than an earlier run"
            raise Refusal(
                Diagnostic("run-dir-in-use", message, "Give --run-dir a new or an empty folder.")
            )
        # The verdict goes first, and the timings stay: after a kill, they still mark the folder as a run's.
        for name in sorted(names - {_TIMINGS}, key=lambda name: name != RESULT):
            remove(self.path / name)


def prune_runs(folder: Path) -> None:
    """Keep the newest finished runs, that of the last coverage report, and any that may still be going."""
    finished, covered = [], _pointed_at(folder / _LAST_COVERED)
    for run in folder.glob("*/"):
        with suppress(OSError):  # Another check may be pruning too.
            if run == covered:
                continue
            if (run / RESULT).exists():
                finished.append(((run / RESULT).stat().st_mtime_ns, run))
            elif run.is_dir() and time.time() - run.stat().st_mtime > _ABANDONED_SECONDS:
                remove(run)
    for _, run in sorted(finished, reverse=True)[_KEPT_RUNS:]:
        with suppress(OSError):
            remove(run)


def load_run(worktree: Path | None, name: str | None) -> RunRecord:
    """The run in a folder, the worktree's run of that name, or else its last."""
    folder = Path(name or "")
    if worktree and not (name and (folder / RESULT).exists()):
        runs = runs_folder(worktree)
        folder = runs / name if name else _pointed_at(runs / _LAST) or runs
    try:
        record = _decoded((folder / RESULT).read_bytes(), folder.resolve())
    except OSError as error:
        message = (
            f"there is no finished run {name!r}" if name else "no run of this worktree is on record"
        )
        raise Refusal(
            Diagnostic("run-unknown", message, "Run `truegreen check`, or name a run directory.")
        ) from error
    except ValueError as error:
        raise Refusal(
            Diagnostic("run-damaged", f"{folder / RESULT} cannot be read: {error}")
        ) from error
    return record


def load_steps(run_dir: Path) -> list[Step]:
    with suppress(OSError, ValueError):
        return [loads(line, Step) for line in (run_dir / _TIMINGS).read_bytes().splitlines()]
    return []


def last_covered(worktree: Path) -> Path | None:
    """The last run whose coverage report rests on all layers and all their captures."""
    return _pointed_at(runs_folder(worktree) / _LAST_COVERED)


def _decoded(content: bytes, folder: Path) -> RunRecord:
    """The run may have been moved to `folder`, or downloaded from CI."""
    from truegreen.model.covered import CoverageRecord

    fields = loads(content, dict[str, object]) | {"run_dir": str(folder)}
    if fields.get("report_dir"):
        fields["report_dir"] = str(folder / REPORT)
    record = msgspec.convert(fields, CoverageRecord if "report_dir" in fields else RunRecord)
    for gate in record.gates:
        if not (
            gate.name.isprintable()
            and len(gate.name) <= _LONGEST_NAME
            and all(t.reasons for t in gate.tests)
        ):
            raise ValueError("it has a gate that no check would record")
    entries: list[GateEntry | GuardEntry | ControlEntry] = [
        *record.gates,
        *record.guards,
        *record.controls,
    ]
    for entry in entries:
        entry.log = entry.log if entry.log and _is_file_in(folder, entry.log) else None
    return record


def _is_file_in(folder: Path, name: str) -> bool:
    """A run that was downloaded must not show any other file of this machine as its log."""
    return os.path.isfile(folder / name) and (folder / name).resolve().is_relative_to(folder)


def _pointed_at(pointer: Path) -> Path | None:
    return Path(os.fsdecode(pointer.read_bytes())) if pointer.is_file() else None
