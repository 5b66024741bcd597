"""Answers what `plan.widening` asks about a gate's files as a group, from git and the ledger."""

from collections.abc import Iterable, Mapping

from truegreen.config.gates import TestGate
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import Usage
from truegreen.plan.inputs import GateInputs
from truegreen.plan.search import PassSearch
from truegreen.plan.stored import StoredPasses
from truegreen.syntax.dialects import Dialect, dialect_of, is_module


class GateSuiteFacts:
    """Implements `SuiteFacts` for one gate."""

    def __init__(
        self, inputs: GateInputs, suite: Suite, stored: StoredPasses, search: PassSearch
    ) -> None:
        self._inputs = inputs
        self._suite = suite
        self._stored = stored
        self._config = inputs.gate.config
        self._context = inputs.gate.context
        self.loads = search
        self.files_can_interact = isinstance(self._config, TestGate)
        self.shares_process = self._config.shares_process
        self.shared_service = inputs.gate.shared_service

    @property
    def answers_for_threshold(self) -> bool:
        """Whether this check must apply the runner's own coverage threshold."""
        request = self._context.request
        if not self._suite.has_threshold or request.only:
            return False
        if self._inputs.gate.collects:
            return False  # Collecting turns the runner's own coverage off.
        return self._always_applies_threshold() or request.is_full

    @property
    def passed_on_this_tree(self) -> bool:
        """Whether the whole gate has passed on this very tree."""
        return self._stored.passed_on_this_tree

    def threshold_is_known_met(self) -> bool:
        """Whether it was met on a tree that differs in nothing that coverage counts."""
        if not self._always_applies_threshold():
            return False  # Such a gate also passes without it.
        if self.passed_on_this_tree:
            return True
        base = self._inputs.base
        if base and not self._may_move_coverage(base.changes):
            return True
        earned_on = {found.tree for found in self.loads.holding.values()}
        green = self._context.ledger.gate_passes(self._inputs.gate.key.value, earned_on)
        differences = self._context.tree.changes_from(green).values()
        return any(not self._may_move_coverage(changes) for changes in differences)

    def known_usages(self) -> Mapping[TestFile, Usage]:
        """What each file used in the pass that holds for it, or else in its latest."""
        return self.loads.known_usages()

    def known_seconds(self) -> Mapping[TestFile, float]:
        """How long each file took when it last ran."""
        return {test: run.seconds for test, run in self._stored.history.items()}

    def lost_module(self) -> bool:
        """Whether the change removes a module of the runner's language."""
        base = self._inputs.base
        if base is None:
            return False
        removed = (path for path, how in base.changes.items() if how == "D")
        code = (path for path in removed if dialect_of(path) not in (None, Dialect.STYLE))
        return any(not self._inputs.kinds.is_foreign_code(path) for path in code)

    def is_tracked(self, path: str) -> bool:
        """Whether this is a file or a folder of the tree."""
        tree = self._context.tree
        return path in tree.blobs or path in tree.folders

    def _always_applies_threshold(self) -> bool:
        return isinstance(self._config, TestGate) and self._config.thresholds == "always"

    def _may_move_coverage(self, changed: Iterable[str]) -> bool:
        """Any source may count, even one that no test loads, and so may its comments."""
        kinds = self._inputs.kinds
        for path in changed:
            # Like a manifest, the policy reruns every file if it has changed for this gate.
            if kinds.is_foreign_code(path) or path == self._context.config_path:
                continue
            if is_module(path) or not kinds.harmless(path):
                return True
        return False
