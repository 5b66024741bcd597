"""The search for what a change takes from the check, as a stage of every check.

Most commits pay only for the first look here. The comparisons are loaded when that finds a cause.
"""

import re
from collections.abc import Collection

from msgspec import structs

from truegreen.check.entries import final_entries
from truegreen.check.stage import Stage
from truegreen.check.turns import Turn, Turns
from truegreen.config.gates import TestGate
from truegreen.config.load import CONFIG, PYPROJECT
from truegreen.context.bases import Base
from truegreen.context.tree import TreeContext
from truegreen.features.weakening.tool_files import is_tool_config
from truegreen.model.paths import basename
from truegreen.model.plan import Plan
from truegreen.model.weakening import Weakening
from truegreen.project.manifests import PACKAGE_JSON, PNPM_WORKSPACE
from truegreen.runners.registry import RUNNERS
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest
from truegreen.syntax.dialects import is_code

_MANIFEST_NAMES = "|".join(["package", *RUNNERS])
# Our config, and whatever may tell a runner which files are tests.
_SETTINGS = re.compile(
    rf"(?:config|workspace|conftest)[^/]*$|\.(?:toml|ini|cfg)$|(?:{_MANIFEST_NAMES})\.jsonc?$"
)


class WeakeningStage(Stage):
    """Lists the ways in which the tree asks less than the commit before, and which block."""

    def __init__(self, context: TreeContext) -> None:
        self._context = context

    def describe_plan(self, plan: Plan, turns: Turns) -> Plan:
        """Add the list. It takes the gates' results into account, where they have any."""
        base = self._base()
        if base is None or not base.changes:
            return plan
        weakened = []
        if _may_weaken(base, turns):
            weakened = [*self._lost_in_config(base), *self._lost_tests(base, turns)]
        weakened.extend(self._lost_in_baselines(base))
        counted = {(loss.kind, loss.path) for loss in weakened}
        for loss in self._lost_in_texts(base, turns):
            # Where the counts of cases show a removal, its title would say the same again.
            if loss.line or (loss.kind, loss.path) not in counted:
                weakened.append(loss)
        if weakened and self._blocks(base):
            weakened = self._with_blocking(weakened, base)
        return structs.replace(plan, weakened=weakened)

    def _base(self) -> Base | None:
        if self._context.policy.weakening == "block":
            return self._context.bases.answerable
        return self._context.bases.before

    def _blocks(self, base: Base) -> bool:
        """The base's setting counts too, so that a change cannot turn it off."""
        if self._context.request.allow_weakening:
            return False
        if self._context.policy.weakening == "block":
            return True
        if base.changes.keys().isdisjoint((CONFIG, PYPROJECT)):
            return False
        from truegreen.features.weakening.config import blocked_weakening

        return blocked_weakening(base.tree)

    def _with_blocking(self, losses: list[Weakening], base: Base) -> list[Weakening]:
        from truegreen.features.weakening.allowances import not_allowed

        blocking = not_allowed(losses, base.tree, self._context.tree)
        return [structs.replace(loss, blocks=loss in blocking) for loss in losses]

    def _lost_in_baselines(self, base: Base) -> list[Weakening]:
        policy = self._context.policy
        if not any(rule.baseline for rule in policy.rules.values()):
            return []
        from truegreen.features.weakening.baselines import grown_baselines

        return list(grown_baselines(base, self._context.tree, policy))

    def _lost_in_texts(self, base: Base, turns: Turns) -> list[Weakening]:
        if not any(is_code(path) or is_tool_config(path) for path in base.changes):
            return []
        tree = self._context.tree
        listed = _edited_tests(turns, base)

        def search() -> list[Weakening]:
            from truegreen.features.weakening.texts import losses_in_texts

            return list(losses_in_texts(base, tree, listed))

        version = code_digest("features/weakening", "syntax/assertions")
        key = digest("weakened texts", version, base.tree.id, tree.id, sorted(listed))
        return self._context.cache.remember(key, list[Weakening], search)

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


def _edited_tests(turns: Turns, base: Base) -> set[str]:
    edited = set()
    for turn in turns.taken.values():
        if isinstance(turn.gate.config, TestGate):
            edited |= base.changes.keys() & {decision.test.file for decision in turn.plan.tests}
    return edited


def _may_weaken(base: Base, turns: Turns) -> bool:
    changes = base.changes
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
