"""A whole check, or its plan alone."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec import structs

from truegreen.check.bases import WHOLE_CHECK
from truegreen.check.gates import Gates
from truegreen.check.request import Request
from truegreen.check.session import Session
from truegreen.check.weakening.suspicion import weakened
from truegreen.execute.rundir import RunDirectory
from truegreen.ledger.passes import GatePass
from truegreen.model.events import Listener
from truegreen.model.plan import Action, Plan, RunRecord
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict, worst
from truegreen.snapshot.capture import Snapshot

if TYPE_CHECKING:
    from truegreen.check.controls.declared import Controls

Conclusion = Callable[[Session, RunRecord], RunRecord]


class Interrupted(KeyboardInterrupt):
    def __init__(self, record: RunRecord) -> None:
        self.record = record


def plan(request: Request) -> Plan:
    """What `check` would do. It runs no test, though it may have to ask a runner for its list."""
    from truegreen.check.saved import times_of

    session = Session(request)
    gates = Gates(session, None, lambda _event: None)
    gates.go()
    planned = gates.plan()
    working = (gate.name for gate in planned.gates if gate.action in (Action.RUN, Action.PENDING))
    if session.fetcher and not all(map(session.ledger.history, working)):
        session.fetcher.fetch_times()
        planned = gates.plan()
    if controls := _controls(session, None, lambda _event: None):
        controls.go(gates.entries)
        planned.controls = controls.planned
    planned.times = times_of(planned, session)
    planned.weakened = weakened(session, planned.gates)
    return planned


def check(request: Request, snapshot: Snapshot, listener: Listener, conclude: Conclusion | None = None) -> RunRecord:
    """`conclude` makes the record that is kept out of the check's own, unless that was interrupted."""
    started, clock = time.strftime("%Y-%m-%dT%H:%M:%S%z"), snapshot.started
    session = Session(request, snapshot)
    run = RunDirectory(session.repository.root, request.run_dir)
    run.note_time("snapshot", time.monotonic() - clock)
    gates = Gates(session, run, listener)
    controls = _controls(session, run, listener)
    problems = []
    rules = None
    try:
        rules = _judge_rules(session, run)
        if request.keep_going or all(rule.status is not Verdict.FAIL for rule in rules):
            gates.go()
            if controls:
                controls.go(gates.entries)
    except KeyboardInterrupt:
        problems.append(Diagnostic("interrupted", "the check was interrupted"))
    interrupted = bool(problems)
    planned = gates.plan()
    entries = list(gates.entries.values())
    problems += gates.problems()
    if request.staged and not session.index.still_holds(session.tree):
        hint = "What is staged now has not been checked. Commit again."
        problems.append(Diagnostic("index-changed", "the index changed while the check ran", hint))
    statuses = [entry.status or Verdict.INCOMPLETE for entry in entries if entry.action is not Action.SKIP]
    rules = planned.rules if rules is None else rules
    statuses += (rule.status or Verdict.INCOMPLETE for rule in rules)
    guards = list(gates.guards.entries.values()) if gates.guards else []
    statuses += (guard.status or Verdict.INCOMPLETE for guard in guards if guard.action is not Action.SKIP)
    planned.controls, tried = (controls.planned, controls.entries) if controls else ([], [])
    statuses += (entry.status or Verdict.INCOMPLETE for entry in tried if entry.action is not Action.SKIP)
    gates.proved &= not controls or controls.proved
    verdict = worst([Verdict.INCOMPLETE if problems else Verdict.PASS, *statuses])
    if verdict is not Verdict.PASS and any(entry.reproduce for found in (entries, guards) for entry in found):
        from truegreen.check.evidence import keep_tree

        session.ledger.void_gate_pass(WHOLE_CHECK, [session.tree.id])
        keep_tree(session, run)
    elif verdict is Verdict.PASS and not request.partial and not request.coverage and gates.proved:
        keys = {entry.name: entry.key for entry in entries if entry.key}
        session.ledger.add_gate_pass(WHOLE_CHECK, [session.tree.id], GatePass(keys=keys))
    planned.weakened = weakened(session, entries)
    seconds = time.monotonic() - clock
    run.note_time("check", seconds)
    diagnostics = [*problems, *session.warnings, *_over_budget(session, seconds)]
    fields: dict[str, Any] = structs.asdict(planned) | {"gates": entries, "rules": rules, "diagnostics": diagnostics}
    fields |= {"guards": guards, "controls": tried}
    result = RunRecord(**fields, verdict=verdict, run_dir=str(run.path), started=started, seconds=round(seconds, 3))
    if conclude and not interrupted:
        result = conclude(session, result)
    if session.proofs is not None:
        from truegreen.check.publishing import hand_over

        hand_over(session, session.proofs, result)
    run.finish(planned, result)
    if interrupted:
        raise Interrupted(result)
    return result


def _controls(session: Session, run: RunDirectory | None, listener: Listener) -> "Controls | None":
    if not session.policy.controls or session.request.coverage or session.request.guards is not None:
        return None
    from truegreen.check.controls.declared import Controls

    return Controls(session, run, listener)


def _judge_rules(session: Session, run: RunDirectory) -> list[RuleEntry]:
    """They come first, since they are quick, and a failure saves running the gates."""
    if not session.policy.rules or not session.request.leads:
        return []
    from truegreen.check.rules import judged_rules

    clock = time.monotonic()
    entries = judged_rules(session.policy, session.config_path, session.tree)
    run.note_time("rules", time.monotonic() - clock)
    return entries


def _over_budget(session: Session, seconds: float) -> Iterator[Diagnostic]:
    request, budget = session.request, session.policy.budget
    if seconds > budget and request.stage == "commit" and not request.all:
        message = f"the check took {seconds:.1f} s, which is over its budget of {budget:g} s"
        yield Diagnostic("over-budget", message, 'Give slow gates stage = "full", or raise `budget`.')
