"""The search for what a change takes from the check, as a stage of every check.

Most commits pay only for the first look here. The comparisons are loaded when that finds a cause.
"""

import re
from collections.abc import Collection

from msgspec import structs

from truegreen.check.entries import final_entries
from truegreen.check.stage import Stage
from truegreen.check.turns import Turn, Turns
from truegreen.config.load import CONFIG, PYPROJECT
from truegreen.context.bases import Base
from truegreen.context.tree import TreeContext
from truegreen.model.paths import basename
from truegreen.model.plan import Plan
from truegreen.model.weakening import Weakening
from truegreen.project.manifests import PACKAGE_JSON, PNPM_WORKSPACE
from truegreen.runners.registry import RUNNERS

_MANIFEST_NAMES = "|".join(["package", *RUNNERS])
# Our config, and whatever may tell a runner which files are tests.
_SETTINGS = re.compile(
    rf"(?:config|workspace|conftest)[^/]*$|\.(?:toml|ini|cfg)$|(?:{_MANIFEST_NAMES})\.jsonc?$"
)


class WeakeningStage(Stage):
    """Lists the ways in which the tree asks less than the commit before. It changes no verdict."""

    def __init__(self, context: TreeContext) -> None:
        self._context = context

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """Add the list. It takes the gates' results into account, where they have any."""
        base = self._context.bases.before
        if base is None or not _may_weaken(base, turns):
            return plan
        weakened = [*self._lost_in_config(base), *self._lost_tests(base, turns)]
        return structs.replace(plan, weakened=weakened)

    def _lost_in_config(self, base: Base) -> list[Weakening]:
        if not self._may_have_other_gates(base):
            return []
        from truegreen.features.weakening.config import config_losses

        context = self._context
        return config_losses(base.tree, context.tree, context.policy, context.config_path)

    def _may_have_other_gates(self, base: Base) -> bool:
        """A workspace's gates also go by its manifests."""
        if not base.changes.keys().isdisjoint((CONFIG, PYPROJECT)):
            return True
        names = set(map(basename, base.changes))
        has_other_manifests = not names.isdisjoint((PACKAGE_JSON, PYPROJECT, PNPM_WORKSPACE))
        return has_other_manifests and self._context.policy.workspace is not None

    def _lost_tests(self, base: Base, turns: Turns) -> list[Weakening]:
        from truegreen.features.weakening.tests import lost_tests

        return lost_tests(self._context.ledger, base, self._context.tree, final_entries(turns))


def _may_weaken(base: Base, turns: Turns) -> bool:
    changes = base.changes
    if not changes:
        return False
    if "D" in changes.values() or any(map(_SETTINGS.search, changes)):
        return True
    return any(_may_test_less(turn, changes) for turn in turns.taken.values())


def _may_test_less(turn: Turn, changed: Collection[str]) -> bool:
    """Whether one of the gate's files was edited, or has just skipped a case."""
    if any(decision.test.file in changed for decision in turn.plan.tests):
        return True
    if turn.result is None:
        return False
    return any(result.skipped for result in turn.result.files.values())
