"""Puts a green change to the test: its tests on the base, and small faults in its lines."""

import time
from collections.abc import Sequence

from msgspec import Struct, structs

from truegreen.check.changed_sources import ChangedSources, changed_sources
from truegreen.config.controls import ChangeProof
from truegreen.config.globs import matcher
from truegreen.config.load import PYPROJECT
from truegreen.context.bases import Base
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.broken_code import syntax_errors
from truegreen.features.controls.change.candidates import (
    Candidate,
    CandidateFinder,
    tests_by_gate,
)
from truegreen.features.controls.change.fault_runner import (
    FaultJob,
    FaultResult,
    FaultRunner,
    all_candidates,
)
from truegreen.features.controls.change.faults import Fault, as_toml, draw
from truegreen.features.controls.change.on_base import ChangedLines, trials_on_base
from truegreen.features.controls.change.ranking import Ranking
from truegreen.features.controls.diffs import unified_diff
from truegreen.features.controls.edits import regular_files
from truegreen.model.controls import BaseTrial, ChangeEntry, ControlOutcome, FaultEntry
from truegreen.runners.compiling import EditedFile
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.faults import mutations_in


class _Catch(Struct, frozen=True):
    """A fault that a test file failed on, which has yet to be confirmed."""

    job: FaultJob
    candidate: Candidate

    @property
    def edited_file(self) -> EditedFile:
        fault = self.job.fault
        return EditedFile(fault.path, fault.original, fault.edited)


class ChangeProver:
    """Gathers the findings on one change. What it has found so far survives an interrupt.

    The context's request names the test gates.
    """

    def __init__(self, context: TreeContext, base: Base, settings: ChangeProof) -> None:
        self._context = context
        self._base = base
        self._settings = settings
        self._gates = context.request.gates
        self._possible = 0
        self._on_base: list[BaseTrial] = []
        # By the number of each fault.
        self._entries: dict[int, FaultEntry] = {}
        self._catching_files: dict[int, str] = {}
        # The sources in which no fault could be made.
        self.unparsed: list[str] = []

    def entry(self) -> ChangeEntry:
        """The findings so far."""
        return ChangeEntry(
            seed=self._settings.seed,
            possible=self._possible,
            faults=list(self._entries.values()),
            on_base=list(self._on_base),
            gating=self._settings.is_gating,
        )

    def prove(self, baseline: Baseline, executor: Executor) -> None:
        """Do all the work. The executor has a run. Raises `Cancelled`."""
        assert executor.run
        context = self._context
        lines = context.tree.changed_lines(self._base.tree)
        sources = changed_sources(context, map(baseline.turn, self._gates), self._base.changes)
        faults = self._draw_faults(lines, sources)
        for number, fault in enumerate(faults, 1):
            self._entries[number] = _untried_entry(fault)
        trials = trials_on_base(baseline, executor, self._gates, self._base.tree, lines, sources)
        self._on_base.extend(trials)

        started = time.monotonic()
        jobs = self._jobs(faults, baseline)
        test_files = (candidate.test.file for candidate in all_candidates(jobs))
        ranking = Ranking(regular_files(context.tree, test_files), lines)
        FaultRunner(context, executor, ranking, jobs).run_all(self._note_result)
        self._confirm_catches(jobs, baseline)
        executor.run.note_time("faults", time.monotonic() - started)
        for job in jobs:
            self._write_as_control(job)

    def _draw_faults(self, lines: ChangedLines, sources: ChangedSources) -> list[Fault]:
        contents = regular_files(self._context.tree, self._files_to_mutate(lines, sources))
        possible = {}
        for path, content in contents.items():
            code_lines = lines[path] - sources.test_lines.get(path, set())
            mutations = mutations_in(path, content, code_lines)
            if mutations is None:
                self.unparsed.append(path)
            else:
                possible[path] = mutations
                self._possible += len(mutations)
        return draw(possible, contents, self._settings.faults, self._settings.seed)

    def _files_to_mutate(self, lines: ChangedLines, sources: ChangedSources) -> list[str]:
        coverage = self._context.policy.coverage
        if self._settings.sources:
            chosen = set(filter(matcher(self._settings.sources), lines)) - sources.tests
        elif coverage:
            chosen = set(filter(matcher(coverage.sources), sources.paths))
        else:
            chosen = sources.paths
        code = (path for path in lines if dialect_of(path) not in (None, Dialect.STYLE))
        return [path for path in code if path in chosen]

    def _jobs(self, faults: Sequence[Fault], baseline: Baseline) -> list[FaultJob]:
        """Only a test that has been seen to pass can catch anything."""
        finder = CandidateFinder(baseline, self._gates)
        jobs = []
        for number, fault in enumerate(faults, 1):
            jobs.append(FaultJob(number, fault, finder.candidates_for(fault)))
        everyone = all_candidates(jobs)
        baseline.run_unseen(tests_by_gate(everyone))
        passing = {one for one in everyone if not baseline.doubt(one.gate, [one.test])}

        narrowed = []
        for job in jobs:
            candidates = [candidate for candidate in job.candidates if candidate in passing]
            narrowed.append(structs.replace(job, candidates=candidates))
        return narrowed

    def _note_result(self, job: FaultJob, result: FaultResult) -> None:
        self._entries[job.number] = structs.replace(
            self._entries[job.number],
            tests=len(job.candidates),
            outcome=result.outcome,
            detail=result.detail,
            caught_by=result.caught_by,
            seconds=result.seconds,
        )
        if result.file:
            self._catching_files[job.number] = result.file

    def _confirm_catches(self, jobs: Sequence[FaultJob], baseline: Baseline) -> None:
        """A fault is not caught if it broke its file, or if the test fails alone without it too."""
        for gate, catches in self._catches_by_gate(jobs).items():
            errors = syntax_errors(baseline.runner, gate, [catch.edited_file for catch in catches])
            for catch in catches:
                doubt = errors.get(catch.edited_file)
                if doubt is None:
                    doubt = baseline.doubt_apart(gate, [catch.candidate.test])
                if doubt:
                    self._put_in_doubt(catch.job, doubt)

    def _catches_by_gate(self, jobs: Sequence[FaultJob]) -> dict[str, list[_Catch]]:
        """A control names only a file, so it must be sound in every gate that runs the file."""
        catches: dict[str, list[_Catch]] = {}
        for job in jobs:
            for candidate in job.candidates:
                if candidate.test.file == self._catching_files.get(job.number):
                    catches.setdefault(candidate.gate, []).append(_Catch(job, candidate))
        return catches

    def _put_in_doubt(self, job: FaultJob, doubt: str) -> None:
        self._entries[job.number] = structs.replace(
            self._entries[job.number],
            outcome=ControlOutcome.INCONCLUSIVE,
            caught_by=None,
            detail=doubt,
        )

    def _write_as_control(self, job: FaultJob) -> None:
        entry = self._entries[job.number]
        if entry.caught_by is None:
            return
        table_prefix = ""
        if self._context.config_path == PYPROJECT:
            table_prefix = "tool.truegreen."
        control = as_toml(job.fault, entry.caught_by, table_prefix)
        self._entries[job.number] = structs.replace(entry, control=control)


def _untried_entry(fault: Fault) -> FaultEntry:
    diff = unified_diff({fault.path: fault.original}, {fault.path: fault.edited})
    mutation = fault.mutation
    return FaultEntry(path=fault.path, line=mutation.line, kind=mutation.kind, diff=diff)
