"""Plans a gate that has files. It gathers the facts on which the rules decide.

The rules are in `plan.files`, `plan.widening` and `plan.update`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property

from msgspec import structs

from truegreen.config.gates import TestGate
from truegreen.config.globs import matcher, unmatched
from truegreen.ledger.distrust import Distrust
from truegreen.ledger.passes import FilePass, Settled
from truegreen.model.gate import Basis, GatePlan, GateResult, Round, TestDecision
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import Usage
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.affected import Affected, Scopes, affected, reaching, triggered, unforeseen
from truegreen.plan.case_planner import CasePlanner
from truegreen.plan.crediting import with_traces
from truegreen.plan.earning import passes_of
from truegreen.plan.files import CaseCounts, FileRules, decide_files
from truegreen.plan.inputs import GateInputs
from truegreen.plan.keeping import worth_keeping
from truegreen.plan.on_demand import changed_global_types
from truegreen.plan.order import in_order
from truegreen.plan.roles import Role
from truegreen.plan.scope import Scope
from truegreen.plan.scopes import config_files, scopes_of
from truegreen.plan.search import PassSearch
from truegreen.plan.stored import StoredPasses
from truegreen.plan.suite_facts import GateSuiteFacts
from truegreen.plan.update import Gains, Losses, files_gains, files_losses, whole_seconds
from truegreen.plan.widening import company_after, let_through, next_round, widen
from truegreen.project.extended_configs import compiler_configs
from truegreen.project.installed.toolset import Toolset
from truegreen.state.folders import state_home


class FilePlanner:
    """Implements `ChangeFacts` and `PassFacts` for one test gate or `each` gate."""

    def __init__(self, inputs: GateInputs, role: Role, suite: Suite) -> None:
        self._inputs = inputs
        self._role = role
        self._gate = inputs.gate
        self._context = inputs.gate.context
        self.suite = suite
        self.scopes: Scopes = cache(lambda: scopes_of(self._gate, suite, self._context.tree))
        self.stored = StoredPasses(inputs.gate, suite)
        self.search = PassSearch(inputs, suite, self.scopes, self.stored)
        self.suite_facts = GateSuiteFacts(inputs, suite, self.stored, self.search)
        self._tests = suite.test_files
        # The base, once some file has had to be compared with it. It is only for display.
        self._base_commit: str | None = None
        # Set if some files may run only in part.
        self._cases: CasePlanner | None = None

    def draft(self, bare: GatePlan) -> GatePlan:
        """This machine's own decision on each file, before any is added for the sake of others."""
        if problem := self._why_no_plan():
            return bare.blocked_by(problem)
        decisions = decide_files(self._tests, self._rules(), self)
        return structs.replace(
            bare,
            tests=decisions,
            base=self._base_commit,
            is_indivisible=self.suite_facts.answers_for_threshold
            or bool(self._gate.shared_service),
        )

    def complete(self, plan: GatePlan) -> GatePlan:
        """The plan with the files that must run for the sake of others."""
        widened = widen(plan, self.suite_facts)
        if widened.running and self._gate.reuses:
            self.stored.installation.take_stock()
        if passes := self._passes_with_cases(widened):
            context = self._gate.on_built_tree.context
            self._cases = CasePlanner(context, passes, self.search, self.suite_facts)
            return self._cases.narrow(widened)
        return widened

    @property
    def inputs_id(self) -> str:
        """What the whole gate's pass is filed under."""
        return self._context.tree.id

    def losses(self, plan: GatePlan, result: GateResult) -> Losses:
        """What the run has disproved."""
        return files_losses(plan, result, self)

    def gains(self, plan: GatePlan, result: GateResult | None, toolset: Toolset) -> Gains:
        """What the gate has proved. `toolset` is what its files ran with."""

        def earn(ended: GateResult) -> list[FilePass]:
            if ended.status is Verdict.PASS:
                results = ended.clean_passes
            else:
                results = worth_keeping(self._inputs, self.suite, plan, ended)
            decisions = {decision.test: decision for decision in plan.running}
            results = [
                structs.replace(one, seconds=whole_seconds(decisions[one.test], one))
                for one in results
            ]
            return passes_of(self._context, self.stored, toolset, results)

        return files_gains(plan, result, self, earn, reuses=self._gate.reuses)

    def is_never_reused(self, test: TestFile) -> bool:
        """Whether no pass of this file counts, whatever has changed."""
        return test in self._outside or test in self._distrusted or self._runs_always(test.file)

    # What is asked while the gate runs.

    def order_matters(self, first: Round) -> bool:
        """Whether these files must start in the runner's own order, as on a fresh clone."""
        if self._context.request.all or self.suite_facts.shares_process:
            return True
        if self._gate.shared_service:
            return True
        if not self.suite_facts.files_can_interact:
            return False
        company = company_after(first.plan, {}, self.suite_facts)
        return company.order_matters({decision.test for decision in first.tests})

    def likeliest_failure_first(
        self, tests: Sequence[TestDecision], workers: int
    ) -> list[TestDecision]:
        """The order for files whose order cannot change a result."""
        return in_order(tests, self.stored.history, workers)

    def earlier_usages(self) -> Collection[Usage]:
        """What the gate's files used in their earlier passes."""
        return self.search.known_usages().values()

    def with_traces(self, ended: Round, result: GateResult) -> GateResult:
        """After any round: each usage with what was opened that may have been for its sake."""
        ran = [decision.test for decision in ended.tests]
        records_usage = self._gate.config.records_usage
        return with_traces(result, ran, self._is_setting, records_usage=records_usage)

    def with_reused_cases(self, ended: Round, result: GateResult) -> GateResult:
        """After any round: each file that ran in part with the cases that it left out."""
        if self._cases is None:
            return result
        return self._cases.put_together(ended, result)

    def with_company_credited(self, ended: Round, result: GateResult) -> GateResult:
        """After a round in the runner's order: each usage with what it owes to other files."""
        usages = result.usages
        ran = {decision.test for decision in ended.tests if decision.test in usages}
        company = company_after(ended.plan, usages, self.suite_facts)
        return result.with_usages(company.credited(ran))

    def next_round(self, plan: GatePlan, result: GateResult) -> Round | None:
        """The files that a green round has shown to be needed too."""
        return next_round(plan, result, self.suite_facts)

    # What `plan.files` asks.

    def changed_installation(self, test: TestFile) -> Reason | None:
        """An installed file that its latest pass used. A triggered gate heeds only its triggers."""
        if self._role.triggers:
            return None
        return self.search.changed_installation(test)

    def changed_usage(self, test: TestFile) -> Reason | None:
        """Something in the tree that its latest pass used, and that has changed since."""
        if self._role.triggers:
            return None
        return self.search.changed_usage(test)

    def reached_by_change(self, test: TestFile) -> Reason | None:
        """How the import graph leads from a change, or a trigger, to it."""
        return self._affected.reason_for(test)

    def skip_basis(self) -> Basis:
        """On whose word a file that no change reaches is green."""
        if self._role.triggers:
            return Basis.LATER_STAGE
        if self.stored.passed_on_this_tree:
            return Basis.OBSERVED
        base = self._inputs.base
        assert base, "with no base, every file is reached"
        if base.named:
            return Basis.NAMED_BASE
        return Basis.OBSERVED

    # What `plan.update` asks.

    @property
    def holding(self) -> Mapping[TestFile, FilePass]:
        """The passes that were found to hold, beyond the summary."""
        return self.search.holding

    @property
    def latest(self) -> Mapping[TestFile, FilePass]:
        """Each file's latest pass from before this run."""
        return self.stored.latest

    @property
    def summary(self) -> Settled | None:
        """This tree's summary from before this run."""
        return self.stored.summary

    @property
    def has_searched(self) -> bool:
        """Whether the plan took more than that summary."""
        return self.search.has_searched

    def would_be_reused(self) -> Collection[TestFile]:
        """The files with a pass that holds. Under `--all`, they are looked for only now."""
        if self._context.request.all:
            return self._passes_despite_all
        tests = set(self.search.holding)
        if self.stored.summary:
            tests.update(test for test, _, _ in self.stored.summary.tests)
        return tests

    def missed_failures(self, plan: GatePlan, result: GateResult) -> list[TestFile]:
        """The files that failed in this run, and that only `--all` made it run."""
        if not self._context.request.all:
            return []
        failed = []
        for decision in plan.running:
            is_failure = (
                result.status_of(decision.test) is Verdict.FAIL and not decision.quarantined
            )
            if is_failure and decision.test in self._passes_despite_all:
                failed.append(decision.test)
        return let_through(failed, plan, result, self.suite_facts)

    def _passes_with_cases(self, plan: GatePlan) -> dict[TestFile, FilePass]:
        """Those of the running files' passes that may hold for some of their cases."""
        is_whole = len(plan.running) == len(plan.tests)
        if plan.is_indivisible or (self.suite.has_threshold and is_whole):
            return {}
        if not self._gate.config.shares_process or self._gate.collects:
            return {}
        passes = {}
        for decision in plan.running:
            test = decision.test
            if decision.is_required or decision.quarantined or self.is_never_reused(test):
                continue
            found = self.holding.get(test) or self.latest.get(test)
            if found and found.usage and found.usage.cases and test not in self.stored.failed_last:
                passes[test] = found
        return passes

    def _is_setting(self, path: str) -> bool:
        return self._inputs.kinds.shared(path) or path in self._config_files

    @cached_property
    def _config_files(self) -> set[str]:
        gate = self._gate.on_built_tree
        return config_files(gate, self.suite) | compiler_configs(gate.context.tree)

    def _why_no_plan(self) -> Diagnostic | None:
        config = self._gate.config
        if not isinstance(config, TestGate):
            return self._without_files("`each`")
        runner = config.runner.name
        if problem := self._without_files(runner):
            return problem
        for glob in unmatched(config.file_globs, [test.file for test in self._tests]):
            message = f"gates.{self._gate.name}.tests: {glob!r} matches no file that {runner} runs"
            hint = "Correct or remove it."
            return Diagnostic("glob-unmatched", message, hint, self._context.config_path)
        return None

    def _without_files(self, finder: str) -> Diagnostic | None:
        if self._tests:
            return None
        hint = "Add a test, correct `tests` or the runner's config, or remove the gate."
        return Diagnostic("no-tests", f"{finder} finds no test file", hint)

    def _rules(self) -> FileRules:
        request = self._context.request
        rules = FileRules(
            only=request.only,
            run_all=request.all,
            always=self._context.policy.select.always,
            quarantine=self._gate.quarantine,
        )
        if request.all:
            return rules
        return structs.replace(
            rules,
            distrusted=self._distrusted,
            outside=self._outside,
            passes=self.search.find(self._may_be_reused(), self._is_worth_comparing),
            failed_last=self.stored.failed_last,
        )

    def _may_be_reused(self) -> Sequence[TestFile]:
        return [test for test in self._tests if not self.is_never_reused(test)]

    @cached_property
    def _runs_always(self) -> Callable[[str], bool]:
        return matcher(self._context.policy.select.always)

    def _is_worth_comparing(self, test: TestFile) -> bool:
        """Whether to look at its passes on other trees: it is asked for, and did not fail last."""
        only = self._context.request.only
        if test in self.stored.failed_last:
            return False
        if only and not matcher(only)(test.file):
            return False
        if self._role.triggers:
            return test in self._outside or self._affected.reason_for(test) is not None
        return True

    @cached_property
    def _passes_despite_all(self) -> Mapping[TestFile, CaseCounts]:
        failed_last = self.stored.failed_last
        return self.search.find(self._may_be_reused(), lambda test: test not in failed_last)

    @cached_property
    def _distrusted(self) -> Collection[TestFile]:
        distrust = Distrust(state_home(), self._context.repository.common_dir)
        return distrust.among(self._gate.name, self._tests)

    @cached_property
    def _outside(self) -> dict[TestFile, Reason]:
        """The tests that may follow a symlink out of the tree. What they find is in no key."""
        links = self._context.outward_links
        if not links:
            return {}
        inputs = list(filter(self._inputs.kinds.is_input, links))
        found = {}
        for test in unforeseen(self.scopes(), inputs):
            found[test] = Reason.about(Why.OUTSIDE, inputs[0])
        return found | reaching(self.scopes(), links, Why.OUTSIDE)

    @cached_property
    def _affected(self) -> Affected:
        if self._role.triggers:
            return triggered(self._role.triggers, self.scopes())
        if self.stored.passed_on_this_tree:
            return Affected()
        base = self._inputs.base
        if base is None:
            return Affected(everyone=self._why_no_base())
        self._base_commit = base.commit
        if reason := self._inputs.changed_build(base) or self._inputs.changed_command(base):
            return Affected(everyone=reason)

        if reason := self._inputs.changed_for_services(base):
            return Affected(everyone=reason)

        def scopes_at_base() -> list[Scope]:
            return scopes_of(self._gate, self.suite, base.tree)

        same = self._inputs.same_manifests(base)
        found = affected(base.changes, self._inputs.kinds, self.scopes, scopes_at_base, same)
        if found.everyone:
            return found
        return Affected(tests={**self._reached_by_global_types(base.tree.id), **found.tests})

    def _reached_by_global_types(self, base: str) -> dict[TestFile, Reason]:
        reached = {}
        for project in self.suite.projects:
            if reason := changed_global_types(self._context, project, base):
                reached.update({TestFile(file, project.name): reason for file in project.tests})
        return reached

    def _why_no_base(self) -> Reason:
        """A shared file that changed says more than the key that it altered."""
        if self._context.base:
            same = self._inputs.same_manifests(self._context.base)
            for path in self._context.base.changes:
                if self._inputs.kinds.shared(path) and path not in same:
                    return Reason.about(Why.SHARED, path)
        return self._inputs.why_no_pass()
