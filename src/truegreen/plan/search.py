"""Finds, for each of a gate's files, a stored pass that holds on the tree under test."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.ledger.passes import FilePass
from truegreen.model.paths import ancestors, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import UNRECORDED, ModuleLoad, Usage
from truegreen.plan.affected import Scopes
from truegreen.plan.files import CaseCounts
from truegreen.plan.inputs import GateInputs
from truegreen.plan.stored import StoredPasses

if TYPE_CHECKING:
    from truegreen.plan.reuse.validator import PassValidator

# Each tree that is compared costs time, and the less recent a pass, the less likely it is to hold.
_MOST_OLDER_TREES = 32


class PassSearch:
    """A tree that has passed is answered from its summary. Only other trees are compared."""

    def __init__(
        self, inputs: GateInputs, suite: Suite, scopes: Scopes, stored: StoredPasses
    ) -> None:
        self._inputs = inputs
        self._suite = suite
        self._scopes = scopes
        self._stored = stored
        # The pass that was found for each file that the summary does not have.
        self.holding: dict[TestFile, FilePass] = {}
        # Whether there was more to ask than the summary answers.
        self.has_searched = False
        # Every pass that was looked at. Any of them may prove that a module loads.
        self._considered: list[FilePass] = []

    def find(
        self, tests: Sequence[TestFile], may_use_other_trees: Callable[[TestFile], bool]
    ) -> dict[TestFile, CaseCounts]:
        """Those of these files that have a pass which holds, each with that pass's counts."""
        counts = {}
        if self._stored.summary:
            for test, passed, skipped in self._stored.summary.tests:
                counts[test] = CaseCounts(passed, skipped)
        waiting = [test for test in tests if test not in counts]
        if waiting and self._is_worth_a_search():
            self.has_searched = True
            self._search(waiting, may_use_other_trees)
            self._stored.lent.save()
        for test, found in self.holding.items():
            counts[test] = CaseCounts(found.passed, found.skipped)
        return {test: counts[test] for test in tests if test in counts}

    def holds(self, found: FilePass) -> bool:
        """Whether a pass holds on this tree. It need not be one of the gate's own."""
        if found.tree == self._tree:
            return not self._stored.changed_installation(found)
        return found.usage is not None and self._validator(found.test).holds(found)

    def causes(self, found: FilePass) -> Iterator[Reason]:
        """Each change that ends this pass of another tree."""
        return self._validator(found.test).causes(found)

    def known_usages(self) -> dict[TestFile, Usage]:
        """What each file used in the pass that holds for it, or else in its latest."""
        passes = self._stored.latest | self.holding
        return {test: found.usage for test, found in passes.items() if found.usage}

    def changed_installation(self, test: TestFile) -> Reason | None:
        """Something installed that the test's latest pass needs, and that has changed since."""
        found = self._latest_with_usage(test)
        if found is None:
            return None
        return self._stored.changed_installation(found)

    def changed_usage(self, test: TestFile) -> Reason | None:
        """What the test's latest pass shows to have changed: since the base, or else at all."""
        found = self._latest_with_usage(test)
        if found is None or found.tree == self._tree or self._stored.passed_on_this_tree:
            return None
        assert found.usage
        if found.usage.opaque == UNRECORDED:
            return self._opened_beyond_graph(found)
        cause = next(filter(self._is_news, self.causes(found)), None)
        if cause is None and found.usage.opaque:
            return self._change_for_opaque(found.usage.opaque)
        return cause

    def unproved_loads(self, tests: Iterable[TestFile]) -> dict[TestFile, frozenset[ModuleLoad]]:
        """For each of these, the modules that it loads and that nobody has loaded as they are."""
        unproved = {}
        for test in tests:
            found = self.holding.get(test)
            if found and (loads := self.loads_unproved_by(found)):
                unproved[test] = loads
        return unproved

    def loads_unproved_by(self, found: FilePass) -> frozenset[ModuleLoad]:
        """The same for one pass, of which only a part need hold."""
        if found.tree == self._tree:
            return frozenset()
        validator = self._validator(found.test)
        return frozenset(validator.unproved_loads(found, self._considered, self._is_holding))

    def proves_load(self, test: TestFile, usage: Usage, load: ModuleLoad) -> bool:
        """Whether a pass of this test, with this usage, proves that a changed module loads."""
        return self._validator(test).proves_load(test.file, usage, load)

    def will_prove_load(self, test: TestFile, load: ModuleLoad) -> bool:
        """Whether a test that is about to run is sure to prove that, going by its latest pass."""
        found = self._stored.latest.get(test)
        if found is None or found.usage is None:
            return False
        if not self.proves_load(test, found.usage, load):
            return False
        return self._validator(test).is_sure_to_load(found, load.path)

    @property
    def _tree(self) -> str:
        return self._stored.built_tree

    def _is_worth_a_search(self) -> bool:
        if not self._inputs.gate.reuses:
            return False
        # What a whole pass of this tree left out of its summary, it had no need of.
        return not (self._stored.summary and self._stored.passed_on_this_tree)

    def _search(
        self, tests: list[TestFile], may_use_other_trees: Callable[[TestFile], bool]
    ) -> None:
        """Try each test's latest pass, and then the older ones of those that are left."""
        waiting = []
        for test in tests:
            found = self._stored.latest.get(test)
            if found is None:
                continue
            if found.tree == self._tree and self.holds(found):
                self.holding[test] = found
            elif found.usage and may_use_other_trees(test):
                waiting.append(test)
        if not waiting:
            return
        self._considered = list(self._stored.latest.values())
        latest_trees = [found.tree for found in self._considered if found.usage]
        self._prepare(waiting, latest_trees)
        self._try([self._stored.latest[test] for test in waiting])
        self._search_older([test for test in waiting if test not in self.holding])

    def _search_older(self, tests: list[TestFile]) -> None:
        """Try everyone's second pass, then everyone's third, and so on."""
        by_age: dict[int, list[tuple[TestFile, str]]] = {}
        for test in tests:
            for age, tree in enumerate(self._stored.older_trees(test)):
                by_age.setdefault(age, []).append((test, tree))
        all_trees: dict[str, None] = {}
        for candidates in by_age.values():
            all_trees.update(dict.fromkeys(tree for _, tree in candidates))
        trees = list(all_trees)[:_MOST_OLDER_TREES]
        if not trees:
            return
        self._prepare(tests, trees)
        for candidates in by_age.values():
            passes = self._stored.read((test, tree) for test, tree in candidates if tree in trees)
            self._considered.extend(passes)
            self._try([found for found in passes if found.test not in self.holding])

    def _prepare(self, tests: Iterable[TestFile], trees: Collection[str]) -> None:
        """Have git compare all of these trees at once."""
        for project in {test.project for test in tests}:
            self._validators[project].prepare(trees)

    def _try(self, passes: list[FilePass]) -> None:
        for found in passes:
            if self._validator(found.test).holds(found):
                self.holding[found.test] = found

    def _is_holding(self, found: FilePass) -> bool:
        return found.tree == self._tree or self.holding.get(found.test) is found

    def _latest_with_usage(self, test: TestFile) -> FilePass | None:
        if not self.has_searched:
            return None
        found = self._stored.latest.get(test)
        if found is None or found.usage is None:
            return None
        return found

    def _is_news(self, cause: Reason) -> bool:
        if self._inputs.base is None:
            return True
        # Since a base, an unknown path is for the graph to judge.
        if cause.kind is Why.UNKNOWN or cause.path is None:
            return False
        return cause.path in self._changed_since_base or self._inputs.may_be_rebuilt(cause.path)

    def _opened_beyond_graph(self, found: FilePass) -> Reason | None:
        """A trace mixes up the files that ran at one time, so the graph judges what it knows."""
        if self._inputs.gate.config.browses:
            return None  # The graph takes any path for a part of the pages.
        for cause in filter(self._is_news, self.causes(found)):
            if cause.kind is not Why.OPENED or cause.path is None:
                continue
            if not any(cause.path in scope.imported for scope in self._scopes()):
                return cause
        return None

    def _change_for_opaque(self, why_opaque: str) -> Reason | None:
        """A test whose usage is not all known depends on every input."""
        base = self._inputs.base
        if base is None:
            return Reason(Why.OPAQUE, detail=why_opaque)
        if path := self._inputs.kinds.first_input(base.changes):
            return Reason(Why.OPAQUE, path, (path,), why_opaque)
        return None

    @cached_property
    def _changed_since_base(self) -> set[str]:
        """The paths that changed since the base, with their folders."""
        assert self._inputs.base
        changed = set(self._inputs.base.changes)
        for path in self._inputs.base.changes:
            changed.update(ancestors(parent(path)))
        return changed

    def _validator(self, test: TestFile) -> "PassValidator":
        return self._validators[test.project]

    @cached_property
    def _validators(self) -> dict[str, "PassValidator"]:
        # A tree that has passed compares nothing, and does not wait for these imports.
        from truegreen.plan.validation import validators_for

        return validators_for(self._inputs, self._suite, self._scopes, self._stored)
