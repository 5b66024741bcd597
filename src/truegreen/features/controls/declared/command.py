"""A run of the declared controls alone. It is no check of the tree, which becomes no base by it."""

from collections.abc import Sequence

from msgspec import structs

from truegreen.check.records import INTERRUPTED, empty_plan, finish, record_of
from truegreen.config.faults import nearest
from truegreen.config.schema import Policy
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import new_run_directory
from truegreen.execute.running import new_executor
from truegreen.features.controls.declared.judging import DeclaredControls
from truegreen.features.controls.declared.planning import Setting
from truegreen.features.controls.other_features import OtherFeatures
from truegreen.model.events import Listener
from truegreen.model.plan import Action, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.codec import digest

_NOTHING_TO_CHECK = Diagnostic(
    "nothing-to-check",
    "there is no control to check",
    "Add a [controls.NAME] table, name one whose tests are `manual`, "
    "or try `truegreen controls --change`.",
)


def check_controls(
    context: TreeContext, features: OtherFeatures, listener: Listener, names: Sequence[str]
) -> RunRecord:
    """Judge the controls of these names, or all of them. Raises `Refusal` and `Interrupted`."""
    chosen = _chosen(context.policy, names)
    run = new_run_directory(context.repository.root, context.request.run_dir)
    executor = new_executor(run, listener, serial=context.request.serial)
    controls = DeclaredControls(context, chosen, features)
    problems = []
    try:
        gates = [*_usable_gates(context.policy, names), *features.guard_gates]
        controls.judge(executor, Setting(gates=gates, is_alone=True))
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    entries = controls.final_entries()
    if all(entry.action is Action.SKIP for entry in entries):
        problems.append(_NOTHING_TO_CHECK)

    tree = context.tree.id
    is_partial = len(chosen) < len(context.policy.controls)
    plan = empty_plan(tree, digest(tree, chosen), partial=is_partial)
    plan = structs.replace(plan, controls=controls.planned_entries())
    done = structs.replace(plan, controls=entries)
    return finish(plan, record_of(done, context.snapshot, run, problems), run)


def _chosen(policy: Policy, names: Sequence[str]) -> list[str]:
    """In the config's order."""
    unknown = []
    for name in dict.fromkeys(names):
        if name not in policy.controls:
            hint = nearest(name, policy.controls)
            unknown.append(Diagnostic("control-unknown", f"there is no control {name!r}", hint))
    if unknown:
        raise Refusal(*unknown)
    if not names:
        return list(policy.controls)
    return [name for name in policy.controls if name in names]


def _usable_gates(policy: Policy, names: Sequence[str]) -> list[str]:
    """A `manual` gate is used only for a control that the user names."""
    if names:
        return list(policy.gates)
    return [name for name, gate in policy.gates.items() if gate.stage != "manual"]
