"""What the ledger knows about one gate's tests."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.check.bases import Base
from truegreen.check.subject import Subject
from truegreen.ledger.lent import LentFiles
from truegreen.ledger.passes import FilePass
from truegreen.model.paths import ancestors, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.plan.affected import Scopes

if TYPE_CHECKING:
    from truegreen.plan.reuse.validator import PassValidator

# Each tree that is compared costs time, and the less recent a pass, the less likely it is to hold.
_MOST_OLDER_TREES = 32


class Recall:
    """A tree that has passed is answered from one row. Only other trees are compared, and only they cost imports."""

    def __init__(self, subject: Subject, suite: Suite, scopes: Scopes) -> None:
        self.suite, self.scopes = suite, scopes
        self.subject, self._session = subject, subject.session
        self._tree = subject.session.tree.id
        self.began_ns = time.time_ns()
        self.lent = LentFiles(subject.toolset.source, self._session.cache)
        settled = self._session.ledger.settled(subject.key, self._tree) if subject.reuses else None
        self.settled = settled if settled and not self.lent.first_changed(settled.lent) else None
        # The pass that holds for each test that is not settled.
        self.holding: dict[TestFile, FilePass] = {}
        # The tests that are reused on a saved plan's word, with the modules that it has not seen load as they are.
        self.vouched: dict[TestFile, set[ModuleLoad]] = {}
        self._seen: list[FilePass] = []
        self._changed: set[str] | None = None
        # Whether there was more to ask than `settled` answers.
        self.searched = False

    def reusable(
        self, tests: Sequence[TestFile], may_travel: Callable[[TestFile], bool]
    ) -> dict[TestFile, tuple[int, int]]:
        """The cases that passed and were skipped, for each test with a pass that holds.

        One that was earned on another tree counts only where `may_travel` says so.
        """
        counts = (
            {test: (passed, skipped) for test, passed, skipped in self.settled.tests}
            if self.settled
            else {}
        )
        waiting = [test for test in tests if test not in counts]
        if waiting and self.subject.reuses and not (self.settled and self.gate_passed_here):
            self.searched = True
            self._search([test for test in waiting if test in self.latest], may_travel)
            self.lent.save()
        counts |= {test: (found.passed, found.skipped) for test, found in self.holding.items()}
        return {test: counts[test] for test in tests if test in counts}

    @cached_property
    def failed_last(self) -> set[TestFile]:
        return {
            test
            for test, last in self._session.ledger.history(self.subject.name).items()
            if last.failed
        }

    @cached_property
    def gate_passed_here(self) -> bool:
        return self.subject.reuses and bool(
            self._session.ledger.gate_passes(self.subject.key, [self._tree])
        )

    @cached_property
    def latest(self) -> dict[TestFile, FilePass]:
        """Each test's pass on this tree, or else the one that was last of use. Tests that are gone are among them."""
        found = self._fetch(names[0] for names in self._names)
        return {one.test: one for one in found}

    def all_passes(self) -> list[FilePass]:
        return self._fetch(name for names in self._names for name in names)

    def evidence(self, test: TestFile) -> Reason | None:
        """What a test's latest pass shows to have changed for it: since the base if there is one, or else at all."""
        found = self.latest.get(test) if self.searched else None
        if found is None or found.usage is None:
            return None
        if lent := self.lent.first_changed(found.lent):
            return Reason(Why.LENT, lent, (lent,))
        if found.tree == self._tree or self.gate_passed_here:
            return None
        base = self.subject.base
        if found.usage.opaque:
            path = next(filter(self.subject.kinds.inputs(), base.changes), None) if base else None
            return (
                Reason(Why.OPAQUE, path, (path,) if path else (), found.usage.opaque)
                if path or not base
                else None
            )
        causes = self._judges[test.project].causes(found)
        if base is None:
            return next(causes, None)
        since = self._since(base)
        return next(
            (cause for cause in causes if cause.kind is not Why.UNKNOWN and cause.path in since),
            None,
        )

    def records(self) -> dict[TestFile, Usage]:
        """What each test is known to use: by the pass that holds, or else by its latest."""
        return {
            test: found.usage for test, found in (self.latest | self.holding).items() if found.usage
        }

    def holds(self, found: FilePass) -> bool:
        """For a record that is none of the gate's own passes."""
        if found.tree == self._tree:
            return not self.lent.first_changed(found.lent)
        return found.usage is not None and self._judges[found.test.project].holds(found)

    def causes(self, found: FilePass) -> Iterator[Reason]:
        return self._judges[found.test.project].causes(found)

    def unproved(self, tests: Iterable[TestFile]) -> dict[TestFile, set[ModuleLoad]]:
        """For each reusable test, the modules that it loads and that have not been seen to load as they are."""
        tests = list(tests)
        travelled = [
            found
            for test in tests
            if (found := self.holding.get(test)) and found.tree != self._tree
        ]
        vouched = {test: self.vouched[test] for test in tests if test in self.vouched}
        return vouched | {
            found.test: loads for found in travelled if (loads := self._unproved(found))
        }

    def shows(self, test: TestFile, usage: Usage, load: ModuleLoad) -> bool:
        """Whether a pass of this test, with this record, proves that a changed module loads."""
        return self._judges[test.project].proves_load(test.file, usage, load)

    def will_show(self, test: TestFile, load: ModuleLoad) -> bool:
        """Whether a test that is about to run is sure to prove that, going by its latest pass."""
        found = self.latest.get(test)
        if found is None or found.usage is None or not self.shows(test, found.usage, load):
            return False
        return self._judges[test.project].is_sure_to_load(found, load.path)

    def _search(self, tests: list[TestFile], may_travel: Callable[[TestFile], bool]) -> None:
        """Try every test's latest pass, then the one before for those that are left, and so on."""
        for found in (self.latest[test] for test in tests):
            if found.tree == self._tree and not self.lent.first_changed(found.lent):
                self.holding[found.test] = found
        waiting = {
            test
            for test in tests
            if test not in self.holding and self.latest[test].usage and may_travel(test)
        }
        if not waiting:
            return
        self._seen = list(self.latest.values())
        self._try([self.latest[test] for test in waiting])
        older = [self._older_names[test] for test in waiting - self.holding.keys()]
        by_age = [
            [names[age] for names in older if age < len(names)]
            for age in range(max(map(len, older), default=0))
        ]
        trees = list(dict.fromkeys(_tree_of(name) for names in by_age for name in names))[
            :_MOST_OLDER_TREES
        ]
        for project in {test.project for test in waiting} if trees else ():
            self._judges[project].prepare(trees)
        for names in by_age:
            passes = self._fetch(name for name in names if _tree_of(name) in trees)
            self._seen += passes
            self._try([found for found in passes if found.test not in self.holding])

    def _try(self, passes: list[FilePass]) -> None:
        for project in {found.test.project for found in passes}:
            self._judges[project].prepare(
                found.tree for found in self.latest.values() if found.usage
            )
        self.holding |= {
            found.test: found for found in passes if self._judges[found.test.project].holds(found)
        }

    def _unproved(self, found: FilePass) -> set[ModuleLoad]:
        return self._judges[found.test.project].unproved_loads(found, self._seen, self._is_holding)

    def _is_holding(self, found: FilePass) -> bool:
        return found.tree == self._tree or self.holding.get(found.test) is found

    @cached_property
    def _names(self) -> list[list[tuple[TestFile, str]]]:
        trees = self._session.ledger.passed_trees(self.subject.key) if self.subject.reuses else {}
        names = [[(test, tree) for tree in own] for test, own in trees.items()]
        return [sorted(own, key=lambda name: _tree_of(name) != self._tree) for own in names]

    @cached_property
    def _older_names(self) -> dict[TestFile, list[tuple[TestFile, str]]]:
        by_first = {names[0]: names[1:] for names in self._names}
        return {test: by_first[test, found.tree] for test, found in self.latest.items()}

    def _fetch(self, names: Iterable[tuple[TestFile, str]]) -> list[FilePass]:
        wanted = list(names)
        return self._session.ledger.file_passes(self.subject.key, wanted) if wanted else []

    @cached_property
    def _judges(self) -> dict[str, "PassValidator"]:
        from truegreen.check.judges import judges_of

        return judges_of(self.subject, self)

    def _since(self, base: Base) -> Collection[str]:
        """The paths that changed since the base, with their folders."""
        if self._changed is None:
            self._changed = {
                *base.changes,
                *(folder for path in base.changes for folder in ancestors(parent(path))),
            }
        return self._changed


def _tree_of(name: tuple[TestFile, str]) -> str:
    return name[1]
