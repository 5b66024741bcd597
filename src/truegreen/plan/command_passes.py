"""Finds a command's pass from another tree, whose trace shows that no change since can reach it."""

from collections.abc import Mapping
from functools import cached_property

from truegreen.config.globs import matcher
from truegreen.context.built import changes_from
from truegreen.ledger.passes import CommandPass
from truegreen.model.changes import Change
from truegreen.model.plan import Reason, Why
from truegreen.plan.builds import on_built_tree
from truegreen.plan.inputs import GateInputs
from truegreen.plan.passive import PassivePaths
from truegreen.plan.sizes import Sizes
from truegreen.plan.traced import TracedUses, Use


class CommandPassSearch:
    """Judges one gate's `passes`, which start with the one that was last of use."""

    def __init__(self, inputs: GateInputs, passes: list[CommandPass]) -> None:
        self._inputs = on_built_tree(inputs)
        self._passes = passes
        self._sizes = Sizes(self._inputs.gate)
        self._passive = PassivePaths(self._inputs)
        self._is_output = matcher(inputs.gate.config.outputs)

    def holds(self, found: CommandPass) -> bool:
        """Whether git still has the tree of this pass, and nothing that it used has changed."""
        return found.tree in self._differences and self._first_use(found) is None

    def why_not_latest(self) -> Reason | None:
        """The change that ends the pass which was last of use, if it can be told."""
        latest = self._passes[0]
        if latest.tree not in self._differences:
            return None
        if use := self._first_use(latest):
            return Reason(Why.INPUT, use.path, (use.path,), use.how)
        return None

    @cached_property
    def _differences(self) -> Mapping[str, Mapping[str, Change]]:
        return changes_from(self._inputs.gate.context.tree, [found.tree for found in self._passes])

    def _first_use(self, found: CommandPass) -> Use | None:
        changes = self._differences[found.tree]
        for use in TracedUses(self._inputs, changes, self._sizes).of(found.trace):
            counts = self._counts(use.path, changes[use.path])
            if counts and not self._passive.is_unnoticed(use.path, changes, found.trace):
                return use
        for path, change in changes.items():
            # A tracked file among the outputs is kept with them, even if the build left it alone.
            if self._is_output(path) and not change.is_folder:
                return Use(path, "it is among the outputs")
        return None

    def _counts(self, path: str, change: Change) -> bool:
        """A gate's `inputs` outrank the trace, and a known tool takes a manifest by meaning."""
        return self._inputs.kinds.is_input(path) and not self._inputs.keeps_meaning(path, change)
