"""What the shards of a coverage run leave for `merge`, whose machine has the tree but need not be able to run it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from truegreen.check.session import Session
from truegreen.context.request import Request
from truegreen.execute.rundir import HANDOVER
from truegreen.git.capture import Snapshot
from truegreen.git.repository import Repository
from truegreen.model.plan import RunRecord, is_elsewhere
from truegreen.model.shards import Terms
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state.codec import dumps, loads
from truegreen.state.files import walk, write_atomically

_TESTS, _BUILT = "tests.json", "built"


def leave_for_merge(session: Session, record: RunRecord) -> RunRecord:
    """The first shard lists the test files, which are not counted. The owner of an artifact's build gives that."""
    folder = Path(record.run_dir, HANDOVER)
    if record.shard and record.shard.leads:
        from truegreen.features.coverage.verdict import all_tests

        write_atomically(folder / _TESTS, dumps(sorted(all_tests(session, record))))
    for gate in record.gates:
        if (
            gate.name in session.policy.artifact_builds
            and gate.name in session.built
            and not is_elsewhere(gate)
        ):
            (folder / _BUILT / gate.name).mkdir(parents=True)
            session.outputs.restore(session.built[gate.name], folder / _BUILT / gate.name)
    return record


def session_for(tree: str, terms: Terms) -> Session:
    """A tree that was never committed is at hand only if it is this working tree too."""
    repository = Repository.discover()
    snapshot = Snapshot(revision=tree if repository.resolve(tree, "tree") else None)
    if snapshot.tree.id != tree:
        message = f"a coverage report needs the sources, and this repository lacks the shards' tree {tree}"
        raise Refusal(
            Diagnostic("tree-missing", message, "Run `merge` in a checkout of the same commit.")
        )
    base = terms.base if terms.base and repository.resolve(terms.base, "tree") else None
    return Session(Request(base=base, all=True, coverage=True), snapshot)


def take_over(session: Session, shards: Sequence[RunRecord], record: RunRecord) -> set[str]:
    """Give `session` the shards' builds, and return the test files."""
    for built in (
        built for shard in shards for built in Path(shard.run_dir, HANDOVER, _BUILT).glob("*")
    ):
        paths = [os.path.relpath(entry.path, built) for entry in walk(built)]
        session.built[built.name] = session.outputs.keep(built, paths)
    file = Path(shards[0].run_dir, HANDOVER, _TESTS)
    with suppress(OSError, ValueError):
        return loads(file.read_bytes(), set[str])
    message = "the first shard's list of test files is missing, so they may be counted as sources"
    record.diagnostics.append(
        Diagnostic("capture-missing", message, "Merge the shards' whole run directories.")
    )
    record.verdict = Verdict.INCOMPLETE
    return {test.file for gate in record.gates for test in gate.tests}
