"""Runs again what has gone longest without running, which finds what time or chance has broken."""

from msgspec import structs

from truegreen.check.stage import Stage
from truegreen.context.gate import ResolvedGate
from truegreen.model.gate import GatePlan, TestDecision
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.roles import Role

# Each gate reruns about this much in one spell of idleness.
SECONDS_PER_GATE = 60.0


class OldestFirst(Stage):
    """Adds to a plan the oldest of what has not run `since` that time."""

    def __init__(self, since: float) -> None:
        self._since = since

    def amend_plan(self, gate: ResolvedGate, role: Role, plan: GatePlan) -> GatePlan:
        """A linter's answer does not age, and a new build would have its users run too."""
        if gate.config.is_linter or gate.config.outputs or gate.config.is_internal:
            return plan
        if plan.command:
            return self._with_command(gate, plan)
        return plan.with_tests(map(_run_whole, self._oldest_files(gate, plan)))

    def _with_command(self, gate: ResolvedGate, plan: GatePlan) -> GatePlan:
        assert plan.command
        ran_at = gate.context.ledger.when_command_ran(gate.name)
        if plan.command.action is not Action.REUSE or ran_at >= self._since:
            return plan
        command = structs.replace(plan.command, action=Action.RUN, reasons=(Reason(Why.OLD_PASS),))
        return structs.replace(plan, command=command)

    def _oldest_files(self, gate: ResolvedGate, plan: GatePlan) -> list[TestDecision]:
        ledger = gate.context.ledger
        ran_at = ledger.when_files_ran(gate.name)
        history = ledger.history(gate.name)
        reused = [decision for decision in plan.tests if decision.action is Action.REUSE]
        reused.sort(key=lambda decision: ran_at.get(decision.test, 0.0))
        chosen = []
        seconds = 0.0
        for decision in reused:
            if seconds >= SECONDS_PER_GATE or ran_at.get(decision.test, 0.0) >= self._since:
                break
            chosen.append(decision)
            # A pass may come from another worktree, which keeps its times to itself.
            last = history.get(decision.test)
            seconds += last.seconds if last else 1.0
        return chosen


def _run_whole(decision: TestDecision) -> TestDecision:
    """A file that is required reuses none of its cases."""
    return structs.replace(decision.run_instead(Reason(Why.OLD_PASS)), is_required=True)
