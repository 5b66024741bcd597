"""A run's directory of evidence."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock

from truegreen.model.outcome import Exit
from truegreen.model.plan import Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import dumps, loads
from truegreen.state.files import remove, write_atomically
from truegreen.state.folders import folder_name, state_home

RESULT = "result.json"
_TIMINGS = "timings.jsonl"
_ENTRIES = (RESULT, _TIMINGS, "selection.json", "logs", "tree", "tmp", "artifacts", "captures")
_KEPT_RUNS = 20
_ABANDONED_SECONDS = 7 * 24 * 3600


def runs_folder(worktree: Path) -> Path:
    return state_home() / "runs" / folder_name(worktree)


class RunDirectory:
    def __init__(self, worktree: Path, chosen: Path | None = None) -> None:
        self._runs = runs_folder(worktree)
        self._lock = Lock()
        self.path = (
            chosen.resolve() if chosen else self._runs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        )
        if self.path.exists():
            self._clear()
        (self.path / "logs").mkdir(parents=True)
        (self.path / _TIMINGS).touch()

    def log(self, gate: str) -> Path:
        return self.path / "logs" / f"{gate}.log"

    def captures(self, gate: str) -> Path:
        return self.path / "captures" / gate

    def note_time(self, step: str, seconds: float, gate: str | None = None, **more: str | list[str] | Exit) -> None:
        line = dumps({"step": step, "gate": gate, "seconds": round(seconds, 4), **more})
        with self._lock, (self.path / _TIMINGS).open("a") as file:
            file.write(f"{line}\n")

    def keep(self, folder: Path, kind: str, gate: str) -> None:
        """Move a gate's temp or artifacts folder in here. A socket in it may stay behind."""
        (self.path / kind).mkdir(exist_ok=True)
        with suppress(OSError):
            shutil.move(folder, self.path / kind / gate)

    def finish(self, plan: Plan, record: RunRecord) -> None:
        write_atomically(self.path / "selection.json", dumps(plan, indent=1))
        write_atomically(self.path / RESULT, dumps(record, indent=1))
        write_atomically(self._runs / "last", str(self.path))
        prune_runs(self._runs)

    def _clear(self) -> None:
        """Only an earlier run's files are ever removed from a folder that the user chose."""
        names = set(os.listdir(self.path)) if self.path.is_dir() else {""}
        if names and not (_TIMINGS in names and names.issubset(_ENTRIES)):
            message = f"{self.path} holds something other than an earlier run"
            raise Refusal(Diagnostic("run-dir-in-use", message, "Give --run-dir a new or an empty folder."))
        for name in names:
            remove(self.path / name)


def prune_runs(folder: Path) -> None:
    """Keep the newest finished runs, and any that may still be going."""
    finished = []
    for run in folder.glob("*/"):
        with suppress(OSError):  # Another check may be pruning too.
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
        last = runs / "last"
        folder = runs / name if name else Path(os.fsdecode(last.read_bytes())) if last.exists() else runs
    try:
        record = loads((folder / RESULT).read_bytes(), RunRecord)
    except OSError as error:
        message = f"there is no finished run {name!r}" if name else "no run of this worktree is on record"
        raise Refusal(Diagnostic("run-unknown", message, "Run `truegreen check`, or name a run directory.")) from error
    except ValueError as error:
        raise Refusal(Diagnostic("run-damaged", f"{folder / RESULT} cannot be read: {error}")) from error
    record.run_dir = str(folder.resolve())  # It may have been moved, or downloaded from CI.
    return record
