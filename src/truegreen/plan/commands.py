"""Decides whether a command gate runs. The first rule that applies decides."""

from typing import Protocol

from truegreen.ledger.passes import GatePass
from truegreen.model.gate import Basis, Decision, GatePlan
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.roles import Role


class CommandFacts(Protocol):
    """What the rules ask about a command gate. Each answer is worked out only when it is needed."""

    @property
    def has_outputs(self) -> bool:
        """Whether the gate builds files for other gates."""

    @property
    def base_is_named(self) -> bool:
        """Whether the check has a base, and the user vouches for it."""

    def outward_link(self) -> str | None:
        """An input that is a symlink to something outside the tree."""

    def earlier_pass(self) -> GatePass | None:
        """The gate's pass under the same key, on a tree that differs in nothing that it used."""

    def changed_use(self) -> Reason | None:
        """A change to something that the command may have used when it last passed."""

    def changed_input(self) -> str | None:
        """An input that differs from the base's."""

    def changed_build(self) -> Reason | None:
        """Why the outputs that it needs may differ from those at a named base."""

    def why_no_pass(self) -> Reason:
        """Why no earlier pass helps."""


def plan_command(facts: CommandFacts, role: Role, *, run_all: bool, is_filtered: bool) -> GatePlan:
    """The plan of a command gate. `is_filtered` is `--only`, which asks for test files alone."""
    if is_filtered and not role.is_needed:
        reasons = (Reason(Why.FILTERED),)
        return GatePlan(command=Decision(action=Action.SKIP, reasons=reasons, basis=Basis.FILTER))
    if run_all:
        return GatePlan(command=_required(Reason(Why.ALL)))
    if link := facts.outward_link():
        return GatePlan(command=_required(Reason.about(Why.OUTSIDE, link)))
    if earlier := facts.earlier_pass():
        reuse = Decision(action=Action.REUSE, reasons=(Reason(Why.PASSED),), basis=Basis.OBSERVED)
        return GatePlan(command=reuse, outputs=earlier.outputs)
    if reason := _why_run(facts, role):
        return GatePlan(
            command=Decision(action=Action.RUN, reasons=(reason,), basis=Basis.OBSERVED)
        )
    reasons = (Reason(Why.UNREACHED),)
    return GatePlan(command=Decision(action=Action.SKIP, reasons=reasons, basis=Basis.NAMED_BASE))


def _required(reason: Reason) -> Decision:
    return Decision(action=Action.RUN, reasons=(reason,), basis=Basis.OBSERVED, is_required=True)


def _why_run(facts: CommandFacts, role: Role) -> Reason | None:
    """With no pass to reuse, only a named base can spare a command from running."""
    if role.triggers:
        return Reason.about(Why.TRIGGER, next(iter(role.triggers)))
    if path := facts.changed_input():
        return facts.changed_use() or Reason.about(Why.INPUT, path)
    if not facts.base_is_named:
        return facts.changed_use() or facts.why_no_pass()
    if reason := facts.changed_build():
        return reason
    if role.is_needed and facts.has_outputs:
        return Reason(Why.NEEDED)
    return None
