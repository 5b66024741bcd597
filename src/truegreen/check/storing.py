"""The only place where a check writes a verdict into the ledger."""

from collections.abc import Iterable, Iterator

from truegreen.check.turns import Turns
from truegreen.context.bases import WHOLE_CHECK
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.ledger.distrust import Distrust
from truegreen.ledger.passes import GatePass
from truegreen.model.gate import Basis
from truegreen.model.verdict import Verdict
from truegreen.plan.trust import Storable, may_store
from truegreen.plan.update import Gains, Losses
from truegreen.state.folders import state_home


def store_losses(gate: ResolvedGate, inputs: str, losses: Losses) -> None:
    """Take out of the ledger what a gate's run has disproved, and note how the run went."""
    context = gate.context
    ledger = context.ledger
    key = gate.key.value
    if losses.gate_pass:
        ledger.void_gate_pass(key, [inputs])
    if losses.command_passes:
        ledger.void_command_passes(gate.key.for_traces, losses.command_passes)
    if losses.doubted:
        built_tree = gate.on_built_tree.context.tree
        ledger.void_file_passes(gate.key.for_files, losses.disproved)
        ledger.void_file_passes(gate.key.for_files, losses.doubted, built_tree.id)
        ledger.unsettle(key, context.tree.id)
    for test in losses.distrusted:
        Distrust(state_home(), context.repository.common_dir).add(gate.name, test)
    if losses.file_runs:
        ledger.add_history(gate.name, losses.file_runs)
    if losses.command_run:
        ledger.set_last_run(gate.name, losses.command_run)


def store_gains(gate: ResolvedGate, inputs: str, gains: Gains, *, has_run: bool) -> None:
    """Put into the ledger what a gate has proved."""
    ledger = gate.context.ledger
    key = gate.key.value
    ledger.add_file_passes(gate.key.for_files, gains.file_passes)
    if gains.renewed:
        ledger.renew_file_passes(gate.key.for_files, gains.renewed)
    if gains.command_pass:
        ledger.add_command_pass(gate.key.for_traces, gains.command_pass)
    if gains.summary:
        ledger.settle(key, gate.context.tree.id, gains.summary)
    if has_run:
        ledger.trim()
    if gains.gate_pass:
        ledger.add_gate_pass(key, [inputs], gains.gate_pass)
        if has_run:
            ledger.set_facets(gate.name, dict(gate.key.parts))


def store_check(
    context: TreeContext, verdict: Verdict, turns: Turns, other_bases: Iterable[Basis]
) -> None:
    """Make the tree a base if the check has proved it green, and unmake it if a gate objects."""
    trees = [context.tree.id]
    if any(turn.blocks for turn in turns.taken.values()):
        context.ledger.void_gate_pass(WHOLE_CHECK, trees)
    elif verdict is Verdict.PASS:
        bases = [*bases_of_check(context, turns), *other_bases]
        if may_store(bases) is Storable.WHOLE_PASS:
            declared = (name for name in turns.lineup.roles if name in turns.taken)
            keys = {name: turns.taken[name].gate.key.value for name in declared}
            context.ledger.add_gate_pass(WHOLE_CHECK, trees, GatePass(keys=keys))


def bases_of_check(context: TreeContext, turns: Turns) -> Iterator[Basis]:
    """All that the request and the gates make a check's verdict rest on."""
    request = context.request
    if request.partial or request.coverage or request.guards is not None:
        yield Basis.FILTER
    if request.plan:
        yield Basis.SAVED_PLAN
    if _is_gate_left_out_on_trust(context, turns):
        yield Basis.NAMED_BASE
    for turn in turns.taken.values():
        # A base is green for the commit stage. It makes no claim for a `full` gate.
        if not turn.role.triggers:
            yield from turn.final_plan.bases


def _is_gate_left_out_on_trust(context: TreeContext, turns: Turns) -> bool:
    """Whether a named base is why no change brings in a `full` gate, or an artifact's build."""
    policy = context.policy
    optional = {name for name, gate in policy.gates.items() if gate.stage == "full"}
    optional.update(policy.artifact_builds)
    if optional.issubset(turns.lineup.roles):
        return False
    return context.base is not None and context.base.named
