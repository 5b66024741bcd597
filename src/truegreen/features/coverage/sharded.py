"""What the shards of a coverage run leave for `merge`, beside their captures.

The machine that merges has the tree, but need not be able to list its tests or build it.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from truegreen.context.request import Request
from truegreen.context.tree import TreeContext, open_context
from truegreen.execute.rundir import HANDOVER
from truegreen.features.coverage.denominator import all_test_files
from truegreen.git.capture import Snapshot
from truegreen.git.repository import Repository
from truegreen.model.plan import RunRecord, is_elsewhere
from truegreen.model.shards import Terms
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import dumps, loads
from truegreen.state.files import walk, write_atomically

_TESTS = "tests.json"
_BUILT = "built"


def leave_for_merge(context: TreeContext, record: RunRecord, outputs: Mapping[str, str]) -> None:
    """The first shard lists the test files. The owner of an artifact's build gives its outputs."""
    handover = Path(record.run_dir, HANDOVER)
    if record.shard and record.shard.leads:
        write_atomically(handover / _TESTS, dumps(sorted(all_test_files(context, record))))
    for gate in record.gates:
        if gate.name not in context.policy.artifact_builds or is_elsewhere(gate):
            continue
        if gate.name in outputs:
            folder = handover / _BUILT / gate.name
            folder.mkdir(parents=True)
            context.machine.outputs.restore(outputs[gate.name], folder)


def handed_tests(shards: Sequence[RunRecord]) -> set[str] | None:
    """The test files that the first shard has listed. None if its list is missing or damaged."""
    try:
        return loads(Path(shards[0].run_dir, HANDOVER, _TESTS).read_bytes(), set[str])
    except (OSError, ValueError):
        return None


def handed_outputs(context: TreeContext, shards: Sequence[RunRecord]) -> dict[str, str]:
    """Take the shards' builds into this machine's store, and return the name of each gate's."""
    outputs = {}
    for shard in shards:
        for folder in Path(shard.run_dir, HANDOVER, _BUILT).glob("*"):
            paths = [os.path.relpath(entry.path, folder) for entry in walk(folder)]
            outputs[folder.name] = context.machine.outputs.keep(folder, paths)
    return outputs


def context_for_merge(tree: str, terms: Terms) -> TreeContext:
    """Open the shards' tree. Raises `Refusal` if this repository lacks it."""
    repository = Repository.discover()
    # A tree that was never committed is at hand only if it is this working tree too.
    revision = None
    if repository.resolve(tree, "tree"):
        revision = tree
    snapshot = Snapshot(revision=revision)
    if snapshot.tree.id != tree:
        message = (
            "a coverage report needs the sources, "
            f"and this repository lacks the shards' tree {tree}"
        )
        hint = "Run `merge` in a checkout of the same commit."
        raise Refusal(Diagnostic("tree-missing", message, hint))
    base = None
    if terms.base and repository.resolve(terms.base, "tree"):
        base = terms.base
    request = Request(base=base, all=True, coverage=True, report_only=terms.report_only)
    return open_context(request, snapshot)
