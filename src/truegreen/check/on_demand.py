"""The parts of a check that are loaded only for a gate with files, a failure or a long run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from truegreen.check.turns import Turns
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.execute.workspace import Workspace, WorkspaceLease
from truegreen.model.gate import GatePlan
from truegreen.model.outcome import FileResult
from truegreen.model.plan import Cause, GateEntry
from truegreen.model.shards import Timing
from truegreen.model.suite import Project, Suite
from truegreen.model.trace import Trace
from truegreen.model.verdict import Diagnostic
from truegreen.plan.inputs import GateInputs
from truegreen.plan.roles import Changes, Role

if TYPE_CHECKING:
    from truegreen.plan.file_planner import FilePlanner


def list_files(inputs: GateInputs, lease: WorkspaceLease) -> Suite:
    """The files of a test gate or an `each` gate. Raises `NoListing`.

    The workspace is opened only if the runner's last answer no longer holds.
    """
    from truegreen.plan.listing import suite_of

    def ask() -> tuple[Suite, Trace | None]:
        from truegreen.execute.listing import ask_runner

        return ask_runner(lease)

    return suite_of(inputs, ask)


def assumed_suite(inputs: GateInputs) -> tuple[Suite, list[str] | None] | None:
    """An earlier tree's suite, if that may serve, with the files that a run must then find."""
    from truegreen.plan.assumed_listing import assumable_listing, files_to_confirm

    listing = assumable_listing(inputs)
    if listing is None:
        return None
    return listing.suite, files_to_confirm(inputs, listing)


def bears_assumption(plan: GatePlan, *, needs_run: bool) -> bool:
    """Whether a plan that was made with such a suite may be carried out."""
    from truegreen.plan.assumed_listing import may_rest_on_assumption

    return may_rest_on_assumption(plan, needs_run=needs_run)


def keep_confirmed(inputs: GateInputs, suite: Suite, trace: Trace) -> None:
    """Keep a suite whose files a run has found."""
    from truegreen.plan.listing import keep_listing

    keep_listing(inputs, suite, trace, is_carried_over=True)


def file_planner(inputs: GateInputs, role: Role, suite: Suite) -> "FilePlanner":
    """The planner of a gate that has files."""
    if inputs.gate.config.is_linter:
        from truegreen.plan.linting.planner import LintPlanner

        return LintPlanner(inputs, role, suite)
    from truegreen.plan.file_planner import FilePlanner

    return FilePlanner(inputs, role, suite)


def changed_test_files(
    context: TreeContext, name: str, listed: Callable[[str], tuple[ResolvedGate, Suite] | None]
) -> Changes:
    """The changes that trigger a `full` gate which has files and names no `triggers`."""
    from truegreen.plan.triggers import default_triggers

    return default_triggers(context, name, listed)


def hints_after_failure(
    workspace: Workspace, failed: Sequence[FileResult], projects: Sequence[Project]
) -> list[Diagnostic]:
    """What the gate seems to have looked for, and the sandbox withheld."""
    from truegreen.execute.hints import withheld

    return withheld(workspace, failed, projects)


def causes_of(gates: Sequence[GateEntry], turns: Turns, times: Sequence[Timing]) -> list[Cause]:
    """The largest causes of what these gates run, if that is much."""
    from truegreen.check import causes

    return causes.causes_of(gates, turns, times)
