"""Which gates take part in a check, and why."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from truegreen.config.faults import nearest
from truegreen.config.gates import Gate
from truegreen.config.schema import Policy
from truegreen.context.policy import all_needs, with_needs
from truegreen.context.request import Request
from truegreen.model.verdict import Diagnostic, Refusal

# Changed paths, each with git's letter for how.
Changes = Mapping[str, str]


class Role(Struct, frozen=True, kw_only=True):
    """Why a gate is in a check."""

    # Something else in the check needs its outputs, or needs it to have passed.
    is_needed: bool = False
    # For a `full` gate in a commit check, the changed paths that bring it in.
    triggers: Changes | None = None


class Wanted(Struct, frozen=True, kw_only=True):
    """The gates that a check calls for, before their needs are followed. A stage may amend it."""

    # The gates to judge.
    asked: tuple[str, ...] = ()
    # The `full` gates, which take part only if a change triggers them.
    on_trigger: tuple[str, ...] = ()
    # Those of `on_trigger` that take part, if that is settled already.
    triggered: tuple[str, ...] | None = None
    # The gates to judge for the sake of their outputs.
    builds: tuple[str, ...] = ()
    # The gates that a feature brings, under names that no config can have.
    internal: Mapping[str, Gate] = {}
    # What a feature needs to have passed, even if none of `internal` is here to say so.
    needed: tuple[str, ...] = ()


class Lineup(Struct, frozen=True, kw_only=True):
    """The gates of one check."""

    # The config's own gates, in its order.
    roles: Mapping[str, Role]
    # As in `Wanted`. They go through the same pipeline, and their feature reports on them.
    internal: Mapping[str, Gate] = {}
    # What features need to have passed, with all that those gates need.
    needed_by_features: tuple[str, ...] = ()
    # The `full` gates that no change brings in.
    left_out: tuple[str, ...] = ()
    # The gates among `roles` that other shards take wholly.
    elsewhere: frozenset[str] = frozenset()


def wanted_by(request: Request, policy: Policy) -> Wanted:
    """The gates that the user named, or else those of the stage."""
    unknown = [name for name in request.gates if name not in policy.gates]
    if unknown:
        raise Refusal(*(_unknown_gate(name, policy) for name in unknown))
    if request.gates:
        return Wanted(asked=request.gates)
    commit = _of_stage(policy, "commit")
    full = _of_stage(policy, "full")
    if request.is_full:
        return Wanted(asked=commit + full)
    return Wanted(asked=commit, on_trigger=full)


def line_up(
    wanted: Wanted, policy: Policy, changed_triggers: Callable[[str], Changes], *, no_browser: bool
) -> Lineup:
    """Add the gates that are triggered or needed, and give each gate its role."""
    dropped = set()
    if no_browser:
        dropped = {name for name in policy.gates if _takes_browser(policy, name)}
    builds = set(wanted.builds) - dropped
    asked = (set(wanted.asked) - dropped) | builds
    on_trigger = [name for name in wanted.on_trigger if name not in dropped.union(wanted.builds)]
    triggered = _triggered(wanted, on_trigger, changed_triggers)

    needed_by_features = with_needs(policy, wanted.needed)
    needed = builds.union(needed_by_features)
    for name in (*asked, *triggered):
        needed.update(all_needs(policy, name))

    roles = {}
    for name in policy.gates:
        if name in needed:
            roles[name] = Role(is_needed=True)
        elif name in triggered:
            roles[name] = Role(triggers=triggered[name])
        elif name in asked:
            roles[name] = Role()
    return Lineup(
        roles=roles,
        internal=wanted.internal,
        needed_by_features=tuple(needed_by_features),
        left_out=tuple(name for name in on_trigger if name not in roles),
    )


def _triggered(
    wanted: Wanted, candidates: list[str], changed_triggers: Callable[[str], Changes]
) -> dict[str, Changes]:
    triggered = {}
    for name in candidates:
        if wanted.triggered is None:
            if paths := changed_triggers(name):
                triggered[name] = paths
        elif name in wanted.triggered:
            triggered[name] = changed_triggers(name)
    return triggered


def _of_stage(policy: Policy, stage: str) -> tuple[str, ...]:
    return tuple(name for name, gate in policy.gates.items() if gate.stage == stage)


def _takes_browser(policy: Policy, name: str) -> bool:
    return any(policy.gates[one].browses for one in with_needs(policy, [name]))


def _unknown_gate(name: str, policy: Policy) -> Diagnostic:
    return Diagnostic("gate-unknown", f"there is no gate {name!r}", nearest(name, policy.gates))
