"""The planner of a linter's gate. It differs from that of tests in what a pass depends on."""

from msgspec import structs

from truegreen.model.gate import Basis, GatePlan, GateResult, Round, further_round
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.trace import LintTrace
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.file_planner import FilePlanner
from truegreen.plan.inputs import GateInputs
from truegreen.plan.linting.records import as_ignored, followed_in, record_of
from truegreen.plan.linting.search import LintSearch
from truegreen.plan.roles import Role
from truegreen.plan.suite_facts import GateSuiteFacts
from truegreen.plan.update import Gains
from truegreen.project.installed.toolset import Toolset
from truegreen.syntax.dialects import is_code


class LintPlanner(FilePlanner):
    """Plans an `each` gate with `{files}`, or with `self_contained`."""

    search: LintSearch

    def __init__(self, inputs: GateInputs, role: Role, suite: Suite) -> None:
        super().__init__(inputs, role, suite)
        self.search = LintSearch(inputs, suite, self.scopes, self.stored)
        self.suite_facts = GateSuiteFacts(inputs, suite, self.stored, self.search)
        # A source by which this run has shown that the tool is not `self_contained`.
        self._refuted_by: str | None = None

    def complete(self, plan: GatePlan) -> GatePlan:
        """No file runs for the sake of another."""
        if plan.running and self._gate.reuses and self._gate.config.stated_command[0] == "prettier":
            self.stored.installation.take_stock()
        return plan

    def reached_by_change(self, test: TestFile) -> Reason | None:
        """How a change since the base, or a trigger, leads to it."""
        base = self._inputs.base
        if base is None or self._role.triggers or self.stored.passed_on_this_tree:
            return super().reached_by_change(test)
        self._base_commit = base.commit
        return self._inputs.changed_build(base) or self.search.changed_since_base(test)

    def with_traces(self, ended: Round, result: GateResult) -> GateResult:
        """After any round: each of its passes with the round's record."""
        trace = result.lint_trace
        if trace is None:
            return result
        self_contained = self.search.tool.self_contained
        followed = self._followed_in(trace)
        if self_contained and followed:
            self._refuted_by = min(followed)
            result = result.with_notes([self._refutation()])
        is_whole = len(ended.tests) == len(ended.plan.tests)
        is_refuted = bool(self._refuted_by) or (self.search.is_claim_refuted and not is_whole)
        record = record_of(trace, followed, self_contained=self_contained, is_refuted=is_refuted)
        # The trace does not cover quarantined files, which run last and apart.
        ran = (decision.test for decision in ended.tests if not decision.quarantined)
        passed = [test for test in ran if result.status_of(test) is Verdict.PASS]
        records = dict.fromkeys(passed, record)
        for test in passed:
            if test.file in trace.ignored:
                records[test] = as_ignored(record, test.file)
        return result.with_usages(records)

    def with_company_credited(self, ended: Round, result: GateResult) -> GateResult:
        """The files of a round share one record already."""
        return result

    def next_round(self, plan: GatePlan, result: GateResult) -> Round | None:
        """The files that were left out on a claim of `self_contained` that has proved false."""
        if self._refuted_by is None or self.search.is_claim_refuted:
            return None
        unasked = (Basis.FILTER, Basis.OTHER_SHARD, Basis.LATER_STAGE)
        left_out = [one.test for one in plan.tests if not one.runs and one.basis not in unasked]
        reason = Reason(Why.OPAQUE, detail="its tool is not self-contained")
        return further_round(plan, dict.fromkeys(left_out, reason))

    def gains(self, plan: GatePlan, result: GateResult | None, toolset: Toolset) -> Gains:
        """The passes that held move to this tree, so that the next check compares only one."""
        gains = super().gains(plan, result, toolset)
        tree = self.stored.built_tree
        moved = [structs.replace(found, tree=tree) for found in gains.renewed]
        return structs.replace(gains, file_passes=(*gains.file_passes, *moved), renewed=())

    def _followed_in(self, trace: LintTrace) -> set[str]:
        """What a config imports is no mere source, even if the tool loads it late."""
        tool = self.search.tool
        followed = followed_in(trace, tool.is_source)
        if not followed:
            return followed
        configs = filter(is_code, tool.inputs.kinds.shared_among(trace.opened))
        return followed.difference(tool.graph_from(configs, tool.tree).edges)

    def _refutation(self) -> Diagnostic:
        message = (
            f"gates.{self._gate.name} is `self_contained`, but its tool opened "
            f"{self._refuted_by} for the sake of another file"
        )
        hint = "Remove `self_contained`. Until then, files run for what they import too."
        return Diagnostic("not-self-contained", message, hint, self._context.config_path)
