"""Spares a start of the runner, by planning with the files of an earlier tree.

A `conftest.py` or a launcher mostly imports the project, so almost any edit outdates a listing. But
some runners look for all of their files in every run, and the run then shows whether they changed.
"""

from truegreen.config.gates import TestGate
from truegreen.model.gate import Basis, GatePlan
from truegreen.model.paths import basename
from truegreen.model.plan import Action
from truegreen.model.suite import Listing, Suite
from truegreen.plan.inputs import GateInputs
from truegreen.plan.listing import known_listing, still_holds


def assumable_listing(inputs: GateInputs) -> Listing | None:
    """The listing to plan with, in place of asking the runner. None if it is as good as new."""
    if not _may_assume(inputs):
        return None
    known = known_listing(inputs)
    if known is None or known.depends is None:
        return None
    tree = inputs.gate.context.tree
    changed = [path for path, blob in known.depends.items() if tree.blobs.get(path) != blob]
    if not changed and not known.is_carried_over:
        return None
    if any(_may_change_more_than_files(inputs, known.suite, path) for path in changed):
        return None
    return known


def files_to_confirm(inputs: GateInputs, listing: Listing) -> list[str] | None:
    """The files that a run must find. None if one has, and nothing that it opened has changed."""
    if still_holds(listing, inputs.gate.context.tree):
        return None
    return [test.file for test in listing.suite.test_files]


def may_rest_on_assumption(plan: GatePlan, *, needs_run: bool) -> bool:
    """A run confirms only the files. The rest of a listing is for the graph, and is unused."""
    if plan.blockers or (needs_run and not plan.has_work):
        return False
    for decision in plan.tests:
        if decision.action is Action.SKIP or decision.basis is not Basis.OBSERVED:
            return False
    return True


def _may_assume(inputs: GateInputs) -> bool:
    gate = inputs.gate
    request = gate.context.request
    if not isinstance(gate.config, TestGate) or gate.quarantine:
        return False
    if request.all or request.shard or request.plan or request.publish:
        return False
    return gate.config.runner.finds_files_in_run and gate.config.shares_process


def _may_change_more_than_files(inputs: GateInputs, suite: Suite, path: str) -> bool:
    """Settings, hooks and plugins also decide such things as whether a threshold applies."""
    if path in suite.configs or basename(path) == "conftest.py":
        return True
    if any(path in project.setup for project in suite.projects):
        return True
    return inputs.kinds.shared(path) and not path.endswith(".py")
