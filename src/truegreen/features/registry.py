"""The table of features, and the one place where they are loaded and joined to each other.

A feature is imported only if the config or the command asks for it. Where one needs something of
another, it names a protocol or a callable, and is handed that here.
"""

from truegreen.check.stage import Stage
from truegreen.check.whole import Check
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext, open_context
from truegreen.git.capture import Snapshot


def open_check(request: Request, snapshot: Snapshot | None = None) -> Check:
    """The check that a request asks for. Raises `Refusal` if the tree cannot be judged."""
    if snapshot is None:
        snapshot = request.snapshot()
    context = open_context(request, snapshot)
    # Each step of a check calls the stages in this order.
    stages = [
        _rules(context),
        _coverage(context),
        _guards(context),
    ]
    return Check(context, [stage for stage in stages if stage])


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


def _guards(context: TreeContext) -> Stage | None:
    request = context.request
    if request.gates or request.only or request.coverage:
        return None
    if not context.policy.guards and request.guards is None:
        return None
    from truegreen.features.guards.stage import GuardsStage

    return GuardsStage(context)
