"""Applies `plan.cases` to a gate's plan, and afterwards to the result of its first round."""

from collections.abc import Mapping, Sequence
from functools import cache

from msgspec import structs

from truegreen.context.built import changes_from
from truegreen.context.tree import TreeContext
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.cases import CaseUsage
from truegreen.model.gate import GatePlan, GateResult, ReusedCases, Round, TestDecision
from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.plan.carrying_over import Renumbering, carried_over
from truegreen.plan.cases import bears_out, reusable_cases
from truegreen.plan.search import PassSearch
from truegreen.plan.widening import SuiteFacts, company_after
from truegreen.plan.witnessing import still_awaited


class CasePlanner:
    """`passes` has a pass with cases for some files that run. `context` is the built tree's."""

    def __init__(
        self,
        context: TreeContext,
        passes: Mapping[TestFile, FilePass],
        search: PassSearch,
        facts: SuiteFacts,
    ) -> None:
        self._context = context
        self._passes = passes
        self._search = search
        self._facts = facts
        self._fingerprints = Fingerprints(context.tree, context.cache)
        self._renumbering = cache(self._renumbering_since)

    def narrow(self, plan: GatePlan) -> GatePlan:
        """The plan in which the files that run leave out the cases whose passes hold."""
        unmet = company_after(plan, {}, self._facts).unmet(self._passes)
        reusable = {}
        for test, found in self._passes.items():
            if test not in unmet and (cases := reusable_cases(found, self._search.holds)):
                reusable[test] = cases
        awaits = {test: self._search.loads_unproved_by(self._passes[test]) for test in reusable}
        for path in {load.path for loads in awaits.values() for load in loads}:
            self._keep_a_witness(path, reusable)
        return plan.with_tests(
            self._narrowed(decision, reusable[decision.test], awaits[decision.test])
            for decision in plan.running
            if reusable.get(decision.test)
        )

    def put_together(self, ended: Round, result: GateResult) -> GateResult:
        """The result in which each file that ran in part is whole, if its run bore the plan out."""
        fresh = result.usages
        reused = {one.test: one.reused_cases for one in ended.tests if one.reused_cases}
        awaited = {test: cases.awaits for test, cases in reused.items()}
        waiting = still_awaited(awaited, fresh, self._search)
        whole = {}
        for test in reused.keys() & fresh.keys() - waiting.keys():
            if result.files[test].is_part and (usage := self._whole_usage(test, fresh[test])):
                whole[test] = usage
        unmet = company_after(ended.plan, fresh | whole, self._facts).unmet(whole)
        files = dict(result.files)
        for test in whole.keys() - unmet.keys():
            files[test] = structs.replace(files[test], usage=whole[test], is_part=False)
        return structs.replace(result, files=files)

    def _keep_a_witness(self, path: str, reusable: dict[TestFile, list[CaseUsage]]) -> None:
        """Only a case may load a changed module. So let one run that uses it, unless one does."""
        users = []
        for test, cases in reusable.items():
            left_out = {case.name for case in cases}
            for case in self._cases_of(test):
                if path in case.functions and case.name not in left_out:
                    return
                if path in case.functions:
                    users.append((test, case))
        for test, case in users[:1]:
            if path != test.file:
                reusable[test].remove(case)

    def _narrowed(
        self, decision: TestDecision, cases: Sequence[CaseUsage], awaits: frozenset[ModuleLoad]
    ) -> TestDecision:
        reused = ReusedCases(
            passed={case.name: case.passed for case in cases},
            others=len(self._cases_of(decision.test)) - len(cases),
            awaits=awaits,
            seconds=self._passes[decision.test].seconds,
        )
        return structs.replace(decision, reused_cases=reused)

    def _cases_of(self, test: TestFile) -> Sequence[CaseUsage]:
        usage = self._passes[test].usage
        assert usage
        return usage.cases

    def _whole_usage(self, test: TestFile, fresh: Usage) -> Usage | None:
        if not bears_out(self._cases_of(test), fresh.cases):
            return None
        found = self._passes[test]
        renumbering = self._renumbering(found.tree)
        if renumbering is None:
            return None
        return carried_over(found, fresh, renumbering)

    def _renumbering_since(self, tree: str) -> Renumbering | None:
        if tree == self._context.tree.id:
            return Renumbering({}, self._fingerprints)
        changes = changes_from(self._context.tree, {tree}).get(tree)
        if changes is None:
            return None
        return Renumbering(changes, self._fingerprints)
