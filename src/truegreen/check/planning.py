"""Plans one gate, from git objects, caches and the ledger."""

from truegreen.check.policy import unmatched_globs
from truegreen.check.request import Role
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.gates import EachGate, TestGate
from truegreen.ledger.passes import GatePass
from truegreen.model.plan import Action, GateEntry, Reason, Why
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.project.drift.finding import Drift, DriftScope
from truegreen.project.drift.gate import gate_drift
from truegreen.state.codec import digest


def plan_gate(subject: Subject, role: Role) -> tuple[GateEntry, GatePass | None]:
    """The gate's entry, and the pass that it reuses. An entry with a status has nothing left to run."""
    session, gate = subject.session, subject.gate
    entry = GateEntry(
        name=subject.name, key=subject.key, engine=subject.engine.name, action=Action.RUN
    )
    globs = {
        "inputs": gate.inputs,
        "each": gate.each if isinstance(gate, EachGate) else None,
        "triggers": gate.triggers,
    }
    blockers = list(
        unmatched_globs(f"gates.{subject.name}", globs, session.tree, session.config_path)
    )
    scope = DriftScope(gate.folder, gate.language)
    drifts = gate_drift(session.tree_change(), scope, subject.toolset, session.cache)
    for drift in (*drifts, *subject.unbuilt):
        (blockers if blocks(session, drift) else entry.diagnostics).append(drift.diagnostic)
    if blockers:
        return block(entry, *blockers), None
    if session.fetcher:
        session.fetcher.supply(
            subject,
            session.tree.id if isinstance(gate, EachGate | TestGate) else inputs_id(subject),
        )
    if isinstance(gate, EachGate | TestGate):
        from truegreen.check.file_planning import plan_files

        return block(entry, problem) if (
            problem := plan_files(subject, role, entry)
        ) else entry, None
    entry.action, reason, reused = _plan_command(subject, role)
    entry.reasons = (reason,)
    entry.status = Verdict.PASS if reused else None
    if session.share:
        session.share.follow_command(subject, entry, needed=role.needed)
    if entry.action is Action.RUN and not entry.status:
        from truegreen.check.reused_server import reused_server

        if problem := reused_server(subject):
            block(entry, problem)
    return entry, reused


def plan_id(tree: str | None, gates: list[GateEntry]) -> str:
    choices = [
        (gate.name, gate.key, gate.action, [(t.file, t.project, t.action) for t in gate.tests])
        for gate in gates
    ]
    return digest(tree, choices)


def blocks(session: Session, drift: Drift) -> bool:
    """Whether a pass could be false: the gate would run something other than what a fresh clone installs."""
    return drift.substitutes and session.policy.sandbox.drift == "block"


def block(entry: GateEntry, *diagnostics: Diagnostic) -> GateEntry:
    entry.status = Verdict.INCOMPLETE
    entry.reasons = (Reason(Why.BLOCKED, detail=diagnostics[0].id),)
    entry.diagnostics += diagnostics
    return entry


def inputs_id(subject: Subject) -> str:
    """Stands for the part of the tree that a command gate depends on."""
    tree = subject.session.tree
    if subject.gate.inputs is None:
        return tree.id
    paths = filter(subject.kinds.inputs(), tree.blobs)
    return digest(
        [(path, tree.blobs[path], path in tree.executables, path in tree.links) for path in paths]
    )


def _plan_command(subject: Subject, role: Role) -> tuple[Action, Reason, GatePass | None]:
    session, is_input = subject.session, subject.kinds.inputs()
    if session.request.only and not role.needed:
        return Action.SKIP, Reason(Why.FILTERED), None
    if session.request.all:
        return Action.RUN, Reason(Why.ALL), None
    if link := next(filter(is_input, session.outward_links), None):
        return Action.RUN, Reason(Why.OUTSIDE, link, (link,)), None
    if reused := earlier_pass(subject):
        return Action.REUSE, Reason(Why.PASSED), reused
    if role.triggers:
        trigger = next(iter(role.triggers))
        return Action.RUN, Reason(Why.TRIGGER, trigger, (trigger,)), None
    base = session.base
    if base and (path := next(filter(is_input, base.changes), None)):
        return Action.RUN, Reason(Why.INPUT, path, (path,)), None
    if not base or not base.named:
        return Action.RUN, subject.without_base(), None
    if rebuilt := subject.rebuilt_upstream(base):
        return Action.RUN, rebuilt, None
    if role.needed and subject.gate.outputs:
        return Action.RUN, Reason(Why.NEEDED), None
    return Action.SKIP, Reason(Why.UNREACHED), None


def earlier_pass(subject: Subject) -> GatePass | None:
    session = subject.session
    passes = session.ledger.gate_passes(subject.key, [inputs_id(subject)]) if subject.reuses else {}
    return next(
        (
            found
            for found in passes.values()
            if not found.outputs or session.outputs.has(found.outputs)
        ),
        None,
    )
