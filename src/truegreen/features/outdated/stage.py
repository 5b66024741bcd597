"""The warning about outdated gates, as a stage of a check."""

from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turns
from truegreen.context.tree import TreeContext
from truegreen.features.outdated.gates import outdated_gates


class OutdatedStage(Stage):
    """For a change to a manifest or a config. It alters no verdict."""

    def __init__(self, context: TreeContext) -> None:
        self._context = context

    def findings(self, turns: Turns) -> StageFindings:
        """A warning for each gate by file that this change leaves behind."""
        base = self._context.bases.before
        assert base
        return StageFindings(warnings=list(outdated_gates(self._context, base.tree)))
