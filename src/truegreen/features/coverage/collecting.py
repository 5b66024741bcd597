"""Has the gates of `[coverage]` collect, in a run that asks for that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from truegreen.config.globs import matcher, matching
from truegreen.model.plan import TestEntry

if TYPE_CHECKING:
    from truegreen.check.subject import Subject


@contextmanager
def collecting(subject: "Subject", chosen: Sequence[TestEntry]) -> Iterator[None]:
    """Leave the layer of whatever runs meanwhile in the run directory. With nothing `chosen`, that is a command."""
    tree, coverage = subject.session.tree, subject.session.policy.coverage
    if not (subject.collects and coverage and subject.run):
        yield
        return
    from truegreen.execute.self_tests import blind_probe, blindness
    from truegreen.runners.collecting.collector import Collector, Wanted

    paths = frozenset(
        (
            *matching(coverage.sources, tree.blobs),
            *(artifact.path for artifact in coverage.artifacts),
        )
    )
    is_virtual = matcher(coverage.virtual)
    wanted = Wanted(
        paths,
        is_bystander=lambda path: path in tree.blobs and path not in paths,
        is_virtual=lambda path: path in coverage.virtual or (bool(path) and is_virtual(path)),
    )
    collector = subject.workspace.collector = Collector(subject.workspace, wanted)
    yield
    found = collector.accounts([test.test for test in chosen] or None)
    if reason := blindness(
        subject.workspace, found.own_runtimes, found.child_runtimes, collects=True
    ):
        found.missing = [
            blind_probe(reason, collects=True)
        ]  # Whatever else is missing follows from it.
    collector.seal(subject.name, tree.id, found, subject.run.captures(subject.name))
