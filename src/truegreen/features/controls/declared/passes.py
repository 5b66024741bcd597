"""What the ledger knows of one control.

A control's pass is the record of its run on the edited tree, filed under the unedited tree and a
key of the control's own. It holds as a test's pass does, with each edited file taken whole: two
trees that agree on the edited files differ just as their edited versions do.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.context.tree import TreeContext
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.declared.control import ResolvedControl
from truegreen.features.controls.declared.targets import GateTarget, RuleTarget, Target
from truegreen.features.controls.other_features import SharedPasses
from truegreen.ledger.passes import FilePass, GatePass, LastRun
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Reason
from truegreen.model.suite import TestFile
from truegreen.plan.builds import Builds
from truegreen.plan.earning import passes_of
from truegreen.plan.inputs import GateInputs
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest
from truegreen.syntax.version import syntax_version

if TYPE_CHECKING:
    from truegreen.plan.file_planner import FilePlanner

# For each target that did as the control expects, the results that show it. A command has none.
Evidence = Mapping[GateTarget, Sequence[FileResult]]


class ControlPasses:
    """Reads and writes one control's passes. Raises `MissingBuild` when it is made."""

    def __init__(
        self,
        context: TreeContext,
        baseline: Baseline,
        control: ResolvedControl,
        shared: SharedPasses | None,
    ) -> None:
        self._context = context
        self._ledger = context.ledger
        self._baseline = baseline
        self._control = control
        self._shared = shared
        self._file_passes: dict[GateTarget, dict[TestFile, list[FilePass]]] = {}

        gates = [baseline.turn(name).gate for name in control.tests_by_gate]
        builds: list[GateInputs] = []
        for gate in gates:
            builds.extend(baseline.turn(name).inputs for name in gate.upstream)
        # The edit may bring into a build what the unedited one leaves out. So equal outputs, which
        # the gates' keys cover, are not enough: the builds' inputs must be equal too.
        self.key = digest(
            "control",
            _version_of_judging(),
            control.config,
            [gate.key.value for gate in gates],
            [build.digest for build in builds],
        )
        gates.extend(build.gate for build in builds)
        # Whether its passes are stored and reused.
        self.reuses = all(gate.reuses for gate in gates)
        self._baseline_key = digest(self.key, "unedited")
        # Gates' names have no spaces, so this is no gate's history.
        self._history_name = f"control {control.name}"

    # Reading.

    def fetch_shared(self) -> None:
        """Take in other machines' passes, unless the control failed when it last ran here."""
        if self._shared and not self.failed_last():
            target_keys = map(self._key_of, self._control.gate_targets)
            self._shared.supply_under({self.key, *target_keys})

    def failed_last(self) -> bool:
        """Whether its last run in this worktree did not pass."""
        last = self._ledger.last_run(self._history_name)
        return last is not None and last.failed

    def passed_here(self) -> bool:
        """Whether it passed on this very tree, and with these installed files."""
        if not self._has_pass(self.key, self._context.tree.id):
            return False
        for target in self._control.gate_targets:
            for passes in self._passes_of(target).values():
                if self._planner(target).stored.changed_installation(passes[0]):
                    return False
        return True

    def baseline_passed_here(self) -> bool:
        """Whether its unedited tests were seen to pass on this tree too.

        A shard, or a check with a base, may reuse the control without running them.
        """
        return self.passed_here() and self._has_pass(self._baseline_key, self._context.tree.id)

    def earlier_passes_hold(self) -> bool:
        """Whether every catcher has a pass that holds on this tree.

        Of a catcher's files, one that failed is enough to catch an edit. All must have passed to
        accept one.
        """
        if not self._control.must_be_caught:
            return all(self._each_holds(self._control.targets))
        for catcher in self._control.config.catchers:
            if not any(self._each_holds(self._control.targets_of(catcher))):
                return False
        return True

    def causes(self) -> Iterator[Reason]:
        """Each change that ends the latest pass of one of its files."""
        for target in self._control.gate_targets:
            for passes in self._passes_of(target).values():
                yield from self._planner(target).search.causes(passes[0])

    # Writing.

    def store_pass(self, evidence: Evidence, seconds: float) -> None:
        """Store a run that ended as the control expects."""
        self._ledger.set_last_run(self._history_name, LastRun(False, seconds))
        if not self.reuses:
            return
        for target, results in evidence.items():
            key = self._key_of(target)
            if target.tests:
                self._ledger.add_file_passes(key, self._earned(target, results))
            else:
                self._ledger.add_gate_pass(key, [self._command_inputs(target)], GatePass())
        self.store_holds_here()

    def store_failure(self, seconds: float) -> None:
        """Store a run that did not, and forget the passes that it contradicts."""
        self._ledger.set_last_run(self._history_name, LastRun(True, seconds))
        self._ledger.void_gate_pass(self.key, [self._context.tree.id])
        for target in self._control.gate_targets:
            key = self._key_of(target)
            if target.tests:
                self._ledger.void_file_passes(key, target.tests)
            else:
                self._ledger.void_gate_pass(key, [self._command_inputs(target)])

    def store_holds_here(self) -> None:
        """Store that the control holds on this tree, which can then be a base for it."""
        if not self.reuses:
            return
        tree = self._context.tree.id
        self._ledger.add_gate_pass(self.key, [tree], GatePass())
        if self._shared is None:
            return
        name = f"control {self._control.name}"
        self._shared.offer(name, self.key, tree, ())
        for target in self._control.gate_targets:
            inputs = self._command_inputs(target)
            self._shared.offer(name, self._key_of(target), inputs, target.tests)

    def store_baseline_passed(self) -> None:
        """Store that its unedited tests pass on this tree."""
        if self.reuses:
            self._ledger.add_gate_pass(self._baseline_key, [self._context.tree.id], GatePass())

    def _each_holds(self, targets: Sequence[Target]) -> Iterator[bool]:
        """For each rule, command and file of these targets, whether it has a pass that holds."""
        for target in targets:
            if isinstance(target, RuleTarget):
                yield False
            elif not target.tests:
                yield self._has_pass(self._key_of(target), self._command_inputs(target))
            else:
                for test in target.tests:
                    yield self._file_holds(target, test)

    def _file_holds(self, target: GateTarget, test: TestFile) -> bool:
        for found in self._passes_of(target).get(test, ()):
            if self._planner(target).search.holds(found):
                self._ledger.renew_file_passes(self._key_of(target), [found])
                return True
        return False

    def _earned(self, target: GateTarget, results: Sequence[FileResult]) -> list[FilePass]:
        gate = self._baseline.turn(target.gate).gate
        builds = Builds(gate)
        widened = [self._with_edited_files_whole(result, builds) for result in results]
        return passes_of(self._context, self._planner(target).stored, gate.toolset, widened)

    def _with_edited_files_whole(self, result: FileResult, builds: Builds) -> FileResult:
        """Which names a run could reach is judged from the unedited code.

        So if the edit brings in new names, every module that the test loaded counts as a whole.
        """
        usage = result.usage
        if usage is None:
            return result
        whole = {*usage.read, *self._control.edited}
        if self._control.adds_references:
            whole.update(usage.modules)
        modules = dict(usage.modules)
        for path in usage.modules:
            # A built module was made from the edited files, so its functions may be others too.
            if path in self._control.edited or builds.is_output(path):
                modules[path] = None
        usage = structs.replace(usage, modules=modules, read=tuple(sorted(whole)))
        return structs.replace(result, usage=usage)

    def _passes_of(self, target: GateTarget) -> dict[TestFile, list[FilePass]]:
        """The passes of each file that has any, the one that was last of use first."""
        if target not in self._file_passes:
            self._file_passes[target] = self._read_passes(target)
        return self._file_passes[target]

    def _read_passes(self, target: GateTarget) -> dict[TestFile, list[FilePass]]:
        if not target.tests:
            return {}
        key = self._key_of(target)
        trees = self._ledger.passed_trees(key)
        wanted = []
        for test in target.tests:
            for tree in trees.get(test, ()):
                wanted.append((test, tree))
        passes: dict[TestFile, list[FilePass]] = {}
        for found in self._ledger.file_passes(key, wanted):
            passes.setdefault(found.test, []).append(found)
        return passes

    def _has_pass(self, key: str, inputs: str) -> bool:
        return bool(self._ledger.gate_passes(key, [inputs]))

    def _key_of(self, target: GateTarget) -> str:
        return digest(self.key, target.catcher, target.gate)

    def _command_inputs(self, target: GateTarget) -> str:
        """Stands for the gate's inputs and for the edited files, which may not be among them."""
        edited = [self._context.tree.blobs[path] for path in self._control.edited]
        return digest(self._baseline.turn(target.gate).inputs.digest, edited)

    def _planner(self, target: GateTarget) -> "FilePlanner":
        planner = self._baseline.turn(target.gate).files
        assert planner
        return planner


def _version_of_judging() -> str:
    """Changes whenever the same run might be judged otherwise."""
    return syntax_version() + code_digest(
        "features/controls",
        "features/rules",
        "graph",
        "runners/compiling.py",
        "runners/failure_patterns.py",
        "runners/imports.py",
        "runners/places.py",
    )
