"""Plans a command gate: it answers the rules of `plan.commands` from git and the ledger."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.ledger.passes import CommandPass, GatePass
from truegreen.model.gate import GatePlan, GateResult
from truegreen.model.plan import Reason
from truegreen.plan.commands import plan_command
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Role
from truegreen.plan.update import Gains, Losses, command_gains, command_losses, reused_command_gains
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.reused_server import reused_server
from truegreen.sandbox.host_ports import host_ports

if TYPE_CHECKING:
    from truegreen.plan.command_passes import CommandPassSearch


class CommandPlanner:
    """Implements `CommandFacts` for one gate."""

    def __init__(self, inputs: GateInputs, role: Role) -> None:
        self._inputs = inputs
        self._role = role
        self._gate = inputs.gate
        self._context = inputs.gate.context
        # The pass of another tree that holds on this one, once the plan has found it.
        self._reused: CommandPass | None = None

    def draft(self, bare: GatePlan) -> GatePlan:
        """This machine's own decision on the command."""
        run_all = self._context.request.all
        plan = plan_command(self, self._role, run_all=run_all, is_filtered=bare.is_filtered)
        return structs.replace(bare, command=plan.command, outputs=plan.outputs)

    def complete(self, plan: GatePlan) -> GatePlan:
        """The plan, blocked if the command would test a server that shows the working tree."""
        if not plan.has_work or not self._gate.engine.shares_host_network(self._gate.network):
            return plan
        named = self._inputs.kinds.named_code.used
        if problem := reused_server(self._context.tree, named, self._ports_in_checkout):
            return plan.blocked_by(problem)
        return plan

    @property
    def inputs_id(self) -> str:
        """What the gate's pass is filed under: the tree, or the part that its `inputs` name."""
        return self._inputs.digest

    def losses(self, plan: GatePlan, result: GateResult) -> Losses:
        """What the run has disproved."""
        return command_losses(result, self._holding)

    def gains(self, plan: GatePlan, result: GateResult | None, toolset: Toolset) -> Gains:
        """What the run has proved, or else the pass that spared it."""
        if result is None:
            return reused_command_gains(plan, self._reused)
        tree = self._context.tree
        if result.trace:
            tree = self._gate.on_built_tree.context.tree
        return command_gains(plan, result, tree.id, reuses=self._gate.reuses)

    @property
    def has_outputs(self) -> bool:
        """Whether the gate builds files for other gates."""
        return bool(self._gate.config.outputs)

    @property
    def base_is_named(self) -> bool:
        """Whether the check has a base, and the user vouches for it."""
        base = self._context.base
        return base is not None and base.named

    def outward_link(self) -> str | None:
        """An input that is a symlink to something outside the tree."""
        return self._inputs.kinds.first_input(self._context.outward_links)

    def earlier_pass(self) -> GatePass | None:
        """The gate's pass on the same inputs, or on a tree that differs in nothing that it used."""
        if not self._gate.reuses:
            return None
        inputs = self._inputs.digest
        found = self._context.ledger.gate_passes(self._gate.key.value, [inputs]).get(inputs)
        if found and self._are_kept(found.outputs):
            return found
        for traced in self._holding():
            if self._are_kept(traced.outputs):
                self._reused = traced
                return GatePass(traced.outputs)
        return None

    def changed_use(self) -> Reason | None:
        """A change to something that the command may have used when it last passed."""
        if not self._traced_passes:
            return None
        return self._search.why_not_latest()

    def changed_input(self) -> str | None:
        """An input that differs from the base's."""
        base = self._context.base
        if base is None:
            return None
        return self._inputs.kinds.first_input(base.changes)

    def changed_build(self) -> Reason | None:
        """Why the outputs that it needs may differ from those at a named base."""
        assert self._context.base
        return self._inputs.changed_build(self._context.base)

    def why_no_pass(self) -> Reason:
        """Why no earlier pass helps."""
        return self._inputs.why_no_pass()

    def _are_kept(self, outputs: str | None) -> bool:
        return outputs is None or self._context.machine.outputs.has(outputs)

    def _holding(self) -> Iterator[CommandPass]:
        return (found for found in self._traced_passes if self._search.holds(found))

    @cached_property
    def _traced_passes(self) -> list[CommandPass]:
        if not self._gate.reuses:
            return []
        return self._context.ledger.command_passes(self._gate.key.for_traces)

    @cached_property
    def _search(self) -> "CommandPassSearch":
        # A tree that has passed compares nothing, and does not wait for these imports.
        from truegreen.plan.command_passes import CommandPassSearch

        return CommandPassSearch(self._inputs, self._traced_passes)

    def _ports_in_checkout(self) -> tuple[int, ...]:
        repository = self._context.repository
        return host_ports([repository.root, *repository.other_worktrees()]).in_checkout
