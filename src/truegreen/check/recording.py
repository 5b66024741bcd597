"""Writes into the ledger what a gate has proved, and no more."""

from truegreen.check.planning import inputs_id
from truegreen.check.subject import Subject
from truegreen.ledger.passes import FilePass, GatePass, LastRun
from truegreen.model.plan import Action, GateEntry, Why
from truegreen.model.verdict import Verdict


def record(subject: Subject, entry: GateEntry, outputs: str | None) -> None:
    session, ledger, tree = subject.session, subject.session.ledger, subject.session.tree.id
    ran = [test for test in entry.tests if test.action is Action.RUN and test.status]
    doubtful = {test.test for test in ran if test.status is not Verdict.PASS or test.flaky}
    ledger.add_history(subject.name, {test.test: LastRun(test.test in doubtful, test.seconds) for test in ran})
    inputs = [tree if entry.tests else inputs_id(subject)]
    if entry.status in (Verdict.FAIL, Verdict.INCOMPLETE):
        # The fault may be any file's, and this newer evidence outranks an older pass.
        ledger.void_gate_pass(subject.key, inputs)
        ledger.void_file_passes(subject.key, tree, [test.test for test in entry.tests if test.action is Action.RUN])
        return
    ledger.void_file_passes(subject.key, tree, doubtful)
    if entry.status is None or not subject.reuses or session.request.only:
        return
    passes = {test.test: FilePass(test.passed, test.skipped) for test in ran if test.test not in doubtful}
    ledger.add_file_passes(subject.key, tree, passes)
    if proved_here(subject, entry):
        ledger.add_gate_pass(subject.key, inputs, GatePass(outputs))
        ledger.set_facets(subject.name, subject.facets)


def proved_here(subject: Subject, entry: GateEntry) -> bool:
    """Whether all of the gate rests on passes that were seen here, and none of it on the user's word."""
    skips = {test.reasons[0].kind for test in entry.tests if test.action is Action.SKIP}
    if not entry.tests:
        return entry.action is not Action.SKIP
    on_trust = entry.base is not None and subject.base is not None and subject.base.named
    return not skips or (skips == {Why.UNREACHED} and not on_trust)
