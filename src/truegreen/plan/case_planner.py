"""Applies `plan.cases` to a gate's plan, and afterwards to the result of its first round."""

from collections.abc import Mapping, Sequence
from functools import cache

from msgspec import structs

from truegreen.context.built import changes_from
from truegreen.context.tree import TreeContext
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.cases import CaseUsage, imprints_of
from truegreen.model.gate import GatePlan, GateResult, ReusedCases, Round, TestDecision
from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.plan.carrying_over import Renumbering, carried_over
from truegreen.plan.cases import bears_out, holding_cases, with_earlier_imprints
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
        self._holding = cache(lambda test: holding_cases(passes[test], search.holds))

    def narrow(self, plan: GatePlan) -> GatePlan:
        """The plan in which the files that run leave out the cases whose passes hold."""
        unmet = company_after(plan, {}, self._facts).unmet(self._passes)
        reusable = {}
        for test in self._passes:
            if test in unmet:
                continue
            if cases := [case for case in self._holding(test) if not case.leaves]:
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
        result = result.with_usages(self._with_earlier_imprints(ended, result.usages))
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
            # The cases that ran have met what this run left, which may not be known.
            imprints = whole[test].imprints | fresh[test].imprints
            usage = structs.replace(whole[test], imprints=imprints)
            files[test] = structs.replace(files[test], usage=usage, is_part=False)
        return structs.replace(result, files=files)

    def _with_earlier_imprints(
        self, ended: Round, fresh: Mapping[TestFile, Usage]
    ) -> dict[TestFile, Usage]:
        """The round's usages with steady imprints, for the files that met the same as before."""
        steady = {}
        as_met_before = {}
        for test in (decision.test for decision in ended.tests):
            if test not in fresh or test not in self._passes:
                continue
            before = self._usage_of(test)
            if not imprints_of(before.cases):
                continue
            cases = with_earlier_imprints(before.cases, fresh[test].cases, self._holding(test))
            steady[test] = structs.replace(fresh[test], cases=cases)
            as_met_before[test] = structs.replace(
                steady[test], follows=before.follows, met=before.met, imprints=before.imprints
            )
        company = company_after(ended.plan, {**fresh, **as_met_before}, self._facts)
        unmet = company.unmet(steady)
        return {test: usage for test, usage in steady.items() if test not in unmet}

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
        return self._usage_of(test).cases

    def _usage_of(self, test: TestFile) -> Usage:
        usage = self._passes[test].usage
        assert usage
        return usage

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
