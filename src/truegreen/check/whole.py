"""A whole check, or its plan alone."""

import time
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from truegreen.check.entries import final_entries, plan_id, planned_entries
from truegreen.check.gates import Scheduler, choose_gates
from truegreen.check.notices import unless_said
from truegreen.check.on_demand import causes_of
from truegreen.check.pipeline import Pipeline
from truegreen.check.records import INTERRUPTED, ONLY_UNMATCHED, finish, record_of, with_diagnostics
from truegreen.check.same_tree import turn_at_tree
from truegreen.check.stage import Stage, StageFindings
from truegreen.check.storing import store_check
from truegreen.check.turns import Turns
from truegreen.config.globs import literal
from truegreen.context.policy import unmatched_globs
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import RunDirectory, new_run_directory
from truegreen.execute.running import new_executor
from truegreen.git.checkout import Checkout
from truegreen.model.events import Listener
from truegreen.model.gate import Basis
from truegreen.model.plan import Action, Cause, Plan, RunRecord
from truegreen.model.shards import Timing
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.files import remove, write_atomically

# Above this, writing a failed tree's files again would keep the user waiting for the verdict.
_MOST_FILES_KEPT = 5000
# A check that ends sooner is not explained, however much it ran side by side.
_QUICK_SECONDS = 5.0


class Check(Struct, frozen=True):
    """A tree, and the stages of the features that its config and the command call for."""

    context: TreeContext
    stages: Sequence[Stage]


def plan_check(check: Check) -> Plan:
    """What `judge_tree` would do. It runs no test, though it may ask a runner for its list."""
    pipeline = Pipeline(new_executor(None), check.stages)
    turns = plan_gates(check, pipeline)
    times_elsewhere: list[Timing] = []
    for stage in check.stages:
        stage.after_gates(turns, pipeline.executor)
        times_elsewhere.extend(stage.known_times(turns))
    plan, _ = describe_plan(check, turns)
    times = times_of(check.context, turns.lineup.roles, times_elsewhere)
    return structs.replace(plan, times=times, causes=_causes(check.context, plan, turns, times))


def plan_gates(check: Check, pipeline: Pipeline) -> Turns:
    """Take the check's gates through the pipeline, and nothing else."""
    scheduler = Scheduler(check.context, pipeline, choose_gates(check.context, pipeline))
    scheduler.run()
    return scheduler.turns()


def judge_tree(check: Check, listener: Listener) -> RunRecord:
    """Judge the tree, store what that proves, and write the run down. Raises `Interrupted`."""
    with turn_at_tree(check.context, listener):
        return _judge(check, listener)


def _judge(check: Check, listener: Listener) -> RunRecord:
    context = check.context
    run = new_run_directory(context.repository.root, context.request.run_dir)
    run.note_time("snapshot", time.monotonic() - context.snapshot.started)
    pipeline = Pipeline(new_executor(run, listener, serial=context.request.serial), check.stages)
    scheduler = Scheduler(context, pipeline, choose_gates(context, pipeline))
    problems = []
    try:
        _run_parts(check, pipeline, scheduler, run)
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    turns = scheduler.turns()

    plan, findings = describe_plan(check, turns)
    done = structs.replace(plan, gates=final_entries(turns))
    for stage in check.stages:
        done = stage.describe_result(done, turns)
    problems.extend([*findings.failures, *findings.problems])
    problems.extend(_index_changed(context))
    failed = [Verdict.FAIL for _ in findings.failures]
    record = record_of(done, context.snapshot, run, problems, failed)

    store_check(context, record.verdict, turns, findings.bases)
    if record.seconds >= _QUICK_SECONDS:
        times = times_of(context, turns.lineup.roles, ())
        record = structs.replace(record, causes=_causes(context, record, turns, times))
    if any(turn.blocks for turn in turns.taken.values()):
        _keep_tree(context, run)
    run.note_time("check", record.seconds)
    record = with_diagnostics(record, [*findings.warnings, *_over_budget(context, record.seconds)])
    record = with_diagnostics(record, list(unless_said(context.sandboxes.fallback)))
    for stage in check.stages:
        record = stage.conclude(record, turns, run)
    return finish(plan, record, run)


def times_of(
    context: TreeContext, gates: Iterable[str], elsewhere: Iterable[Timing]
) -> list[Timing]:
    """How long these gates' files take: by this worktree's runs, or else by those elsewhere."""
    names = list(gates)
    times = {(timing.gate, timing.test): timing for timing in elsewhere if timing.gate in names}
    for name in names:
        for timing in context.ledger.times(name):
            times[name, timing.test] = timing
    current = []
    for timing in sorted(times.values()):
        if not timing.file or timing.file in context.tree.blobs:
            current.append(timing)
    return current


