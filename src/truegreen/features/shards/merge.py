"""Joins the run directories of shards into one run."""

import shutil
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, structs

from truegreen.check.records import all_filtered, verdict_of
from truegreen.execute.rundir import RESULT, new_run_directory
from truegreen.execute.stored_runs import load_run
from truegreen.features.shards.belonging import shard_of, shards_of_one_check
from truegreen.features.shards.joining import joined_entries, joined_gates
from truegreen.ledger.passes import Ledger
from truegreen.model.plan import GateEntry, Plan, RunRecord, no_run
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state.folders import state_home

T = TypeVar("T")


class _ShardLog(Struct, frozen=True):
    title: str
    path: Path
    did_not_pass: bool


class Merger:
    """Makes one run out of the shards' runs in `folders`, which must be of `plan` if it is given.

    It reads only the runs, so it needs no checkout. `worktree` says where the new run is filed.
    """

    def __init__(
        self, folders: Sequence[Path], worktree: Path, run_dir: Path | None, plan: Plan | None
    ) -> None:
        runs = list(chain.from_iterable(map(_runs_in, folders)))
        if run_dir:
            _refuse_overwriting(runs, run_dir)
        plan_id = None
        if plan:
            plan_id = plan.plan_id
        records, unreadable = _load(runs)
        self.shards, problems = shards_of_one_check(records, plan_id)
        self._problems = [*unreadable, *problems]
        self._worktree = worktree
        self._planned = plan or no_run([])
        self.run = new_run_directory(worktree, run_dir)

    def joined(self) -> RunRecord:
        """The record of the whole check. What only one shard has comes from the first."""
        shards = self.shards
        first = next(iter(shards), no_run([]))
        gates = [self._with_joined_log(gate) for gate in joined_gates(shards)]
        self._note_times(gates)

        problems = list(self._problems)
        if first.terms and first.terms.only:
            problems.extend(all_filtered(gates))
        partial = first.partial
        if first.shard and first.terms:
            partial = first.terms.partial  # Every shard is partial in itself.
        names = {gate.name for gate in gates}
        record = structs.replace(
            first,
            diagnostics=_distinct([problems, *(shard.diagnostics for shard in shards)]),
            partial=partial,
            left_out=[name for name in first.left_out if name not in names],
            shard=None,
            gates=gates,
            guards=joined_entries([shard.guards for shard in shards], self._planned.guards),
            controls=joined_entries([shard.controls for shard in shards], self._planned.controls),
            weakened=_distinct(shard.weakened for shard in shards),
            run_dir=str(self.run.path),
            started=first.started or time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            seconds=max((shard.seconds for shard in shards), default=0.0),
        )
        # A shard's stated verdict is not believed to be better than its parts.
        verdicts = [verdict_of(shard, [], [shard.verdict]) for shard in shards]
        return structs.replace(record, verdict=verdict_of(record, problems, verdicts))

    def finish(self, record: RunRecord) -> None:
        """Write the joined run down."""
        fields = {name: getattr(record, name) for name in Plan.__struct_fields__}
        self.run.finish(Plan(**fields), record)

    def _with_joined_log(self, gate: GateEntry) -> GateEntry:
        logs = self._logs_of(gate.name)
        if not logs:
            return structs.replace(gate, log=None)
        # The end of a log is what gets shown, so a shard that did not pass comes last.
        logs.sort(key=lambda log: log.did_not_pass)
        path = self.run.log(gate.name)
        with path.open("wb") as joined:
            for log in logs:
                joined.write(f"== {log.title}\n".encode())
                with log.path.open("rb") as part:
                    shutil.copyfileobj(part, joined)
        return structs.replace(gate, log=str(path.relative_to(self.run.path)))

    def _logs_of(self, name: str) -> list[_ShardLog]:
        if "/" in name:  # No config has such a gate, and its log would be written elsewhere.
            return []
        logs = []
        for shard in self.shards:
            for gate in shard.gates:
                if gate.name == name and gate.log:
                    did_not_pass = gate.status in (Verdict.FAIL, Verdict.INCOMPLETE)
                    path = Path(shard.run_dir, gate.log)
                    logs.append(_ShardLog(str(shard_of(shard)), path, did_not_pass))
        return logs

    def _note_times(self, gates: list[GateEntry]) -> None:
        """The next plan in this worktree divides the work by them."""
        ledger = Ledger(state_home(), self._worktree)
        for gate in gates:
            ledger.add_times(gate.name, gate.times())


def _runs_in(folder: Path) -> list[Path]:
    """The folder itself, or those below it into which a CI system has downloaded each run."""
    if (folder / RESULT).exists():
        return [folder]
    below = sorted(result.parent for result in folder.glob(f"*/{RESULT}"))
    return below or [folder]


def _refuse_overwriting(runs: Sequence[Path], run_dir: Path) -> None:
    if any(run.resolve().is_relative_to(run_dir.resolve()) for run in runs):
        message = f"{run_dir} holds a run that is to be merged"
        hint = "Give --run-dir a new or an empty folder."
        raise Refusal(Diagnostic("run-dir-in-use", message, hint))


def _load(runs: Sequence[Path]) -> tuple[list[RunRecord], list[Diagnostic]]:
    records = []
    problems = []
    for run in runs:
        try:
            records.append(load_run(None, str(run)))
        except Refusal as refusal:
            hint = "See why that shard did not finish."
            problems.append(Diagnostic("shard-missing", str(refusal), hint))
    return records, problems


def _distinct(lists: Iterable[Sequence[T]]) -> list[T]:
    return list(dict.fromkeys(chain.from_iterable(lists)))
