"""What must be settled before a gate's fixer runs: its builds, its tools, and what has passed."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.check.pipeline import Pipeline
from truegreen.check.whole import Check, plan_gates
from truegreen.context.gate import ResolvedGate, resolve_gate
from truegreen.context.policy import with_needs
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import new_run_directory
from truegreen.execute.running import new_executor
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.plan.blockers import bare_plan
from truegreen.plan.roles import Role
from truegreen.state.files import remove


def prepared_gate(context: TreeContext, name: str) -> ResolvedGate:
    """The gate with the outputs that it needs. Raises `Refusal` if a check could not run it.

    A formatter of another version than the lockfile's would fix files in the wrong way.
    """
    gate = resolve_gate(context, name, context.policy.gates[name], _needed_outputs(context, name))
    if blockers := bare_plan(gate).blockers:
        raise Refusal(*blockers)
    return gate


def without_passed(gate: ResolvedGate, files: list[str]) -> list[str]:
    """Those of `files` that a check would have to run the gate for."""
    plan = Pipeline(new_executor(None)).plan(gate, Role()).plan
    if plan.command:
        return files if plan.command.runs else []
    running = {decision.test.file for decision in plan.running}
    return [path for path in files if path in running]


def _needed_outputs(context: TreeContext, name: str) -> Mapping[str, str]:
    """Only builds are run. Any other gate that it needs may well fail until it is fixed."""
    gates = context.policy.gates
    needs = with_needs(context.policy, gates[name].needs)
    builds = tuple(needed for needed in needs if gates[needed].outputs)
    if not builds:
        return {}
    request = structs.replace(context.request, gates=builds, all=False)
    check = Check(context.for_tree(context.tree, request), stages=())
    run = new_run_directory(context.repository.root)
    try:
        turns = plan_gates(check, Pipeline(new_executor(run)))
    finally:
        remove(run.path)
    for build in builds:
        if build not in turns.taken or turns.taken[build].status is not Verdict.PASS:
            message = f"it needs the outputs of {build}, which does not pass"
            raise Refusal(Diagnostic("fix-needs", message, f"See `truegreen check {build}`."))
    return turns.outputs
