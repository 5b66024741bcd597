"""Guesses whether a newer tree makes a running gate's work useless.

A wrong guess costs only time, since the newer tree gets a check of its own.
"""

from collections.abc import Collection

from msgspec import structs

from truegreen.check.gates import listed_files
from truegreen.check.on_demand import file_planner
from truegreen.context.gate import ResolvedGate, resolve_gate
from truegreen.context.tree import TreeContext
from truegreen.model.suite import TestFile
from truegreen.plan.command_passes import CommandPassSearch
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Role


def is_outdated(gate: ResolvedGate, unfinished: Collection[TestFile], newer: TreeContext) -> bool:
    """Whether a pass that the gate is about to earn would not hold on the newer tree.

    That pass is taken to use what the last one used. A command has no `unfinished` files.
    """
    config = newer.policy.gates.get(gate.name)
    if config != gate.config:
        return True
    later = resolve_gate(newer, gate.name, config, gate.upstream)
    if later.key.value != gate.key.value:
        return True
    if newer.tree.id == gate.context.tree.id:
        return False
    if unfinished:
        return _outdates_a_file(gate, unfinished, later)
    return _outdates_command(gate, later)


def _outdates_command(gate: ResolvedGate, later: ResolvedGate) -> bool:
    passes = gate.context.ledger.command_passes(gate.key.for_traces)
    if not passes:
        return True
    expected = structs.replace(passes[0], tree=gate.on_built_tree.context.tree.id)
    return not CommandPassSearch(GateInputs(later), [expected]).holds(expected)


def _outdates_a_file(gate: ResolvedGate, files: Collection[TestFile], later: ResolvedGate) -> bool:
    listed = listed_files(gate.context, gate.name)
    if listed is None:
        return True
    _, suite = listed
    planner = file_planner(GateInputs(later), Role(), suite)
    tree = gate.on_built_tree.context.tree.id
    for test in files:
        last = planner.latest.get(test)
        if last is None or not planner.search.holds(structs.replace(last, tree=tree)):
            return True
    return False
