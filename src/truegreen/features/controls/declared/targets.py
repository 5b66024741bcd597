"""Finds what each entry of `caught_by` stands for: a rule, a command, or some files of a gate."""

from collections.abc import Callable, Collection

from msgspec import Struct

from truegreen.check.gates import listed_files
from truegreen.config.controls import Catcher
from truegreen.config.gates import CommandGate, EachGate, Gate, TestGate
from truegreen.config.globs import matcher
from truegreen.config.guards import gate_of_guard
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.tree_runner import MissingBuild
from truegreen.model.suite import TestFile

_STAGES = ("commit", "full", "manual")


class RuleTarget(Struct, frozen=True):
    """A catcher that names a rule."""

    catcher: Catcher


class GateTarget(Struct, frozen=True):
    """What one catcher comes to in one gate. With no `tests`, it is the gate's command."""

    catcher: Catcher
    gate: str
    tests: tuple[TestFile, ...] = ()


Target = RuleTarget | GateTarget


class NoGateForTest(Exception):
    """No gate is known to run a catcher's file. One of `unlisted` might, but could not say."""

    def __init__(self, catcher: Catcher, unlisted: list[str]) -> None:
        super().__init__(catcher.written)
        self.catcher = catcher
        self.unlisted = unlisted


class TargetFinder:
    """Resolves catchers on the unedited tree. Nothing is built for a gate outside `usable`."""

    def __init__(self, baseline: Baseline, usable: Collection[str]) -> None:
        self._baseline = baseline
        self._context = baseline.runner.context
        self._usable = usable
        self._listings: dict[str, list[TestFile] | None] = {}

    def targets_of(self, catcher: Catcher) -> list[Target]:
        """There is at least one. Raises `NoGateForTest` and `MissingBuild`."""
        if catcher.kind == "rule":
            return [RuleTarget(catcher)]
        if catcher.kind == "gate":
            return [self._whole_gate(catcher, catcher.name)]
        if catcher.kind == "guard":
            return [self._whole_gate(catcher, gate_of_guard(catcher.name))]
        return self._gates_that_run(catcher)

    def _whole_gate(self, catcher: Catcher, name: str) -> GateTarget:
        if isinstance(self._context.policy.gates[name], CommandGate) or name not in self._usable:
            return GateTarget(catcher, name)
        return GateTarget(catcher, name, tuple(self._baseline.tests_of(name)))

    def _gates_that_run(self, catcher: Catcher) -> list[Target]:
        """The gates of the first rank in which any runs one of the catcher's files."""
        unlisted: list[str] = []
        for gates in self._candidates_by_rank(catcher):
            targets = self._targets_among(catcher, gates, unlisted)
            if targets:
                return targets
        if not self._may_exist(catcher):
            unlisted = []
        raise NoGateForTest(catcher, unlisted)

    def _targets_among(
        self, catcher: Catcher, gates: list[str], unlisted: list[str]
    ) -> list[Target]:
        """Adds to `unlisted` each gate that cannot list its files."""
        is_named = self._names(catcher)
        targets: list[Target] = []
        missing_build = None
        for gate in gates:
            try:
                listing = self._listing(gate)
            except MissingBuild as error:
                missing_build = error
                continue
            if listing is None:
                unlisted.append(gate)
            elif tests := tuple(test for test in listing if is_named(test.file)):
                targets.append(GateTarget(catcher, gate, tests))
        if missing_build and not targets:
            raise missing_build
        return targets

    def _candidates_by_rank(self, catcher: Catcher) -> list[list[str]]:
        """Test gates come before `each` gates, which may only check syntax. Then stages count."""
        ranks: dict[tuple[bool, int], list[str]] = {}
        for name, gate in self._context.policy.gates.items():
            if self._may_run(gate, catcher):
                rank = (isinstance(gate, EachGate), _STAGES.index(gate.stage))
                ranks.setdefault(rank, []).append(name)
        return [ranks[rank] for rank in sorted(ranks)]

    def _may_run(self, gate: Gate, catcher: Catcher) -> bool:
        """Whether the gate's config allows it, which is known without asking its runner."""
        if isinstance(gate, CommandGate) or gate.is_internal:
            return False
        if catcher.title is not None and not isinstance(gate, TestGate):
            return False
        if gate.file_globs and self._is_path(catcher):
            return matcher(gate.file_globs)(catcher.name)
        return True

    def _listing(self, gate: str) -> list[TestFile] | None:
        if gate not in self._listings:
            self._listings[gate] = self._list(gate)
        return self._listings[gate]

    def _list(self, gate: str) -> list[TestFile] | None:
        if gate in self._usable:
            return self._baseline.tests_of(gate) or None
        listed = listed_files(self._context, gate)
        if listed is None:
            return None
        _, suite = listed
        return list(suite.test_files)

    def _may_exist(self, catcher: Catcher) -> bool:
        """Whether the catcher names a file of the tree, or one that a gate builds."""
        if self._is_path(catcher):
            return True
        for gate in self._context.policy.gates.values():
            if matcher(gate.outputs)(catcher.name):
                return True
        return any(map(self._names(catcher), self._context.tree.blobs))

    def _names(self, catcher: Catcher) -> Callable[[str], bool]:
        if self._is_path(catcher):
            return lambda path: path == catcher.name
        return matcher((catcher.name,))

    def _is_path(self, catcher: Catcher) -> bool:
        """A name that is in the tree is taken literally, even if it looks like a glob."""
        return self._context.tree.find(catcher.name) is not None
