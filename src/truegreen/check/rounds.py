"""Runs what a gate's plan has chosen, and then whatever that run shows to be needed too."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from msgspec import Struct, structs

from truegreen.check.stage import Stage
from truegreen.check.turns import Turn
from truegreen.execute.job import GateJob
from truegreen.execute.running import Executor, RoundOptions, run_round
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.gate import GatePlan, GateResult, Round, first_round
from truegreen.model.outcome import Cancelled
from truegreen.model.verdict import Verdict


class Rounds(Struct, frozen=True):
    """How a gate's rounds ended."""

    # The plan with all that further rounds added.
    plan: GatePlan
    result: GateResult
    # The check was cancelled while a round waited to begin. Nothing of such a run is stored.
    was_abandoned: bool = False


def run_rounds(
    turn: Turn, lease: WorkspaceLease, executor: Executor, stages: Sequence[Stage]
) -> Rounds:
    """Run rounds, each in a fresh workspace, until one is not green or calls for no other."""
    result = GateResult()
    this_round = first_round(turn.plan)
    while True:
        options = _options_for(turn, this_round, result, stages)
        try:
            result = run_round(executor, lease, this_round, result, options)
        except Cancelled:
            return Rounds(this_round.plan, result.before_round(this_round), was_abandoned=True)
        if not executor.cancel.is_set() and _starts_over(turn, result, stages):
            result = GateResult(seconds=result.seconds)
            lease.close()
            continue
        if turn.files:
            result = turn.files.with_traces(this_round, result)
            result = turn.files.with_reused_cases(this_round, result)
        if turn.files and options.own_order:
            result = turn.files.with_company_credited(this_round, result)
        following = _next_round(turn, this_round.plan, result, stages)
        if following is None:
            result = structs.replace(result, was_cancelled=executor.cancel.is_set())
            return Rounds(this_round.plan, result)
        this_round = following
        lease.close()


def _starts_over(turn: Turn, result: GateResult, stages: Sequence[Stage]) -> bool:
    return any(stage.starts_over(turn.gate, result) for stage in stages)


def _next_round(
    turn: Turn, plan: GatePlan, result: GateResult, stages: Sequence[Stage]
) -> Round | None:
    if turn.files is None or result.status is not Verdict.PASS:
        return None
    for stage in stages:
        if following := stage.next_round(turn.gate, plan, result):
            return following
    return turn.files.next_round(plan, result)


def _options_for(
    turn: Turn, this_round: Round, earlier: GateResult, stages: Sequence[Stage]
) -> RoundOptions:
    around = partial(_within_stages, stages, this_round)
    if turn.files is None:
        return RoundOptions(around=around)
    return RoundOptions(
        # A further round is there because its files affect each other.
        own_order=earlier.rounds > 0 or turn.files.order_matters(this_round),
        arrange=turn.files.likeliest_failure_first,
        assumed_files=turn.assumed_files,
        earlier_usages=turn.files.earlier_usages,
        around=around,
    )


@contextmanager
def _within_stages(stages: Sequence[Stage], this_round: Round, job: GateJob) -> Iterator[GateJob]:
    with ExitStack() as stack:
        for stage in stages:
            job = stack.enter_context(stage.around_round(job, this_round))
        yield job
