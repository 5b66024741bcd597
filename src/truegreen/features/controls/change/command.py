"""A run of `controls --change`. The test gates are checked first, which fills their records."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from msgspec import structs

from truegreen.check.entries import final_entries
from truegreen.check.gates import Scheduler, choose_gates
from truegreen.check.pipeline import Pipeline
from truegreen.check.records import INTERRUPTED, finish, record_of, with_diagnostics
from truegreen.check.turns import Turns
from truegreen.check.whole import Check, describe_plan
from truegreen.config.gates import TestGate
from truegreen.context.bases import Base
from truegreen.context.policy import unmatched_globs
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext
from truegreen.execute.endings import Finding
from truegreen.execute.rundir import new_run_directory
from truegreen.execute.running import new_executor
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.change.proving import ChangeProver
from truegreen.features.controls.change.thresholds import findings_of
from truegreen.features.controls.tree_runner import TreeRunner, with_logs_in
from truegreen.model.events import Listener
from truegreen.model.outcome import Cancelled
from truegreen.model.plan import Action, RunRecord
from truegreen.model.verdict import Diagnostic, Refusal, Verdict


def check_change(
    context: TreeContext,
    check_of_gates: Callable[[TreeContext], Check],
    listener: Listener,
    overrides: Mapping[str, int],
) -> RunRecord:
    """Judge how well the tests hold the change. Raises `Refusal` and `Interrupted`.

    `overrides` holds the settings of `[change]` that the command line gives.
    """
    base = _base_of_change(context)
    request = structs.replace(context.request, gates=_test_gates(context))
    context = context.for_tree(context.tree, request)
    check = check_of_gates(context)
    settings = structs.replace(context.policy.change, **overrides)
    globs = {"sources": settings.sources}
    problems = unmatched_globs("change", globs, context.tree, context.config_path)

    run = new_run_directory(context.repository.root, request.run_dir)
    pipeline = Pipeline(new_executor(run, listener, serial=request.serial), check.stages)
    scheduler = Scheduler(context, pipeline, choose_gates(context, pipeline))
    prover = ChangeProver(context, base, settings)
    findings: list[Finding] = []
    try:
        scheduler.run()
        if _is_green(scheduler.turns()) and not problems:
            with suppress(Cancelled):
                prover.prove(_baseline(context, pipeline, scheduler.turns()), pipeline.executor)
            findings = findings_of(prover.entry(), prover.unparsed, settings)
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    turns = scheduler.turns()

    plan, of_check = describe_plan(check, turns)
    plan = structs.replace(plan, base=base.commit, changes=base.changes, partial=False)
    done = structs.replace(plan, gates=final_entries(turns))
    verdicts = [finding.status for finding in findings]
    record = record_of(done, context.snapshot, run, problems, verdicts)
    if _is_green(turns):
        record = structs.replace(record, change=prover.entry())
    diagnostics = [finding.diagnostic for finding in findings]
    return finish(plan, with_diagnostics(record, [*diagnostics, *of_check.warnings]), run)


def _base_of_change(context: TreeContext) -> Base:
    """A tree that has itself passed is its own base, which would leave nothing to prove."""
    base = context.base
    if base and (base.changes or base.named):
        return base
    if previous := context.bases.previous():
        return previous
    hint = "Commit something first, or name a revision with --base."
    raise Refusal(Diagnostic("change-no-base", "there is no earlier commit to compare with", hint))


def _test_gates(context: TreeContext) -> tuple[str, ...]:
    request = context.request
    names = []
    for name, gate in context.policy.gates.items():
        if not isinstance(gate, TestGate) or gate.stage not in ("commit", request.stage):
            continue
        if not (gate.browses and request.no_browser):
            names.append(name)
    if names:
        return tuple(names)
    message = "there is no test gate to prove the change with"
    hint = "Give the config a gate with a `runner`, or try `--stage full` or `--browser`."
    raise Refusal(Diagnostic("nothing-to-check", message, hint))


def _is_green(turns: Turns) -> bool:
    for name in turns.lineup.roles:
        turn = turns.taken.get(name)
        if turn is None:
            return False
        if turn.status is not Verdict.PASS and turn.plan.action is not Action.SKIP:
            return False
    return True


def _baseline(context: TreeContext, pipeline: Pipeline, turns: Turns) -> Baseline:
    runner = TreeRunner(
        context.for_tree(context.tree, Request(keep_going=True)),
        Pipeline(with_logs_in(pipeline.executor, "baseline"), pipeline.stages),
        turns.outputs,
    )
    return Baseline(runner, turns.taken.values())
