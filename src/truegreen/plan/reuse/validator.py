"""Finds, among each test's passes on other trees, one that holds on this one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain

from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.plan import THROUGH_LOADING, Reason, Why
from truegreen.model.usage import BY_RUNNER, Usage
from truegreen.plan.reuse.comparison import Comparison, GateContext
from truegreen.plan.reuse.context import ProjectContext
from truegreen.plan.reuse.modules import Edits
from truegreen.plan.reuse.witnesses import ModuleLoad

# How each of some trees differs from the one under test. It leaves out those that cannot be read.
Differences = Callable[[Collection[str]], Mapping[str, Mapping[str, Change]]]


class PassValidator:
    """For one project. `changed_lent` names an installed file that a pass used and that has changed since."""

    def __init__(
        self,
        gate: GateContext,
        sources: ProjectContext,
        differences: Differences,
        changed_lent: Callable[[FilePass], str | None],
    ) -> None:
        self._gate, self._sources = gate, sources
        self._differences, self._changed_lent = differences, changed_lent
        self._edits = Edits(sources)
        self._comparisons: dict[str, Comparison | None] = {}
        self._proved: dict[ModuleLoad, bool] = {}

    def prepare(self, trees: Iterable[str]) -> None:
        """Preparing many trees first is much faster than judging passes one by one."""
        wanted = set(trees) - self._comparisons.keys()
        found = self._differences(wanted) if wanted else {}
        for tree in wanted:
            self._comparisons[tree] = (
                Comparison(self._gate, self._sources, self._edits, found[tree])
                if tree in found
                else None
            )

    def holds(self, found: FilePass) -> bool:
        is_judged = (
            self._comparison(found) is not None
            and found.usage is not None
            and not found.usage.opaque
        )
        return is_judged and next(self.causes(found), None) is None

    def causes(self, found: FilePass) -> Iterator[Reason]:
        """There are none, and the pass doesn't hold either, if its tree cannot be read or its record is not whole."""
        path, comparison, usage = self._changed_lent(found), self._comparison(found), found.usage
        lent = [Reason(Why.LENT, path, (path,))] if path else []
        if comparison is None or usage is None or usage.opaque:
            return iter(lent)
        return chain(lent, comparison.causes(found.test.file, usage, found.lent))

    def unproved_loads(
        self, found: FilePass, others: Collection[FilePass], holding: Callable[[FilePass], bool]
    ) -> set[ModuleLoad]:
        """The modules that changed since this pass loaded them, and that no other pass has loaded as they are."""
        comparison = self._comparison(found)
        if comparison is None or found.usage is None:
            return set()
        loads: set[ModuleLoad] = set()
        for path in comparison.changes.keys() & found.usage.modules.keys():
            loads.update(map(comparison.module(path).load_under, found.usage.loaders_of(path)))
        for load in loads - self._proved.keys():
            self._proved[load] = self._is_proved(load, others, holding)
        return {load for load in loads if not self._proved[load]}

    def proves_load(self, test: str, usage: Usage, load: ModuleLoad) -> bool:
        """Whether a test that passed with this record shows that the module loads, and has not hidden its error.

        A runtime links a module before it starts it. A runner's own compiler may start one whose new import then
        fails, so there the test must come by it through `import` statements, whose errors cannot be caught.
        """
        if load.loader not in usage.loaders_of(load.path):
            return False
        if load.has_new_requests and load.loader.startswith(BY_RUNNER):
            return any(
                self._edits.surely_loads(start, load.path)
                for start in (test, *self._sources.project.setup)
            )
        return True

    def is_sure_to_load(self, found: FilePass, path: str) -> bool:
        """A test for which nothing else has changed does what it did, at least until it has loaded that module."""
        causes = self.causes(found)
        first = next(causes, None)
        return first is not None and all(
            c.path == path and c.kind in THROUGH_LOADING for c in chain([first], causes)
        )

    def _is_proved(
        self, load: ModuleLoad, others: Collection[FilePass], holding: Callable[[FilePass], bool]
    ) -> bool:
        """Whether new imports link depends on other files too, so then only a pass that holds is proof."""
        for other in others:
            if other.test.project != self._sources.project.name or other.usage is None:
                continue
            if not self.proves_load(other.test.file, other.usage, load):
                continue
            since = self._comparison(other)
            is_current = (
                since is not None and load.path not in since.changes and not since.for_everyone
            )
            if is_current and (holding(other) or not load.is_rewired):
                return True
        return False

    def _comparison(self, found: FilePass) -> Comparison | None:
        self.prepare([found.tree])
        return self._comparisons[found.tree]