def _causes(context: TreeContext, plan: Plan, turns: Turns, times: Sequence[Timing]) -> list[Cause]:
    """`--all` is its own explanation, and a shard sees too little to say what is largest."""
    if context.request.all or context.request.shard:
        return []
    if not any(gate.action is Action.RUN for gate in plan.gates):
        return []
    return causes_of(plan.gates, turns, times)


def _run_parts(check: Check, pipeline: Pipeline, scheduler: Scheduler, run: RunDirectory) -> None:
    have_passed = [stage.before_gates(run) for stage in check.stages]
    if not all(have_passed) and not check.context.request.keep_going:
        return
    scheduler.run()
    for stage in check.stages:
        stage.after_gates(scheduler.turns(), pipeline.executor)


def describe_plan(check: Check, turns: Turns) -> tuple[Plan, StageFindings]:
    """The plan as a document, and all that the core and the stages say of the check as a whole."""
    context = check.context
    gates = planned_entries(turns)
    plan = Plan(
        tree=context.tree.id,
        base=None,
        plan_id=plan_id(context.tree.id, gates),
        changes={},
        partial=context.request.partial,
        left_out=list(turns.lineup.left_out),
        gates=gates,
        terms=context.request.terms(context.bases.given),
    )
    if context.base:
        plan = structs.replace(plan, base=context.base.commit, changes=context.base.changes)
    for stage in check.stages:
        plan = stage.describe_plan(plan, turns)
    findings = _findings(check, plan, turns)
    return structs.replace(plan, diagnostics=[*findings.problems, *findings.warnings]), findings


def _findings(check: Check, plan: Plan, turns: Turns) -> StageFindings:
    problems = list(_problems(check.context, plan, turns))
    warnings = list(check.context.warnings)
    failures: list[Diagnostic] = []
    bases: list[Basis] = []
    for stage in check.stages:
        findings = stage.findings(turns)
        failures.extend(findings.failures)
        problems.extend(findings.problems)
        warnings.extend(findings.warnings)
        bases.extend(findings.bases)
    return StageFindings(failures=failures, problems=problems, warnings=warnings, bases=bases)


def _problems(context: TreeContext, plan: Plan, turns: Turns) -> Iterator[Diagnostic]:
    """What would make a pass of the check say less than it seems to."""
    request = context.request
    has_parts = plan.gates or plan.guards or context.policy.rules
    if not has_parts and request.guards is None:
        hint = "Run `truegreen init`, and give truegreen.toml a gate of the commit stage."
        yield Diagnostic("nothing-to-check", "there is no gate to check", hint)
    select = context.policy.select
    globs = {
        "shared": select.shared,
        "always": select.always,
        "quarantine": tuple(map(literal, select.quarantine)),
    }
    yield from unmatched_globs("select", globs, context.tree, context.config_path)
    if request.only and _is_all_filtered(turns):
        yield ONLY_UNMATCHED


def _is_all_filtered(turns: Turns) -> bool:
    """Whether every gate has been planned, and `--only` has left out all of their files."""
    for name in turns.lineup.roles:
        turn = turns.taken.get(name)
        if turn is None or any(test.basis is not Basis.FILTER for test in turn.plan.tests):
            return False
    return True


def _index_changed(context: TreeContext) -> Iterator[Diagnostic]:
    if context.request.staged and not context.snapshot.index.still_holds(context.tree):
        hint = "What is staged now has not been checked. Commit again."
        yield Diagnostic("index-changed", "the index changed while the check ran", hint)


def _over_budget(context: TreeContext, seconds: float) -> Iterator[Diagnostic]:
    budget = context.policy.budget
    if seconds > budget and not context.request.is_full:
        message = f"the check took {seconds:.1f} s, which is over its budget of {budget:g} s"
        hint = 'Give slow gates stage = "full", or raise `budget`.'
        yield Diagnostic("over-budget", message, hint)


def _keep_tree(context: TreeContext, run: RunDirectory) -> None:
    """Keep the tree as it was judged. A large one stays as git objects, which `--rev` takes."""
    if len(context.tree.blobs) > _MOST_FILES_KEPT:
        note = (
            "This tree has too many files to copy. To look at it:\n"
            f"truegreen run --rev {context.tree.id} -- ls\n"
        )
        write_atomically(run.path / "tree" / "README", note)
        return
    records = run.path / "tmp" / ".records"
    Checkout(context.repository, context.tree, run.path / "tree", records).update()
    remove(records)
