"""Sees to it that a changed module is still loaded once.

A test's pass can outlive an edit to a function that the test never ran. But the edit may also keep
the whole module from loading. So the pass is reused only if some test, the *witness*, loads the
edited module under the same loader.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from msgspec import structs

from truegreen.ledger.passes import FilePass
from truegreen.model.gate import GatePlan, TestDecision
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.plan.reuse.witnesses import pick_witnesses

# For each test, the loads that must be seen for its pass to count.
Awaited = Mapping[TestFile, frozenset[ModuleLoad]]


class LoadFacts(Protocol):
    """What the ledger's passes show about which tests load which modules."""

    @property
    def holding(self) -> Mapping[TestFile, FilePass]:
        """The pass that each reusable test would reuse."""

    def unproved_loads(self, tests: Iterable[TestFile]) -> Awaited:
        """For each of these, the modules that it loads and that nobody has loaded as they are."""

    def proves_load(self, test: TestFile, usage: Usage, load: ModuleLoad) -> bool:
        """Whether a pass of this test, with this usage, proves that the module loads."""

    def will_prove_load(self, test: TestFile, load: ModuleLoad) -> bool:
        """Whether a test that is about to run is sure to prove that, going by its latest pass."""


def with_awaited_loads(plan: GatePlan, facts: LoadFacts) -> GatePlan:
    """The plan in which each reused file says which loads it waits for."""
    reused = [decision for decision in plan.tests if decision.action is Action.REUSE]
    awaited = facts.unproved_loads(decision.test for decision in reused)
    return plan.with_tests(
        structs.replace(decision, awaits=awaited[decision.test])
        for decision in reused
        if decision.test in awaited
    )


def choose_witnesses(plan: GatePlan, facts: LoadFacts) -> dict[TestFile, Reason]:
    """The fewest and cheapest reused files that must run, so that every awaited load is seen."""
    decisions = {decision.test: decision for decision in plan.tests}

    def can_prove(test: TestFile, load: ModuleLoad) -> bool:
        usage = _held_usage(facts, test)
        return usage is None or facts.proves_load(test, usage, load)

    def cost(test: TestFile) -> tuple[bool, int, float]:
        return _cost(decisions[test], facts)

    witnesses = {}
    for project in {decision.test.project for decision in plan.tests if decision.awaits}:
        own = [decision for decision in plan.tests if decision.test.project == project]
        coming = _loads_to_come(own, plan.promised_modules, facts)
        waiting = {
            decision.test: set(decision.awaits - coming) for decision in own if decision.awaits
        }
        for test, load in pick_witnesses(waiting, can_prove, cost).items():
            witnesses[test] = _reason(test, load)
    return witnesses


def unwitnessed(
    plan: GatePlan, usages: Mapping[TestFile, Usage], facts: LoadFacts
) -> dict[TestFile, Reason]:
    """After a round: every reused file that waits for a load which the run has not shown."""
    awaited = {decision.test: decision.awaits for decision in plan.tests if decision.awaits}
    left = still_awaited(awaited, usages, facts)
    return {test: _reason(test, min(loads)) for test, loads in left.items()}


def still_awaited(awaited: Awaited, usages: Mapping[TestFile, Usage], facts: LoadFacts) -> Awaited:
    """What is left of `awaited` once the tests with these usages have passed."""
    is_proved: dict[tuple[str, ModuleLoad], bool] = {}
    left = {}
    for test, loads in awaited.items():
        for load in loads:
            if (test.project, load) not in is_proved:
                is_proved[test.project, load] = _was_proved(test.project, load, usages, facts)
        unproved = frozenset(load for load in loads if not is_proved[test.project, load])
        if unproved:
            left[test] = unproved
    return left


def _was_proved(
    project: str, load: ModuleLoad, usages: Mapping[TestFile, Usage], facts: LoadFacts
) -> bool:
    for test, usage in usages.items():
        if test.project == project and facts.proves_load(test, usage, load):
            return True
    return False


def _loads_to_come(
    decisions: list[TestDecision], promised: Collection[str], facts: LoadFacts
) -> set[ModuleLoad]:
    """The awaited loads that files which run anyway should show. `unwitnessed` holds them to it."""
    running = [one.test for one in decisions if one.runs and not one.quarantined]
    awaited: set[ModuleLoad] = set()
    for decision in decisions:
        awaited |= decision.awaits
    coming = set()
    for load in awaited:
        if load.path in promised or any(facts.will_prove_load(test, load) for test in running):
            coming.add(load)
    return coming


def _cost(decision: TestDecision, facts: LoadFacts) -> tuple[bool, int, float]:
    """A quarantined file is the last choice, then one that brings company, then a slow one."""
    is_quarantined = bool(decision.quarantined)
    held = facts.holding.get(decision.test)
    if held is None:
        return is_quarantined, 0, 0.0
    companions = 0
    if held.usage:
        companions = sum(how != "import" for how in held.usage.follows.values())
    return is_quarantined, companions, held.seconds


def _held_usage(facts: LoadFacts, test: TestFile) -> Usage | None:
    held = facts.holding.get(test)
    if held is None:
        return None
    return held.usage


def _reason(test: TestFile, load: ModuleLoad) -> Reason:
    return Reason(Why.WITNESS, load.path, (load.path, test.file))
