"""A whole check, or its plan alone."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec import structs

from truegreen.check.bases import WHOLE_CHECK
from truegreen.check.gates import Gates
from truegreen.check.records import INTERRUPTED, finished, recorded
from truegreen.check.session import Session
from truegreen.execute.rundir import CAPTURES, RunDirectory
from truegreen.features.weakening.suspicion import weakened
from truegreen.ledger.passes import GatePass
from truegreen.model.events import Listener
from truegreen.model.plan import Action, Plan, RunRecord
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.secrets import SECRETS

if TYPE_CHECKING:
    from truegreen.features.controls.declared import Controls

Conclusion = Callable[[Session, RunRecord], RunRecord]


def plan(session: Session) -> Plan:
    """What `check` would do. It runs no test, though it may have to ask a runner for its list."""
    from truegreen.features.shards.saved import times_of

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


def check(session: Session, listener: Listener, conclude: Conclusion | None = None) -> RunRecord:
    """`conclude` makes the record that is kept out of the check's own, unless that was interrupted."""
    request, snapshot = session.request, session.snapshot
    run = RunDirectory(session.repository.root, request.run_dir)
    run.note_time("snapshot", time.monotonic() - snapshot.started)
    gates, controls = Gates(session, run, listener), _controls(session, run, listener)
    problems, rules = [], None
    try:
        rules = _judge_rules(session, run)
        if request.keep_going or all(rule.status is not Verdict.FAIL for rule in rules):
            gates.go()
            if controls:
                controls.go(gates.entries)
    except KeyboardInterrupt:
        problems.append(INTERRUPTED)
    planned, entries = gates.plan(), list(gates.entries.values())
    planned.controls = controls.planned if controls else []
    planned.weakened = weakened(session, entries)
    problems += (*gates.problems, *_index_changed(session))
    done = structs.replace(
        planned,
        gates=entries,
        rules=planned.rules if rules is None else rules,
        guards=list(gates.guards.entries.values()) if gates.guards else [],
        controls=controls.entries if controls else [],
    )
    record = recorded(done, snapshot, run, problems)
    _remember(session, run, record, is_proved=gates.proved and (not controls or controls.proved))
    run.note_time("check", record.seconds)
    record.diagnostics += (*session.warnings, *_over_budget(session, record.seconds))
    if conclude and INTERRUPTED not in problems:
        record = conclude(session, record)
    if SECRETS and (run.path / CAPTURES).is_dir():
        from truegreen.execute.secret_captures import hide_in_captures

        hide_in_captures(run.path / CAPTURES, session.tree)
    if session.proofs is not None:
        from truegreen.features.publish.publishing import hand_over

        hand_over(session, session.proofs, record)
    return finished(planned, record, run)


def _index_changed(session: Session) -> Iterator[Diagnostic]:
    if session.request.staged and not session.snapshot.index.still_holds(session.tree):
        hint = "What is staged now has not been checked. Commit again."
        yield Diagnostic("index-changed", "the index changed while the check ran", hint)


def _remember(session: Session, run: RunDirectory, record: RunRecord, *, is_proved: bool) -> None:
    """A tree becomes a base by a whole check that rests on nobody's word, and stops being one when a gate objects."""
    request, trees = session.request, [session.tree.id]
    if record.verdict is Verdict.PASS:
        if is_proved and not request.partial and not request.coverage:
            keys = {gate.name: gate.key for gate in record.gates if gate.key}
            session.ledger.add_gate_pass(WHOLE_CHECK, trees, GatePass(keys=keys))
    elif any(entry.reproduce for entries in (record.gates, record.guards) for entry in entries):
        from truegreen.check.evidence import keep_tree

        session.ledger.void_gate_pass(WHOLE_CHECK, trees)
        keep_tree(session, run)


def _controls(session: Session, run: RunDirectory | None, listener: Listener) -> "Controls | None":
    if (
        not session.policy.controls
        or session.request.coverage
        or session.request.guards is not None
    ):
        return None
    from truegreen.features.controls.declared import Controls

    return Controls(session, run, listener)


def _judge_rules(session: Session, run: RunDirectory) -> list[RuleEntry]:
    """They come first, since they are quick, and a failure saves running the gates."""
    if not session.policy.rules or not session.request.leads:
        return []
    from truegreen.features.rules.stage import judged_rules

    clock = time.monotonic()
    entries = judged_rules(session.policy, session.config_path, session.tree)
    run.note_time("rules", time.monotonic() - clock)
    return entries


def _over_budget(session: Session, seconds: float) -> Iterator[Diagnostic]:
    request, budget = session.request, session.policy.budget
    if seconds > budget and request.stage == "commit" and not request.all:
        message = f"the check took {seconds:.1f} s, which is over its budget of {budget:g} s"
        yield Diagnostic(
            "over-budget", message, 'Give slow gates stage = "full", or raise `budget`.'
        )
