"""Adds to a plan the files that must run for the sake of others, before the run and after a round.

Nothing here ever leaves a file out.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from truegreen.model.gate import Basis, GatePlan, GateResult, Round, TestDecision, further_round
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.plan.company import Company, unknown_influences
from truegreen.plan.witnessing import (
    LoadFacts,
    choose_witnesses,
    still_awaited,
    unwitnessed,
    with_awaited_loads,
)

# The last round is a run of every file, which leaves nothing to follow up.
_MOST_ROUNDS = 3


class SuiteFacts(Protocol):
    """What is asked about a gate's files as a group."""

    @property
    def loads(self) -> LoadFacts:
        """Which tests load which modules."""

    @property
    def files_can_interact(self) -> bool:
        """Whether one file can affect another in a way that usages show. Not so for `each`."""

    @property
    def shares_process(self) -> bool:
        """Whether the files run in one process."""

    @property
    def shared_service(self) -> str | None:
        """The name of a service in which any file may leave something for any other."""

    @property
    def answers_for_threshold(self) -> bool:
        """Whether this check must apply the runner's own coverage threshold."""

    @property
    def passed_on_this_tree(self) -> bool:
        """Whether the whole gate has passed on this very tree, under the same key."""

    def threshold_is_known_met(self) -> bool:
        """Whether it was met on a tree that differs in nothing that coverage counts."""

    def known_usages(self) -> Mapping[TestFile, Usage]:
        """What each file used in the pass that holds for it, or else in its latest."""

    def known_seconds(self) -> Mapping[TestFile, float]:
        """How long each file took when it last ran."""

    def lost_module(self) -> bool:
        """Whether the change removes a module of the runner's language."""

    def is_tracked(self, path: str) -> bool:
        """Whether this is a file or a folder of the tree."""


def widen(plan: GatePlan, facts: SuiteFacts) -> GatePlan:
    """The plan with every file that its first round is known to need."""
    plan = plan.also_running(_for_threshold(plan, facts))
    plan = with_awaited_loads(plan, facts.loads)
    plan = plan.also_running(choose_witnesses(plan, facts.loads))
    plan = _with_company(plan, facts)
    plan = plan.also_running(_if_nothing_is_proved(plan))
    if all(decision.quarantined for decision in plan.running):
        return plan
    left_out = [decision for decision in plan.tests if not decision.runs]
    return plan.also_running(_for_shared_service(left_out, facts))


def next_round(plan: GatePlan, result: GateResult, facts: SuiteFacts) -> Round | None:
    """The files that a green round has shown to be needed too. Mostly there are none."""
    parts = {test: Reason(Why.FOLLOWS, test.file) for test in result.parts}
    if result.rounds >= _MOST_ROUNDS and not parts:
        return None
    usages = result.usages
    company = company_after(plan, usages, facts)
    needed = company.needed_next(parts | unwitnessed(plan, usages, facts.loads))
    if needed and result.rounds >= _MOST_ROUNDS - 1:
        first_reason = next(iter(needed.values()))
        needed = dict.fromkeys(company.everyone(), first_reason) | needed
    if needed:
        needed = _for_shared_service(plan.tests, facts) | needed
    return further_round(plan, needed)


def let_through(
    tests: Sequence[TestFile], plan: GatePlan, result: GateResult, facts: SuiteFacts
) -> list[TestFile]:
    """Those of these reusable files that would not have run after all.

    One would have if it had to load a changed module, or to follow a file that reaches it.
    """
    usages = result.usages
    waiting = still_awaited(facts.loads.unproved_loads(tests), usages, facts.loads)
    company = company_after(plan, usages, facts).needed_next({})
    return [test for test in tests if test not in waiting and test not in company]


def company_after(plan: GatePlan, fresh: Mapping[TestFile, Usage], facts: SuiteFacts) -> Company:
    """Who affects whom, where the usages of this run outrank those in the ledger."""
    return Company(plan, {**facts.known_usages(), **fresh}, facts.is_tracked)


def _for_threshold(plan: GatePlan, facts: SuiteFacts) -> dict[TestFile, Reason]:
    """A runner's own coverage threshold can be judged only by a run of all of its files."""
    if not facts.answers_for_threshold or Basis.LATER_STAGE in plan.bases:
        return {}
    own = [decision for decision in plan.tests if decision.basis is not Basis.OTHER_SHARD]
    left_out = [decision.test for decision in own if not decision.runs]
    if not left_out:
        return {}
    if not plan.running and facts.threshold_is_known_met():
        return {}
    cost = _describe_cost(left_out, facts.known_seconds())
    return dict.fromkeys(left_out, Reason(Why.THRESHOLD, detail=cost))


def _for_shared_service(
    decisions: Sequence[TestDecision], facts: SuiteFacts
) -> dict[TestFile, Reason]:
    """Those of these files that must run if any does, since nothing shows who leans on whom."""
    if facts.shared_service is None:
        return {}
    reason = Reason(Why.SHARES_SERVICE, detail=facts.shared_service)
    not_ours = (Basis.FILTER, Basis.OTHER_SHARD)
    return {decision.test: reason for decision in decisions if decision.basis not in not_ours}


def _describe_cost(tests: list[TestFile], seconds: Mapping[TestFile, float]) -> str:
    if any(test not in seconds for test in tests):
        return "their time"
    return f"{sum(seconds[test] for test in tests):.1f} s of tests"


def _with_company(plan: GatePlan, facts: SuiteFacts) -> GatePlan:
    if not facts.files_can_interact:
        return plan
    if facts.passed_on_this_tree and not plan.running:
        return plan
    usages = facts.known_usages()
    plan = plan.also_running(unknown_influences(plan, usages))
    company = Company(plan, usages, facts.is_tracked)
    needed = company.also_needed(shares_process=facts.shares_process, lost_module=facts.lost_module)
    return plan.also_running(needed)


def _if_nothing_is_proved(plan: GatePlan) -> dict[TestFile, Reason]:
    """Passes in which every case was skipped prove nothing. A run will say so."""
    for decision in plan.tests:
        if decision.action is not Action.REUSE or decision.passed:
            return {}
    return {decision.test: Reason(Why.FAILED_LAST) for decision in plan.tests}
