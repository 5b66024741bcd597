"""Which gates take part in a check."""

from collections.abc import Collection, Iterable

from truegreen.check.request import Role
from truegreen.check.session import Session
from truegreen.config.faults import nearest
from truegreen.config.guards import Guard
from truegreen.features.coverage.builds import due_builds
from truegreen.model.verdict import Diagnostic, Refusal


def cast(session: Session) -> tuple[dict[str, Role], list[str]]:
    """The gates in the check, in the config's order, and the `full` gates that it leaves out."""
    request, gates = session.request, session.policy.gates
    if unknown := [name for name in request.gates if name not in gates]:
        raise Refusal(
            *(
                Diagnostic("gate-unknown", f"there is no gate {name!r}", nearest(name, gates))
                for name in unknown
            )
        )
    stages = ("commit", "full") if request.all or request.stage == "full" else ("commit",)
    asked = list(request.gates) or [name for name, gate in gates.items() if gate.stage in stages]
    waiting = (
        []
        if request.gates
        else [name for name, gate in gates.items() if gate.stage == "full" and name not in asked]
    )
    if request.coverage:
        from truegreen.features.coverage.layers import gates_for_coverage

        asked, waiting = gates_for_coverage(session), []
    builds = due_builds(session)
    if session.share and session.share.saved and not request.coverage:
        # Which builds are due depends on the base, and all shards must list the same gates.
        planned = [gate.name for gate in session.share.saved.gates]
        builds += (name for name in session.policy.artifact_builds if name not in asked)
        builds = [name for name in planned if name in builds]
    asked, waiting = [*asked, *builds], [name for name in waiting if name not in builds]
    if request.guards is not None:
        asked, waiting = [], []
    if request.no_browser:
        browsing = {
            name
            for name in gates
            if any(gates[one].browses for one in (name, *all_needs(session, name)))
        }
        asked, waiting = (
            [name for name in names if name not in browsing] for names in (asked, waiting)
        )
    triggers: dict[str, dict[str, str]] = {}
    if waiting:
        from truegreen.check.triggers import changed_triggers

        triggers = {name: paths for name in waiting if (paths := changed_triggers(session, name))}
    if session.share and session.share.saved:
        # What a change brings in depends on the base, which another machine's ledger may have chosen.
        triggers = {
            gate.name: triggers.get(gate.name, {})
            for gate in session.share.saved.gates
            if gate.name in waiting
        }
    needed = {other for name in (*asked, *triggers) for other in all_needs(session, name)}
    needed.update(needs_of_guards(session))
    needed.update(name for name in builds if name in asked)
    roles = {
        name: Role(name in needed, None if name in needed else triggers.get(name))
        for name in gates
        if name in asked or name in needed or name in triggers
    }
    return roles, [name for name in waiting if name not in roles]


def leaves_out_on_trust(session: Session, taken: Collection[str]) -> bool:
    """Whether a base that the user named is why no change brings in a `full` gate, or the build of an artifact."""
    policy = session.policy
    optional = {name for name, gate in policy.gates.items() if gate.stage == "full"}.union(
        policy.artifact_builds
    )
    return bool(optional.difference(taken) and session.base and session.base.named)


def chosen_guards(session: Session) -> dict[str, Guard]:
    """A check of some gates or files has none."""
    request, guards = session.request, session.policy.guards
    if unknown := [name for name in request.guards or () if name not in guards]:
        raise Refusal(
            *(
                Diagnostic("guard-unknown", f"there is no guard {name!r}", nearest(name, guards))
                for name in unknown
            )
        )
    if request.gates or request.only or request.coverage:
        return {}
    return {name: guard for name, guard in guards.items() if name in (request.guards or guards)}


def needs_of_guards(session: Session) -> list[str]:
    return with_needs(
        session, (name for guard in chosen_guards(session).values() for name in guard.needs)
    )


def with_needs(session: Session, names: Iterable[str]) -> list[str]:
    return list(
        dict.fromkeys(other for name in names for other in (*all_needs(session, name), name))
    )


def all_needs(session: Session, name: str) -> list[str]:
    """The gates that `name` needs, directly or not, each after those that it needs itself."""
    found: dict[str, None] = {}

    def visit(gate: str) -> None:
        for needed in session.policy.gates[gate].needs:
            if needed not in found:
                visit(needed)
                found[needed] = None

    visit(name)
    return list(found)
