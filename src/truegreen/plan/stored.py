"""What the ledger holds for one gate's files. Whether a pass still holds is for `plan.search`."""

import time
from collections.abc import Iterable
from functools import cached_property

from truegreen.context.gate import ResolvedGate
from truegreen.ledger.lent import LentFiles
from truegreen.ledger.passes import FilePass, LastRun, Settled
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.plan.installation import Installation


class StoredPasses:
    """The ledger as the plan found it. Each part is read once, when it is first asked for."""

    def __init__(self, gate: ResolvedGate, suite: Suite) -> None:
        self._gate = gate
        self._ledger = gate.context.ledger
        self._name = gate.name
        self._key = gate.key
        self._tree = gate.context.tree.id
        self._reuses = gate.reuses
        # An installed file that changes after this moment may have changed under a running test.
        self.began_ns = time.time_ns()
        self.lent = LentFiles(gate.toolset.source, gate.context.cache)
        self.installation = Installation(gate, suite)
        # The files that an earlier check found to pass on this very tree, if that still holds.
        self.summary = self._read_summary()

    @cached_property
    def built_tree(self) -> str:
        """This tree with the outputs that the gate needs. A pass that is earned now names it."""
        return self._gate.on_built_tree.context.tree.id

    @cached_property
    def passed_on_this_tree(self) -> bool:
        """Whether the whole gate has passed on this very tree."""
        return self._reuses and bool(self._ledger.gate_passes(self._key.value, [self._tree]))

    @cached_property
    def history(self) -> dict[TestFile, LastRun]:
        """The last run of each file in this worktree."""
        return self._ledger.history(self._name)

    @cached_property
    def failed_last(self) -> set[TestFile]:
        """The files whose last run in this worktree did not pass."""
        return {test for test, run in self.history.items() if run.failed}

    @cached_property
    def latest(self) -> dict[TestFile, FilePass]:
        """Each file's pass on this tree, or else the one that was last of use.

        Files that are gone are among them.
        """
        passes = self.read((test, trees[0]) for test, trees in self._trees.items())
        return {found.test: found for found in passes}

    def older_trees(self, test: TestFile) -> list[str]:
        """The trees of a file's passes other than its latest, the most recently useful first."""
        return self._trees[test][1:]

    def every_pass(self) -> list[FilePass]:
        """All passes of all files."""
        wanted = []
        for test, trees in self._trees.items():
            for tree in trees:
                wanted.append((test, tree))
        return self.read(wanted)

    def read(self, wanted: Iterable[tuple[TestFile, str]]) -> list[FilePass]:
        """The pass of each of these files on the tree beside it."""
        pairs = list(wanted)
        if not pairs:
            return []
        return self._ledger.file_passes(self._key.for_files, pairs)

    def changed_installation(self, found: FilePass) -> Reason | None:
        """A package or an installed file that this pass needs, and that is no longer the same."""
        if reason := self.installation.change_since(found):
            return reason
        if path := self.lent.first_changed(found.lent):
            return Reason.about(Why.LENT, path)
        return None

    @cached_property
    def _trees(self) -> dict[TestFile, list[str]]:
        """The trees on which each file has a pass, with this one first."""
        if not self._reuses:
            return {}
        ordered = {}
        for test, trees in self._ledger.passed_trees(self._key.for_files).items():
            ordered[test] = sorted(trees, key=lambda tree: tree != self.built_tree)
        return ordered

    def _read_summary(self) -> Settled | None:
        if not self._reuses:
            return None
        summary = self._ledger.settled(self._key.value, self._tree)
        if summary is None or self.lent.first_changed(summary.lent):
            return None
        return summary
