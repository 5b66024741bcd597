"""A run's directory of evidence: its logs, its timings, and its plan and record as JSON."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from msgspec import Struct, structs

from truegreen.execute.on_demand import hide_secrets_in
from truegreen.model.outcome import Exit
from truegreen.model.plan import Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state import log
from truegreen.state.codec import dumps
from truegreen.state.files import draft_of, make_folder, remove, write_atomically
from truegreen.state.folders import folder_name, state_home
from truegreen.state.secrets import SECRETS

RESULT = "result.json"
TIMINGS = "timings.jsonl"
CAPTURES = "captures"
REPORT = "coverage"
PAGE = "index.html"
# What a shard has proved, for `merge --publish`.
PROOF = "proof"
# What a shard of a coverage run gives `merge` beside its captures.
HANDOVER = "handover"
_SELECTION = "selection.json"
# All that a run directory may hold.
_ENTRIES = frozenset(
    {RESULT, TIMINGS, CAPTURES, REPORT, PAGE, PROOF, HANDOVER, _SELECTION}
    | {"logs", "engine", "tree", "tmp", "artifacts"}
)
# Beside a worktree's runs, these name its last run, and its last with a whole coverage report.
LAST = "last"
LAST_COVERED = "last-covered"
_KEPT_RUNS = 20
_ABANDONED_SECONDS = 7 * 24 * 3600


class RunDirectory(Struct, frozen=True, kw_only=True):
    """Where one run leaves its evidence. Threads may share it."""

    path: Path
    # The folder of the gates' logs.
    logs: Path
    # The folder of the worktree's runs, which need not hold this one.
    runs: Path
    # When it was made, by the monotonic clock.
    opened: float
    timings_lock: Lock

    def log(self, gate: str) -> Path:
        """The file for a gate's output."""
        self.logs.mkdir(parents=True, exist_ok=True)
        return self.logs / f"{gate}.log"

    def within(self, folder: str) -> "RunDirectory":
        """The same run, with its logs in a folder of their own."""
        return structs.replace(self, logs=self.logs / folder)

    def captures(self, gate: str) -> Path:
        """The folder for a gate's coverage captures."""
        return self.path / CAPTURES / gate

    def note_time(
        self,
        step: str,
        seconds: float,
        gate: str | None = None,
        **more: int | str | Sequence[str] | Exit,
    ) -> None:
        """Add a step that has just ended to the timings, and to the verbose log."""
        if gate is None:
            log.note(f"{step} took {seconds:.3f} s")
        else:
            log.note(f"{gate}: {step} took {seconds:.3f} s")
        end = round(time.monotonic() - self.opened, 4)
        line = dumps({"step": step, "gate": gate, "seconds": round(seconds, 4), "end": end, **more})
        with self.timings_lock, (self.path / TIMINGS).open("a") as file:
            file.write(f"{line}\n")

    def keep(self, folder: Path, kind: str, gate: str) -> None:
        """Move a gate's temporary or artifacts folder in here. A socket in it may stay behind."""
        (self.path / kind).mkdir(exist_ok=True)
        with suppress(OSError):
            if folder.is_symlink():
                return
            if SECRETS:
                hide_secrets_in(folder)
            shutil.move(folder, self.path / kind / gate)

    def finish(self, plan: Plan, record: RunRecord) -> None:
        """Write the plan and the record, which makes this the worktree's last run."""
        write_atomically(self.path / _SELECTION, dumps(SECRETS.hidden_in(plan)))
        write_atomically(self.path / RESULT, dumps(SECRETS.hidden_in(record)))
        write_atomically(self.runs / LAST, str(self.path))
        if record.is_covered and record.verdict is not Verdict.INCOMPLETE and not record.partial:
            write_atomically(self.runs / LAST_COVERED, str(self.path))
        prune_runs(self.runs)


def new_run_directory(worktree: Path, chosen: Path | None = None) -> RunDirectory:
    """An empty run directory: the one that the user chose, or a new one among the worktree's."""
    runs = runs_folder(worktree)
    if chosen:
        path = chosen.resolve()
        if path.exists():
            _clear(path)
        path.mkdir(parents=True, exist_ok=True)
    else:
        path = runs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        make_folder(path)
    (path / TIMINGS).write_bytes(b"")
    (path / "logs").mkdir()
    return RunDirectory(
        path=path, logs=path / "logs", runs=runs, opened=time.monotonic(), timings_lock=Lock()
    )


def runs_folder(worktree: Path) -> Path:
    """The folder that holds a worktree's runs."""
    return state_home() / "runs" / folder_name(worktree)


def pointed_at(pointer: Path) -> Path | None:
    """The run that `LAST` or `LAST_COVERED` names."""
    if not pointer.is_file():
        return None
    return Path(os.fsdecode(pointer.read_bytes()))


def prune_runs(folder: Path) -> None:
    """Keep the newest runs, that of the last coverage report, and any that may be going on."""
    covered = pointed_at(folder / LAST_COVERED)
    finished = []
    for run in folder.glob("*/"):
        if run == covered:
            continue
        with suppress(OSError):  # Another check may be pruning too.
            if (run / RESULT).exists():
                finished.append(((run / RESULT).stat().st_mtime_ns, run))
            elif run.is_dir() and time.time() - run.stat().st_mtime > _ABANDONED_SECONDS:
                remove(run)
    newest_first = sorted(finished, reverse=True)
    for _, run in newest_first[_KEPT_RUNS:]:
        with suppress(OSError):
            remove(run)


def _clear(path: Path) -> None:
    """Only an earlier run's files are ever removed from a folder that the user chose."""
    if not _holds_only_a_run(path):
        message = f"{path} holds something other than an earlier run"
        hint = "Give --run-dir a new or an empty folder."
        raise Refusal(Diagnostic("run-dir-in-use", message, hint))
    # The verdict goes first. The timings stay: after a kill, they still mark the folder as a run's.
    for name in sorted(os.listdir(path), key=lambda name: name != RESULT):
        if name != TIMINGS:
            remove(path / name)


def _holds_only_a_run(path: Path) -> bool:
    if not path.is_dir():
        return False
    names = os.listdir(path)
    if not names:
        return True
    return TIMINGS in names and all(draft_of(name) in _ENTRIES for name in names)


def file_in_run(run_dir: Path | str, *parts: str) -> Path | None:
    """The file at these parts of a path. A record or a symlink cannot lead out of its run."""
    file = Path(run_dir, *parts)
    if os.path.isfile(file) and file.resolve().is_relative_to(Path(run_dir).resolve()):
        return file
    return None
