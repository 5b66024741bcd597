"""Joins the run directories of shards into one run."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from truegreen.check.records import all_filtered, verdict_of
from truegreen.execute.rundir import RESULT, RunDirectory, load_run
from truegreen.features.shards.joining import belonging, joined_entries, joined_gates, shard_of
from truegreen.ledger.passes import Ledger
from truegreen.model.plan import GateEntry, Plan, RunRecord, no_run
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state.folders import state_home


class Merger:
    """It reads only the runs, so it needs no checkout. `worktree` says where the joined run is filed."""

    def __init__(
        self, folders: Sequence[Path], worktree: Path, run_dir: Path | None, plan: Plan | None
    ) -> None:
        runs = [run for folder in folders for run in _runs_in(folder)]
        if run_dir and any(run.resolve().is_relative_to(run_dir.resolve()) for run in runs):
            message = f"{run_dir} holds a run that is to be merged"
            raise Refusal(
                Diagnostic("run-dir-in-use", message, "Give --run-dir a new or an empty folder.")
            )
        records, self._problems = _load(runs)
        self.shards, problems = belonging(records, plan.plan_id if plan else None)
        self._problems += problems
        self._worktree = worktree
        self._planned = plan or no_run([])
        self.run = RunDirectory(worktree, run_dir)

    def joined(self) -> RunRecord:
        """What is not a gate comes from the first shard."""
        shards, gates = self.shards, joined_gates(self.shards)
        first = shards[0] if shards else no_run([])
        problems = [
            *self._problems,
            *(all_filtered(gates) if first.terms and first.terms.only else ()),
        ]
        controls = joined_entries((shard.controls for shard in shards), self._planned.controls)
        guards = joined_entries((shard.guards for shard in shards), self._planned.guards)
        for gate in gates:
            gate.log = self._join_logs(gate.name)
        self._note_times(gates)
        names = {gate.name for gate in gates}
        record = structs.replace(
            first,
            diagnostics=list(
                dict.fromkeys(
                    [*problems, *(found for shard in shards for found in shard.diagnostics)]
                )
            ),
            partial=first.terms.partial if first.shard and first.terms else first.partial,
            left_out=[name for name in first.left_out if name not in names],
            shard=None,
            gates=gates,
            guards=guards,
            controls=controls,
            weakened=list(dict.fromkeys(loss for shard in shards for loss in shard.weakened)),
            run_dir=str(self.run.path),
            started=first.started or time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            seconds=max((shard.seconds for shard in shards), default=0.0),
        )
        record.verdict = verdict_of(
            record, problems, (verdict_of(shard, [], [shard.verdict]) for shard in shards)
        )
        return record

    def finish(self, record: RunRecord) -> None:
        plan = Plan(**{name: getattr(record, name) for name in Plan.__struct_fields__})
        self.run.finish(plan, record)

    def _join_logs(self, name: str) -> str | None:
        """The end of a log is what gets shown, so a shard that did not pass comes last."""
        logs = [
            (
                gate.status in (Verdict.FAIL, Verdict.INCOMPLETE),
                str(shard_of(shard)),
                Path(shard.run_dir, gate.log),
            )
            for shard in self.shards
            for gate in shard.gates
            if gate.name == name and "/" not in name and gate.log
        ]
        if not logs:
            return None
        with self.run.log(name).open("wb") as joined:
            for _, title, log in sorted(logs, key=lambda found: found[0]):
                joined.write(f"== {title}\n".encode())
                with log.open("rb") as part:
                    shutil.copyfileobj(part, joined)
        return str(self.run.log(name).relative_to(self.run.path))

    def _note_times(self, gates: list[GateEntry]) -> None:
        """The next plan in this worktree divides the work by them."""
        ledger = Ledger(state_home(), self._worktree)
        for gate in gates:
            ledger.add_times(gate.name, gate.times())


def _runs_in(folder: Path) -> list[Path]:
    """A CI system downloads each shard's run into a folder of its own, below the one that it was given."""
    inner = (
        []
        if (folder / RESULT).exists()
        else sorted(result.parent for result in folder.glob(f"*/{RESULT}"))
    )
    return inner or [folder]


def _load(runs: Sequence[Path]) -> tuple[list[RunRecord], list[Diagnostic]]:
    records, problems = [], []
    for run in runs:
        try:
            records.append(load_run(None, str(run)))
        except Refusal as refusal:
            problems.append(
                Diagnostic("shard-missing", str(refusal), "See why that shard did not finish.")
            )
    return records, problems
