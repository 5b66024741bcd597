"""Finds, among each test's passes on other trees, one that holds on this one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain

from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.plan import THROUGH_LOADING, Reason, Why
from truegreen.select.reuse.comparison import Comparison, GateFacts
from truegreen.select.reuse.modules import Edits
from truegreen.select.reuse.sources import Sources

# How each of some trees differs from the one under test. It leaves out those that cannot be read.
Differences = Callable[[Collection[str]], Mapping[str, Mapping[str, Change]]]


class Judge:
    """For one project. `changed_lent` names an installed file that a pass used and that has changed since."""

    def __init__(
        self,
        gate: GateFacts,
        sources: Sources,
        differences: Differences,
        changed_lent: Callable[[FilePass], str | None],
    ) -> None:
        self._gate, self._sources = gate, sources
        self._differences, self._changed_lent = differences, changed_lent
        self._edits = Edits(sources)
        self._comparisons: dict[str, Comparison | None] = {}
        self._proved: dict[tuple[str, bool], bool] = {}

    def prepare(self, trees: Iterable[str]) -> None:
        """Preparing many trees first is much faster than judging passes one by one."""
        wanted = set(trees) - self._comparisons.keys()
        found = self._differences(wanted) if wanted else {}
        for tree in wanted:
            self._comparisons[tree] = (
                Comparison(self._gate, self._sources, self._edits, found[tree]) if tree in found else None
            )

    def holds(self, found: FilePass) -> bool:
        is_judged = self._comparison(found) is not None and found.usage is not None and not found.usage.opaque
        return is_judged and next(self.causes(found), None) is None

    def causes(self, found: FilePass) -> Iterator[Reason]:
        """There are none, and the pass doesn't hold either, if its tree cannot be read or its record is not whole."""
        path, comparison, usage = self._changed_lent(found), self._comparison(found), found.usage
        lent = [Reason(Why.LENT, path, (path,))] if path else []
        if comparison is None or usage is None or usage.opaque:
            return iter(lent)
        return chain(lent, comparison.causes(found.test.file, usage, found.lent))

    def unproved(self, found: FilePass, others: Collection[FilePass], holding: Callable[[FilePass], bool]) -> set[str]:
        """The modules that changed since this pass loaded them, and that no other pass has loaded as they are."""
        comparison = self._comparison(found)
        if comparison is None or found.usage is None:
            return set()
        changed = comparison.changes.keys() & found.usage.modules.keys()
        claims = {(path, comparison.module(path).may_not_link) for path in changed}
        self._proved |= {claim: self._proves(*claim, others, holding) for claim in claims - self._proved.keys()}
        return {path for path, may_not_link in claims if not self._proved[path, may_not_link]}

    def is_sure_to_load(self, found: FilePass, path: str) -> bool:
        """A test for which nothing else has changed does what it did, at least until it has loaded that module."""
        causes = self.causes(found)
        first = next(causes, None)
        return first is not None and all(c.path == path and c.kind in THROUGH_LOADING for c in chain([first], causes))

    def _proves(
        self, path: str, may_not_link: bool, others: Collection[FilePass], holding: Callable[[FilePass], bool]
    ) -> bool:
        """Whether new imports link depends on other files too, so then only a pass that holds is proof."""
        for other in others:
            is_own = other.test.project == self._sources.project.name
            if is_own and other.usage and path in other.usage.modules and (since := self._comparison(other)):
                is_current = path not in since.changes and not since.for_everyone
                if is_current and (holding(other) or not may_not_link):
                    return True
        return False

    def _comparison(self, found: FilePass) -> Comparison | None:
        self.prepare([found.tree])
        return self._comparisons[found.tree]
