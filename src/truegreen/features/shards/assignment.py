"""Maps the plan of a whole gate to one shard's part of it.

Every shard lists every file, so that `merge` can tell when one has no owner.

A file *affects others* if it leaves state in a shared process, or writes where another file could
look. Shards must not part such a file from the others. So each runs those that are known beside its
own files, and a shard that finds a new one runs the whole gate.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct, structs

from truegreen.features.shards.split import Item, by_hash
from truegreen.model.gate import Basis, GatePlan, GateResult, Round, TestDecision, further_round
from truegreen.model.plan import Action, Reason, Why
from truegreen.model.shards import Shard, Timing
from truegreen.model.suite import TestFile


class Assignment(Struct, frozen=True):
    """One shard's part of a check. It holds only what all the shards agree on."""

    shard: Shard
    # The shard of each file that a saved plan has dealt out. Any other goes by its hash.
    owners: Mapping[Item, int] = {}
    # The times in the saved plan, which also say what is known to affect others.
    times: Sequence[Timing] = ()

    def divide(self, gate: str, plan: GatePlan, *, shares_process: bool) -> GatePlan:
        """The plan in which the files of other shards are skipped."""
        affecting = self._affecting(gate)
        tests = [decision.test for decision in plan.tests]
        if self._is_undivided(gate, plan, shares_process):
            here = self._if_first(tests)
        else:
            here = self._dealt_here(gate, tests, affecting)

        changed = []
        for decision in plan.tests:
            if decision.test not in here:
                changed.append(_elsewhere(decision))
            elif decision.test in affecting:
                # The first shard owns the files that affect others.
                is_guest = self.shard.index != 1
                changed.append(structs.replace(decision, affects_others=True, is_guest=is_guest))
        return plan.with_tests(changed)

    def whole_gate_round(
        self, gate: str, plan: GatePlan, result: GateResult, quarantine: Collection[str]
    ) -> Round | None:
        """A round of every file, if one has turned out to affect others.

        The other shards ran without it, so their files come here as guests.
        """
        culprit = self._new_influence(gate, plan, result)
        if culprit is None:
            return None
        reasons = {}
        guests = []
        for decision in plan.tests:
            if decision.test.file in quarantine or decision.basis is Basis.FILTER:
                continue
            reasons[decision.test] = Reason(Why.FOLLOWS, culprit.file)
            if decision.basis is Basis.OTHER_SHARD:
                guests.append(structs.replace(decision, is_guest=True))
        if not guests:
            return None
        return further_round(plan.with_tests(guests), reasons)

    def _affecting(self, gate: str) -> set[TestFile]:
        """The files that every shard knows to affect others."""
        own = [timing for timing in self.times if timing.gate == gate]
        return {timing.test for timing in own if timing.affects_others}

    def _is_undivided(self, gate: str, plan: GatePlan, shares_process: bool) -> bool:
        if plan.is_indivisible:
            return True
        # In a shared process some file mostly affects others. Unless they are known, each shard
        # that found one would run the whole gate.
        has_run_before = any(timing.gate == gate and timing.file for timing in self.times)
        return shares_process and not has_run_before

    def _if_first(self, tests: Sequence[TestFile]) -> set[TestFile]:
        if self.shard.index == 1:
            return set(tests)
        return set()

    def _dealt_here(
        self, gate: str, tests: Sequence[TestFile], affecting: set[TestFile]
    ) -> set[TestFile]:
        """This shard's own files, and beside them those that affect others."""
        dealt = [test for test in tests if test not in affecting]
        own = {test for test in dealt if self._owner((gate, test)) == self.shard.index}
        if own or self.shard.index == 1:
            return own | affecting
        return set()

    def _owner(self, item: Item) -> int:
        return self.owners.get(item) or by_hash(item, self.shard.count)

    def _new_influence(self, gate: str, plan: GatePlan, result: GateResult) -> TestFile | None:
        known = self._affecting(gate)
        for decision in plan.tests:
            if decision.quarantined or decision.test in known:
                continue
            if result.affects_others.get(decision.test, decision.affects_others):
                return decision.test
        return None


def as_guest_command(plan: GatePlan) -> GatePlan:
    """The plan of a command that another shard owns, and that this one needs."""
    assert plan.command
    reasons = (Reason(Why.NEEDED), Reason(Why.ELSEWHERE))
    command = structs.replace(plan.command, reasons=reasons, is_guest=True)
    return structs.replace(plan, command=command)


def _elsewhere(decision: TestDecision) -> TestDecision:
    """A file that `--only` leaves out is no shard's."""
    if decision.basis is Basis.FILTER:
        return structs.replace(decision, quarantined=None)
    return TestDecision(
        test=decision.test,
        action=Action.SKIP,
        reasons=(Reason(Why.ELSEWHERE),),
        basis=Basis.OTHER_SHARD,
    )
