"""Says whether a pass from another tree holds on the tree under test."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.plan import THROUGH_LOADING, Reason
from truegreen.model.usage import BY_RUNNER, ModuleLoad, Usage
from truegreen.plan.reuse.comparison import Comparison
from truegreen.plan.reuse.context import GateContext, ProjectContext
from truegreen.plan.reuse.import_order import ImportOrder
from truegreen.plan.reuse.modules import ModuleEdits

# How each of some trees differs from the one under test. It leaves out those that cannot be read.
Differences = Callable[[Collection[str]], Mapping[str, Mapping[str, Change]]]


class PassValidator:
    """Validates the passes of one project's tests.

    Leaving a test out takes two things. Its pass must hold (`holds`), and each changed module that
    it loaded must be seen to load still (`unproved_loads`), since a syntax error can hide in a
    function that never ran.

    `changed_installation` names something installed that a pass needs and that has changed since.
    """

    def __init__(
        self,
        gate: GateContext,
        context: ProjectContext,
        differences: Differences,
        changed_installation: Callable[[FilePass], Reason | None],
    ) -> None:
        self._gate = gate
        self._context = context
        self._differences = differences
        self._changed_installation = changed_installation
        self._import_order = ImportOrder(context)
        self._edits = ModuleEdits(context, self._import_order)
        # By the id of the earlier tree. None stands for a tree that git no longer has.
        self._comparisons: dict[str, Comparison | None] = {}
        self._is_proved: dict[ModuleLoad, bool] = {}

    def prepare(self, trees: Iterable[str]) -> None:
        """Compare many earlier trees at once, which is much faster than one for each pass."""
        wanted = set(trees) - self._comparisons.keys()
        if not wanted:
            return
        differences = self._differences(wanted)
        for tree in wanted:
            self._comparisons[tree] = None
            if tree in differences:
                changes = differences[tree]
                self._comparisons[tree] = Comparison(
                    self._gate, self._context, self._edits, tree, changes
                )

    def holds(self, found: FilePass) -> bool:
        """Whether nothing that the test used has changed since this pass.

        That takes a tree to compare with, a record or a trace of all that it did, and no cause.
        """
        if self._comparison_with(found) is None:
            return False
        if found.usage is None or not found.usage.is_complete:
            return False
        return next(self.causes(found), None) is None

    def causes(self, found: FilePass) -> Iterator[Reason]:
        """The changes that may reach the test, each worked out only when it is asked for.

        To have none is not enough for a pass to hold: one whose tree cannot be read, or whose
        record is incomplete, may have none either. Ask `holds` for that.
        """
        if reason := self._changed_installation(found):
            yield reason
        comparison = self._comparison_with(found)
        usage = found.usage
        if comparison is None or usage is None or not usage.is_complete:
            return
        yield from comparison.causes(found.test.file, usage, found.lent)

    def unproved_loads(
        self, found: FilePass, others: Collection[FilePass], holding: Callable[[FilePass], bool]
    ) -> set[ModuleLoad]:
        """The modules that changed since this pass loaded them, and still need a witness.

        Those that one of the `others` has loaded as they are now need none. `holding` tells
        whether such a pass holds.
        """
        comparison = self._comparison_with(found)
        if comparison is None or found.usage is None:
            return set()

        loads = set()
        for path in comparison.changes.keys() & found.usage.modules.keys():
            for loader in found.usage.loaders_of(path):
                loads.add(comparison.module_change(path).load_under(loader))

        for load in loads - self._is_proved.keys():
            proofs = (self._is_proof(other, load, holding) for other in others)
            self._is_proved[load] = any(proofs)
        return {load for load in loads if not self._is_proved[load]}

    def proves_load(self, test: str, usage: Usage, load: ModuleLoad) -> bool:
        """Whether a test that passed with this record loaded the module, and hid no error of it.

        A runtime links a module before it starts it. A runner's own compiler may start one whose
        new import then fails. So there the test must come by the module through `import`
        statements, whose errors cannot be caught.
        """
        if load.loader not in usage.loaders_of(load.path):
            return False
        if load.must_finish and load.path in usage.exposed:
            return False  # It may have run as a script, and failed.
        if not load.has_new_requests or not load.loader.startswith(BY_RUNNER):
            return True
        starts = (test, *self._context.project.setup)
        return any(self._import_order.surely_loads(start, load.path) for start in starts)

    def is_sure_to_load(self, found: FilePass, path: str) -> bool:
        """Whether the test must run because of this module alone, and so will load it again.

        A test for which nothing else has changed does what it did, at least until it has loaded
        that module.
        """
        has_cause = False
        for cause in self.causes(found):
            if cause.path != path or cause.kind not in THROUGH_LOADING:
                return False
            has_cause = True
        return has_cause

    def _is_proof(
        self, other: FilePass, load: ModuleLoad, holding: Callable[[FilePass], bool]
    ) -> bool:
        """Whether another pass has loaded the very version of the module that is under test."""
        if other.test.project != self._context.project.name or other.usage is None:
            return False
        if not self.proves_load(other.test.file, other.usage, load):
            return False
        comparison = self._comparison_with(other)
        if comparison is None or load.path in comparison.changes:
            return False
        if any(comparison.causes_in_settings(other.usage)) or self._changed_installation(other):
            return False
        # Whether new imports link depends on other files too, which must then be unchanged.
        return holding(other) or not load.is_rewired

    def _comparison_with(self, found: FilePass) -> Comparison | None:
        self.prepare([found.tree])
        return self._comparisons[found.tree]
