"""The rules as a stage of a check."""

import time

from msgspec import structs

from truegreen.check.stage import Stage
from truegreen.check.turns import Turns
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import RunDirectory
from truegreen.features.rules.command import judged_rules
from truegreen.model.plan import Plan
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Verdict


class RulesStage(Stage):
    """Judges the rules before any gate. They are quick, and a failure saves running the gates."""

    def __init__(self, context: TreeContext) -> None:
        self._context = context
        self._judged: list[RuleEntry] | None = None

    def before_gates(self, run: RunDirectory) -> bool:
        """Judge every rule, and say whether none has failed."""
        context = self._context
        started = time.monotonic()
        self._judged = judged_rules(context.policy, context.config_path, context.tree)
        run.note_time("rules", time.monotonic() - started)
        return all(rule.status is not Verdict.FAIL for rule in self._judged)

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """List the rules, with no verdict yet."""
        rules = self._context.policy.rules
        entries = [RuleEntry(name=name, why=rule.why) for name, rule in rules.items()]
        return structs.replace(plan, rules=entries)

    def describe_result(self, done: Plan, turns: Turns) -> Plan:
        """Give the rules their verdicts, unless an interrupt came first."""
        if self._judged is None:
            return done
        return structs.replace(done, rules=self._judged)
