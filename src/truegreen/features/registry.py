"""The table of features, and the one place where they are loaded and joined to each other.

A feature is imported only if the config or the command asks for it. Where one needs something of
another, it names a protocol or a callable, and is handed that here.
"""

from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.check.stage import Stage
from truegreen.check.whole import Check
from truegreen.config.globs import matching
from truegreen.context.policy import require_shared_ledger
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext, open_context
from truegreen.features.weakening.stage import WeakeningStage
from truegreen.git.capture import Snapshot
from truegreen.git.tree import Tree
from truegreen.model.plan import Plan
from truegreen.model.rules import RuleEntry
from truegreen.syntax.dialects import is_code

if TYPE_CHECKING:
    from truegreen.features.controls.other_features import OtherFeatures
    from truegreen.features.publish.stage import SharedLedgerStage

# These say which files a project's linters check.
_LINTER_SETTINGS = (
    "**/{package.json,pyproject.toml,ruff.toml,.ruff.toml,.pre-commit-config.yaml}",
    "**/{.eslintrc,eslint.config.,.oxlintrc,oxlint.config.,.lintstagedrc,lint-staged.config.}*",
)


def open_check(request: Request, snapshot: Snapshot | None = None) -> Check:
    """The check that a request asks for. Raises `Refusal` if the tree cannot be judged."""
    if snapshot is None:
        snapshot = request.snapshot()
    saved_plan = None
    if request.plan:
        from truegreen.features.shards.saved import load_plan, under_plan

        saved_plan = load_plan(request.plan)
        request = under_plan(request, saved_plan, snapshot)
    context = open_context(request, snapshot)
    shared_ledger = _shared_ledger(context)
    # Each step of a check calls the stages in this order.
    stages = [
        _rules(context),
        _coverage(context),
        _guards(context),
        _shards(context, saved_plan),
        _covered(context),
        _controls(context, shared_ledger),
        WeakeningStage(context),
        _outdated(context),
        shared_ledger,
    ]
    return Check(context, [stage for stage in stages if stage])


def check_of_gates(context: TreeContext) -> Check:
    """A check of the gates alone, with only the features that bear on a gate's verdict."""
    stages = [_coverage(context), _shared_ledger(context)]
    return Check(context, [stage for stage in stages if stage])


def features_for_controls(context: TreeContext) -> "OtherFeatures":
    """What the declared controls need of other features when they run alone."""
    return _features_for_controls(context, _shared_ledger(context))


def fix_commit(context: TreeContext) -> bool:
    """Fix what is staged, if the config asks for that. Returns whether the index has changed."""
    if not context.policy.hooks.fix:
        return False
    from truegreen.features.fix.hook import fix_staged_files

    return fix_staged_files(context)


def _outdated(context: TreeContext) -> Stage | None:
    gates = context.policy.gates.values()
    if not context.config_path or not any(gate.is_linter for gate in gates):
        return None
    base = context.bases.before
    if base is None or not matching(_LINTER_SETTINGS, base.changes):
        return None
    from truegreen.features.outdated.stage import OutdatedStage

    return OutdatedStage(context)


def _rules(context: TreeContext) -> Stage | None:
    if not context.policy.rules or not context.request.leads:
        return None
    from truegreen.features.rules.stage import RulesStage

    return RulesStage(context)


def _coverage(context: TreeContext) -> Stage | None:
    if context.request.coverage:
        from truegreen.features.coverage.stage import CoverageStage

        return CoverageStage(context)
    config = context.policy.coverage
    if config is None or not config.artifacts:
        return None
    from truegreen.features.coverage.artifact_stage import ArtifactStage

    return ArtifactStage(context, config)


def _covered(context: TreeContext) -> Stage | None:
    percent = context.policy.change.covered
    request = context.request
    if not percent or not request.leads or request.terms(None).partial:
        return None
    base = context.bases.answerable
    if base is None or not any(map(is_code, base.changes)):
        return None
    from truegreen.features.coverage.change.stage import CoveredStage

    return CoveredStage(context, percent, base)


def _guards(context: TreeContext) -> Stage | None:
    request = context.request
    if request.gates or request.only or request.coverage:
        return None
    if not context.policy.guards and request.guards is None:
        return None
    from truegreen.features.guards.stage import GuardsStage

    return GuardsStage(context)


def _shards(context: TreeContext, saved_plan: Plan | None) -> Stage | None:
    if saved_plan is None and context.request.shard is None:
        return None
    from truegreen.features.shards.stage import ShardStage

    return ShardStage(context, saved_plan)


def _controls(context: TreeContext, shared_ledger: "SharedLedgerStage | None") -> Stage | None:
    request = context.request
    if not context.policy.controls or request.coverage or request.guards is not None:
        return None
    from truegreen.features.controls.declared.stage import ControlsStage

    return ControlsStage(context, _features_for_controls(context, shared_ledger))


def _features_for_controls(
    context: TreeContext, shared_ledger: "SharedLedgerStage | None"
) -> "OtherFeatures":
    from truegreen.features.controls.other_features import OtherFeatures

    features = OtherFeatures(judge_rule=partial(_judge_rule, context))
    if context.policy.guards:
        from truegreen.features.guards.gates import contract_gates

        features = structs.replace(features, guard_gates=contract_gates(context.policy.guards))
    if shared_ledger is None:
        return features
    return structs.replace(features, shared=shared_ledger, stages=[shared_ledger])


def _judge_rule(context: TreeContext, tree: Tree, name: str) -> RuleEntry:
    from truegreen.features.rules.command import judged_rules

    return judged_rules(context.policy, context.config_path, tree, (name,))[0]


def _shared_ledger(context: TreeContext) -> "SharedLedgerStage | None":
    if context.policy.ledger is None and not context.request.publish:
        return None
    config = require_shared_ledger(context.policy, context.config_path)
    from truegreen.features.publish.stage import SharedLedgerStage

    return SharedLedgerStage(context, config)
