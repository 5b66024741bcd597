"""Writes into the ledger what a gate has proved, and no more."""

from truegreen.check.planning import inputs_id
from truegreen.check.running import Outcome
from truegreen.check.subject import Subject
from truegreen.ledger.passes import GatePass, LastRun
from truegreen.model.plan import Action, GateEntry, Reason, Why
from truegreen.model.verdict import Verdict


def record(subject: Subject, entry: GateEntry, outcome: Outcome | None) -> None:
    """`outcome` is None for a gate of files that had none to run."""
    session, ledger = subject.session, subject.session.ledger
    inputs = [session.tree.id if entry.tests else inputs_id(subject)]
    if entry.tests:
        from truegreen.check.file_recording import record_files

        record_files(subject, entry, outcome or Outcome())
    elif outcome and entry.status:
        ledger.set_last_run(
            subject.name, LastRun(entry.status is not Verdict.PASS, outcome.seconds)
        )
    if outcome:
        ledger.trim()
    if entry.status in (Verdict.FAIL, Verdict.INCOMPLETE):
        ledger.void_gate_pass(subject.key, inputs)  # This newer evidence outranks an older pass.
    elif (
        (entry.status or not outcome)
        and subject.reuses
        and not session.request.only
        and proved_here(subject, entry)
    ):
        ledger.add_gate_pass(subject.key, inputs, GatePass(outcome.outputs if outcome else None))
        if outcome:
            ledger.set_facets(subject.name, subject.facets)


def note_proof(subject: Subject, entry: GateEntry) -> None:
    """For a gate that has had its turn, in a check that will publish."""
    if (proofs := subject.session.proofs) is not None:
        from truegreen.features.publish.publishing import proof_of

        proofs += filter(None, [proof_of(subject, entry)])


def proved_here(subject: Subject, entry: GateEntry, *, own_part: bool = False) -> bool:
    """Whether all of the gate rests on passes that were seen here, and none of it on the user's word."""
    if Reason(Why.PLANNED) in (*entry.reasons, *(test.reasons[0] for test in entry.tests)):
        return False
    skips = {test.reasons[0].kind for test in entry.tests if test.action is Action.SKIP}
    skips -= {Why.ELSEWHERE} if own_part else set()
    if not entry.tests:
        return entry.action is not Action.SKIP
    on_trust = entry.base is not None and subject.base is not None and subject.base.named
    return not skips or (skips == {Why.UNREACHED} and not on_trust)
