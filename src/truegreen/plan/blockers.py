"""Finds what keeps a gate from being judged on this machine, before anything is planned."""

from truegreen.config.gates import EachGate
from truegreen.context.gate import ResolvedGate
from truegreen.context.policy import unmatched_globs
from truegreen.model.gate import GatePlan
from truegreen.project.drift.finding import DriftScope
from truegreen.project.drift.gate import gate_drift


def bare_plan(gate: ResolvedGate) -> GatePlan:
    """A plan with no decision yet. It has blockers if a pass of the gate could be false.

    That is so if one of its globs matches nothing, or if it would run something other than what a
    fresh clone installs.
    """
    context = gate.context
    config = gate.config
    globs = {"inputs": config.inputs, "each": None, "triggers": config.triggers}
    if isinstance(config, EachGate):
        globs["each"] = config.each
    blockers = unmatched_globs(f"gates.{gate.name}", globs, context.tree, context.config_path)
    warnings = []
    scope = DriftScope(config.folder, config.language)
    for drift in (*gate_drift(context.change, scope, gate.toolset, context.cache), *gate.unbuilt):
        if drift.blocks(context.policy.sandbox):
            blockers.append(drift.diagnostic)
        else:
            warnings.append(drift.diagnostic)
    return GatePlan(
        blockers=tuple(blockers), warnings=tuple(warnings), is_filtered=bool(context.request.only)
    )
