"""Has the processes of one gate leave their captures in the run directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import structs

from truegreen.config.coverage import Coverage
from truegreen.config.globs import matcher, matching
from truegreen.execute.job import GateJob
from truegreen.execute.self_tests import blind_probe, blindness
from truegreen.git.tree import Tree
from truegreen.model.gate import Round
from truegreen.runners.collecting.collector import Collector, Wanted
from truegreen.runners.collecting.relay import relayed


@contextmanager
def collecting(job: GateJob, this_round: Round, config: Coverage, into: Path) -> Iterator[GateJob]:
    """Give a job that collects. When the round has run, its layer is moved to the folder `into`."""
    gate = job.workspace.gate
    collector = Collector(job, _wanted(config, gate.context.tree))
    relay = None
    if job.workspace.sidecar and not job.gate.launches_browsers:
        relay = partial(relayed, job, collector)
    yield structs.replace(job, collector=collector, wrapper=relay)

    tests = [decision.test for decision in this_round.tests]
    found = collector.accounts(tests or None)  # A command has none.
    if reason := blindness(job, found.own_runtimes, found.child_runtimes, collects=True):
        # Whatever else is missing follows from this.
        found = structs.replace(found, missing=[blind_probe(reason, collects=True)])
    collector.seal(gate.name, gate.context.tree.id, found, into)


def _wanted(config: Coverage, tree: Tree) -> Wanted:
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

    return Wanted(measured, is_bystander, is_virtual)
