"""Runs a gate's chosen files, and then whichever others their records show to be needed too."""

from collections.abc import Sequence

from msgspec import structs

from truegreen.check.company import Company
from truegreen.check.influence import note_influence, whole_gate
from truegreen.check.recall import Recall
from truegreen.check.subject import Subject
from truegreen.check.witnessing import unwitnessed
from truegreen.check.writers import with_known_writers
from truegreen.config.gates import Gate, TestGate
from truegreen.execute.endings import Finding
from truegreen.execute.files import Reporter, Usages, run_files
from truegreen.model.globs import literal
from truegreen.model.plan import Action, GateEntry, TestEntry
from truegreen.plan.order import in_order
from truegreen.plan.rows import run_after_all

# The last round is a run of every file, which leaves nothing to follow up.
_MOST_ROUNDS = 3


def run_in_order(
    subject: Subject,
    entry: GateEntry,
    chosen: list[TestEntry],
    report: Reporter,
    usages: Usages,
    *,
    is_first: bool,
) -> list[Finding]:
    """One round. Files start with the likeliest failure, unless their order could change a result."""
    workspace = subject.workspace
    workspace.own_order = not subject.keeps_order and (
        not is_first or _order_matters(subject, entry, chosen)
    )
    if not (workspace.own_order or subject.keeps_order):
        chosen = in_order(chosen, subject.session.ledger.history(subject.name), workspace.workers)
    if subject.gate.shares_process:
        workspace.gate = _without(workspace.gate, list(subject.session.policy.select.quarantine))
    for test in chosen:
        usages.pop(test.test, None)
    fresh: Usages = {}
    findings = run_files(workspace, chosen, len(entry.tests), report, fresh)
    usages |= with_known_writers(subject, fresh)
    note_influence(subject, chosen, usages)
    if workspace.own_order and subject.recall:
        usages |= Company(subject, subject.recall, entry.tests, usages).credited(fresh)
    return findings


def plan_next_round(
    subject: Subject, recall: Recall, entry: GateEntry, usages: Usages, done: int
) -> list[TestEntry]:
    """Mark the files that must run after `done` green rounds, and return them. Mostly there are none."""
    more = whole_gate(subject, entry.tests)
    if not more and done < _MOST_ROUNDS:
        company = Company(subject, recall, entry.tests, usages)
        more = company.next_round(unwitnessed(recall, entry.tests, usages))
        if more and done == _MOST_ROUNDS - 1:
            more = company.everyone(next(iter(more.values()))) | more
    first_reasons = {
        test.test: test.reasons[0] for test in entry.tests if test.action is Action.RUN
    }
    run_after_all(
        entry.tests, {test: first_reasons.get(test, reason) for test, reason in more.items()}
    )
    return [test for test in entry.tests if test.test in more]


def _order_matters(subject: Subject, entry: GateEntry, chosen: Sequence[TestEntry]) -> bool:
    if subject.session.request.all or subject.gate.shares_process:
        return True
    if subject.recall is None or not isinstance(subject.gate, TestGate):
        return False
    return Company(subject, subject.recall, entry.tests, {}).order_matters(
        {test.test for test in chosen}
    )


def _without(gate: Gate, quarantined: Sequence[str]) -> Gate:
    """A shared process imports all of the gate's files, and a quarantined one that does not load may not block."""
    if not quarantined or not isinstance(gate, TestGate):
        return gate
    excluded = (f"!{literal(path)}" for path in quarantined)
    return structs.replace(gate, tests=(*(gate.tests or ()), *excluded))
