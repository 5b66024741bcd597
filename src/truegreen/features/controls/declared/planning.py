"""Plans each declared control: finds its tests, applies its edits, and decides whether it runs."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct, structs

from truegreen.check.turns import Turn
from truegreen.context.tree import TreeContext
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.declared.control import (
    ResolvedControl,
    as_stale,
    with_outcome,
    without_baseline,
)
from truegreen.features.controls.declared.deciding import decide
from truegreen.features.controls.declared.passes import ControlPasses
from truegreen.features.controls.declared.targets import (
    GateTarget,
    NoGateForTest,
    RuleTarget,
    Target,
    TargetFinder,
)
from truegreen.features.controls.edits import StaleControl, apply_edits
from truegreen.features.controls.other_features import SharedPasses
from truegreen.features.controls.tree_runner import MissingBuild
from truegreen.model.controls import ControlOutcome
from truegreen.model.gate import Basis, Decision
from truegreen.model.plan import Action, ControlEntry, Reason, Why
from truegreen.model.verdict import Diagnostic


class Setting(Struct, frozen=True, kw_only=True):
    """What the controls are judged after: the gates of a check, or nothing."""

    # The gates that they may use. A control that needs another is skipped.
    gates: Collection[str]
    # The turns that those gates have had.
    checked: Mapping[str, Turn] = {}
    # The names of the outputs that they have built.
    outputs: Mapping[str, str] = {}
    # No check surrounds the controls. So no base skips one, and no gate has run their tests.
    is_alone: bool = False


class PlannedControl(Struct, frozen=True, kw_only=True):
    """A control that can be judged, with the decision on it."""

    entry: ControlEntry
    control: ResolvedControl
    passes: ControlPasses
    decision: Decision


class ControlPlanner:
    """Plans controls one after another. `originals` holds every file that any of them edits."""

    def __init__(
        self,
        context: TreeContext,
        baseline: Baseline,
        setting: Setting,
        originals: Mapping[str, bytes],
        shared: SharedPasses | None,
    ) -> None:
        self._context = context
        self._baseline = baseline
        self._setting = setting
        self._originals = originals
        self._shared = shared
        self._finder = TargetFinder(baseline, setting.gates)

    def plan(self, entry: ControlEntry) -> PlannedControl | ControlEntry:
        """The plan of a pending control, or just its new entry if it is left out or cannot run."""
        try:
            return self._plan(entry)
        except StaleControl as error:
            return as_stale(entry, error.diagnostic)
        except NoGateForTest as error:
            return self._without_gate(entry, error)
        except MissingBuild as error:
            if error.cause:
                return without_baseline(entry, str(error))
            return structs.replace(entry, reasons=(Reason(Why.WAITING, detail=error.gate),))

    def _plan(self, entry: ControlEntry) -> PlannedControl | ControlEntry:
        config = self._context.policy.controls[entry.name]
        targets: list[Target] = []
        for catcher in config.catchers:
            targets.extend(self._finder.targets_of(catcher))
        for target in targets:
            if reason := self._why_left_out(target):
                return _skipped(entry, reason)

        control = ResolvedControl(
            name=entry.name,
            config=config,
            targets=targets,
            originals=self._originals,
            edited=apply_edits(config.all_edits, self._originals),
        )
        if doubt := doubt_about_baseline(self._baseline, control):
            return without_baseline(entry, doubt)

        passes = ControlPasses(self._context, self._baseline, control, self._shared)
        passes.fetch_shared()
        may_skip = not self._setting.is_alone
        decision = decide(self._context, self._baseline, control, passes, may_skip=may_skip)
        entry = structs.replace(entry, action=decision.action, reasons=decision.reasons)
        if decision.action is Action.REUSE:
            entry = with_outcome(entry, ControlOutcome(config.expect))
        return PlannedControl(entry=entry, control=control, passes=passes, decision=decision)

    def _why_left_out(self, target: Target) -> Reason | None:
        """A control has the stage of its tests, and is filtered out with them."""
        if isinstance(target, RuleTarget):
            if self._context.request.only:
                return Reason(Why.FILTERED)
            return None
        if target.gate not in self._setting.gates:
            return self._why_gate_is_absent(target.gate)
        for decision in self._decisions_of_check(target):
            if decision.basis in (Basis.LATER_STAGE, Basis.FILTER):
                return decision.reasons[0]
        return None

    def _decisions_of_check(self, target: GateTarget) -> Sequence[Decision]:
        turn = self._setting.checked.get(target.gate)
        if turn is None:
            return []
        plan = turn.final_plan
        if plan.command:
            return [plan.command]
        own = set(target.tests)
        return [decision for decision in plan.tests if decision.test in own]

    def _why_gate_is_absent(self, gate: str) -> Reason:
        request = self._context.request
        if request.gates or request.no_browser:
            return Reason(Why.FILTERED, detail=gate)
        return Reason(Why.STAGE, detail=gate)

    def _without_gate(self, entry: ControlEntry, error: NoGateForTest) -> ControlEntry:
        path = error.catcher.name
        for gate in error.unlisted:
            if gate not in self._setting.gates:
                return _skipped(entry, self._why_gate_is_absent(gate))
        if error.unlisted:
            doubt = f"the gate {error.unlisted[0]}, which may run {path}, cannot run"
            return without_baseline(entry, doubt)

        message = f"no test gate or `each` gate runs {path}"
        if error.catcher.title:
            message = f"no test gate runs {path}"
        hint = "Correct `caught_by`. `truegreen plan --format json` lists the files of each gate."
        diagnostic = Diagnostic("control-stale", message, hint, self._context.config_path)
        return as_stale(entry, diagnostic)


def doubt_about_baseline(baseline: Baseline, control: ResolvedControl) -> str | None:
    """Why a failure of the control's tests would prove nothing, by what has run so far."""
    for target in control.gate_targets:
        if doubt := baseline.doubt(target.gate, target.tests):
            return doubt
    return None


def _skipped(entry: ControlEntry, reason: Reason) -> ControlEntry:
    return structs.replace(entry, action=Action.SKIP, reasons=(reason,))
