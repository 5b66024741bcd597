"""Finds which passes of a linter's files hold on the tree under test."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from truegreen.context.built import changes_from
from truegreen.ledger.passes import FilePass
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import ModuleLoad
from truegreen.plan.affected import Scopes
from truegreen.plan.inputs import GateInputs
from truegreen.plan.linting.comparison import LintComparison
from truegreen.plan.linting.tool import Tool
from truegreen.plan.search import PassSearch
from truegreen.plan.stored import StoredPasses


class LintSearch(PassSearch):
    """Tries only each file's latest pass, since those that hold move on to each green tree."""

    def __init__(
        self, inputs: GateInputs, suite: Suite, scopes: Scopes, stored: StoredPasses
    ) -> None:
        super().__init__(inputs, suite, scopes, stored)
        # By the id of the earlier tree. None stands for a tree that git no longer has.
        self._comparisons: dict[str, LintComparison | None] = {}

    @cached_property
    def tool(self) -> Tool:
        """The gate and its files."""
        return Tool(self._inputs, self._suite)

    @cached_property
    def is_claim_refuted(self) -> bool:
        """Whether a `self_contained` tool has followed imports. Then it may have for any pass."""
        if not self.tool.self_contained:
            return False
        passes = (
            found for test, found in self._stored.latest.items() if test.file in self.tool.files
        )
        return any(found.usage and found.usage.follows_imports for found in passes)

    def holds(self, found: FilePass) -> bool:
        """Whether a pass holds on this tree."""
        if found.tree == self._tree:
            return not self._stored.changed_installation(found)
        if found.usage is None or self._compared_with(found.tree) is None:
            return False
        return next(self.causes(found), None) is None

    def causes(self, found: FilePass) -> Iterator[Reason]:
        """What ends this pass of another tree."""
        if reason := self._stored.changed_installation(found):
            yield reason
        comparison = self._compared_with(found.tree)
        if comparison is None or found.usage is None:
            return
        follows = found.usage.follows_imports or self.is_claim_refuted
        if reason := comparison.cause(found.test.file, found.usage, follows_imports=follows):
            yield reason

    def changed_usage(self, test: TestFile) -> Reason | None:
        """What ends the file's latest pass. A named base speaks for all that came before it."""
        found = self._latest_with_usage(test)
        if found is None or found.tree == self._tree or self._stored.passed_on_this_tree:
            return None
        if self._inputs.base and self._inputs.base.named:
            return None
        return next(self.causes(found), None)

    def changed_since_base(self, test: TestFile) -> Reason | None:
        """What may have reached a file that was green at the base, by a run with no record."""
        base = self._inputs.base
        assert base
        comparison = self._compared_with(base.tree.id)
        if comparison is None:
            return Reason(Why.NO_BASE)
        follows = not self.tool.self_contained or self.is_claim_refuted
        return comparison.cause(test.file, None, follows_imports=follows)

    def loads_unproved_by(self, found: FilePass) -> frozenset[ModuleLoad]:
        """None, since every file counts whole."""
        return frozenset()

    def _search(
        self, tests: list[TestFile], may_use_other_trees: Callable[[TestFile], bool]
    ) -> None:
        passes = [self._stored.latest[test] for test in tests if test in self._stored.latest]
        self._compare({found.tree for found in passes if found.usage} - {self._tree})
        for found in passes:
            may_hold = found.tree == self._tree or may_use_other_trees(found.test)
            if may_hold and self.holds(found):
                self.holding[found.test] = found

    def _compared_with(self, tree: str) -> LintComparison | None:
        if tree not in self._comparisons:
            self._compare([tree])
        return self._comparisons[tree]

    def _compare(self, trees: Collection[str]) -> None:
        store = self.tool.context.repository.store
        self._comparisons.update(dict.fromkeys(trees))
        for tree, changes in changes_from(self.tool.tree, trees).items():
            self._comparisons[tree] = LintComparison(self.tool, store.tree(tree), changes)
