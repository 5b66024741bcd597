"""Decides whether a control runs, is reused or is skipped. The first rule that applies decides."""

from collections.abc import Iterator
from functools import partial

from truegreen.check.turns import Turn
from truegreen.config.globs import matcher
from truegreen.context.bases import Base
from truegreen.context.tree import TreeContext
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.declared.control import ResolvedControl
from truegreen.features.controls.declared.passes import ControlPasses
from truegreen.features.controls.declared.targets import GateTarget, RuleTarget
from truegreen.model.gate import Basis, Decision
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.affected import affected
from truegreen.plan.scopes import scopes_of


def decide(
    context: TreeContext,
    baseline: Baseline,
    control: ResolvedControl,
    passes: ControlPasses,
    *,
    may_skip: bool,
) -> Decision:
    """What to do with a control. With `may_skip`, a base can vouch for one that has no pass."""
    if context.request.all:
        return _run(Reason(Why.ALL))
    if not passes.reuses:
        return _run(Reason(Why.NO_REUSE))
    for target in control.gate_targets:
        if reason := _why_never_reused(baseline.turn(target.gate), target):
            return _run(reason)
    if passes.passed_here() or passes.earlier_passes_hold():
        return Decision(action=Action.REUSE, reasons=(Reason(Why.PASSED),), basis=Basis.OBSERVED)

    # What its files were seen to use outranks the graph. An unknown path is for the graph to judge.
    for cause in passes.causes():
        if cause.kind is not Why.UNKNOWN:
            return _run(cause)
    base = None
    if may_skip:
        base = context.bases.nearest(passes.key)
    if base is None:
        return _run(next(passes.causes(), Reason(Why.NO_BASE)))
    if reason := next(_reached_since(base, baseline, control), None):
        return _run(reason)
    if passes.failed_last():
        return _run(Reason(Why.FAILED_LAST))
    return _skip(base)


def _run(reason: Reason) -> Decision:
    return Decision(action=Action.RUN, reasons=(reason,), basis=Basis.OBSERVED)


def _skip(base: Base) -> Decision:
    basis = Basis.OBSERVED
    if base.named:
        basis = Basis.NAMED_BASE
    return Decision(action=Action.SKIP, reasons=(Reason(Why.UNREACHED),), basis=basis)


def _why_never_reused(turn: Turn, target: GateTarget) -> Reason | None:
    """A control is never reused if the pass of its command, or of one of its files, is not."""
    command = turn.plan.command
    if command and command.is_required:
        return command.reasons[0]
    if turn.files is None:
        return None
    own = set(target.tests)
    for decision in turn.plan.running:
        if decision.test in own and turn.files.is_never_reused(decision.test):
            return decision.reasons[0]
    return None


def _reached_since(base: Base, baseline: Baseline, control: ResolvedControl) -> Iterator[Reason]:
    """The ways in which the changes since the base may reach the control, going by the graph."""
    if not base.changes:
        return
    for path in control.edited:
        if path in base.changes:
            yield Reason.about(Why.INPUT, path)
    for target in control.targets:
        if isinstance(target, RuleTarget):
            # A rule may read any file.
            yield Reason.about(Why.INPUT, next(iter(base.changes)))
            continue
        turn = baseline.turn(target.gate)
        if reason := turn.inputs.changed_build(base):
            yield reason
        if target.tests:
            yield from _files_reached(base, turn, target)
            yield from _reached_through_edit(base, turn, control)
        elif path_changed := turn.inputs.kinds.first_input(base.changes):
            yield Reason.about(Why.INPUT, path_changed)


def _files_reached(base: Base, turn: Turn, target: GateTarget) -> Iterator[Reason]:
    # Of a group of files, the one that caught the edit may be gone. That reaches none of the rest.
    group = "**"
    if target.catcher.kind == "test":
        group = target.catcher.name
    for path, how in base.changes.items():
        if how == "D" and matcher((group,))(path):
            yield Reason.about(Why.INPUT, path)

    assert turn.files
    scopes_at_base = partial(scopes_of, turn.gate, turn.files.suite, base.tree)
    reached = affected(base.changes, turn.inputs.kinds, turn.files.scopes, scopes_at_base)
    for test in target.tests:
        if reason := reached.reason_for(test):
            yield reason


def _reached_through_edit(base: Base, turn: Turn, control: ResolvedControl) -> Iterator[Reason]:
    """An edit that refers to something new may use any of the gate's inputs."""
    kinds = turn.inputs.kinds
    for path in filter(kinds.is_input, base.changes):
        if not kinds.harmless(path) and control.adds_references:
            yield Reason.about(Why.INPUT, path)
