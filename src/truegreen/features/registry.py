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
    ]
    return Check(context, [stage for stage in stages if stage])


def _rules(context: TreeContext) -> Stage | None:
    if not context.policy.rules or not context.request.leads:
        return None
    from truegreen.features.rules.stage import RulesStage

    return RulesStage(context)
