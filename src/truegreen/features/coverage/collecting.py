"""Has the processes of one gate leave their captures in the run directory.

The first round runs on marked sources. A result on those is believed only if it is a pass, and the
test cannot have seen a mark as text. Any other test runs again, on the sources as they are.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import structs

from truegreen.config.coverage import Coverage
from truegreen.config.gates import TestGate
from truegreen.config.globs import matcher, matching
from truegreen.context.gate import ResolvedGate
from truegreen.execute.job import GateJob
from truegreen.execute.self_tests import blind_probe, blindness
from truegreen.features.coverage.marks import marked, sources_to_mark
from truegreen.features.coverage.two_runs import join_layers
from truegreen.git.tree import Tree
from truegreen.model.gate import GatePlan, GateResult, Round, further_round
from truegreen.model.plan import Reason, Why
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.model.words import some
from truegreen.runners.collecting.accounts import Accounts
from truegreen.runners.collecting.collector import Collector, Wanted
from truegreen.runners.collecting.relay import relayed
from truegreen.runners.programs import programs_of

_MARKS_HINT = (
    "It is flaky, or depends on the very text of a source. "
    "To spare the second run, set `coverage.marks = false`."
)


class Collecting:
    """The rounds of one layer, whose captures go to the folder `into`."""

    def __init__(self, gate: ResolvedGate, config: Coverage, into: Path) -> None:
        self._gate = gate
        self._config = config
        self._into = into
        self._has_begun = False
        # Whether the round that has just ended ran on marked sources.
        self._was_marked = False
        # The test files that may have read a marked source. "" stands for all of the gate.
        self._readers: set[str] = set()
        # The test files, or "" for the gate, that did not pass on marked sources.
        self._failed_marked: set[str] = set()

    @contextmanager
    def round(self, job: GateJob, this_round: Round) -> Iterator[GateJob]:
        """Give a job that collects."""
        is_first = not self._has_begun
        self._has_begun = True
        paths = sources_to_mark(self._gate, self._config) if is_first else []
        with marked(job.workspace, paths) as marked_paths:
            self._was_marked = bool(marked_paths)
            collector = Collector(job, _wanted(self._config, job.workspace.tree, marked_paths))
            relay = None
            if job.workspace.sidecar and not job.gate.launches_browsers:
                relay = partial(relayed, job, collector)
            job = job.with_new_deadline()
            yield structs.replace(
                job, collector=collector, wrapper=relay, is_trial=self._was_marked
            )

        tests = [decision.test for decision in this_round.tests]
        found = collector.accounts(tests or None)  # A command has none.
        if reason := blindness(job, found.own_runtimes, found.child_runtimes, collects=True):
            # Whatever else is missing follows from this.
            found = structs.replace(found, missing=[blind_probe(reason, collects=True)])
        self._readers = self._readers_in(found, job)
        self._keep(collector, found, is_first=is_first)

    def starts_over(self, result: GateResult) -> bool:
        """Whether all of the gate must now run without marks.

        A file that failed beside others might pass alone, so it does not run again by itself.
        """
        if not self._was_marked:
            return False
        failed = {test.file for test, one in result.files.items() if one.status is not Verdict.PASS}
        if result.has_own_fault or (result.status is not Verdict.PASS and not failed):
            failed.add("")
        self._failed_marked = failed
        if failed or "" in self._readers:
            return True
        return bool(self._readers) and self._gate.config.shares_process

    def next_round(self, plan: GatePlan) -> Round | None:
        """The files that passed on marked sources, and may have read one."""
        if not self._was_marked:
            return None
        readers = [one.test for one in plan.running if one.test.file in self._readers]
        return further_round(plan, dict.fromkeys(readers, Reason(Why.ALL)))

    def warning(self) -> Diagnostic | None:
        """For a gate that has passed in the end, what marks have cost it."""
        if not self._failed_marked:
            return None
        what = f"the gate {self._gate.name}"
        if "" not in self._failed_marked:
            what = some(sorted(self._failed_marked), 1)
        message = f"{what} passed only without marks, so what it covers is a lower bound"
        return Diagnostic("marks-dropped", message, _MARKS_HINT)

    def _readers_in(self, found: Accounts, job: GateJob) -> set[str]:
        if not self._was_marked:
            return set()
        if not _is_watched(job):
            return {""}
        if isinstance(job.gate, TestGate):
            return found.readers - {""}  # A runner's plugins and servers read all that they serve.
        return found.readers

    def _keep(self, collector: Collector, found: Accounts, *, is_first: bool) -> None:
        name = self._gate.name
        tree = self._gate.context.tree.id
        if is_first or not self._into.exists():
            collector.seal(name, tree, found, self._into)
        elif self._failed_marked:
            unmarked = self._into.with_name(f"{self._into.name} unmarked")
            collector.seal(name, tree, found, unmarked)
            join_layers(self._into, unmarked, self._failed_marked)


def _is_watched(job: GateJob) -> bool:
    """Whether the gate itself starts only Node, in which the probe sees what is read."""
    if isinstance(job.gate, TestGate):
        return job.gate.runner.runtime == "Node"
    programs = programs_of(job.gate, job.workspace.tree)
    return bool(programs) and all(program == "node" for program in programs)


def _wanted(config: Coverage, tree: Tree, marked_paths: Collection[str]) -> Wanted:
    artifacts = [artifact.path for artifact in config.artifacts]
    measured = frozenset([*matching(config.sources, tree.blobs), *artifacts])
    matches_virtual = matcher(config.virtual)

    def is_bystander(path: str) -> bool:
        return path in tree.blobs and path not in measured

    def is_virtual(test: str) -> bool:
        if test in config.virtual:
            return True
        # What a command or a server runs belongs to no test file, and no glob may match that.
        return bool(test) and matches_virtual(test)

    return Wanted(measured, is_bystander, is_virtual, frozenset(marked_paths))
