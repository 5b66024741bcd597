"""Makes the policy of a config that has a `[workspace]`."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.config.consistency import inconsistencies
from truegreen.config.faults import Fault
from truegreen.config.schema import Policy, WrittenPolicy
from truegreen.config.workspace.expansion import expand
from truegreen.config.workspace.faults import at_their_tables, expansion_faults, workspace_faults
from truegreen.config.workspace.tables import PackageGates, Packages
from truegreen.model.runner_spec import RunnerSpec


def with_package_gates(
    written: WrittenPolicy, packages: Packages, runners: Mapping[str, RunnerSpec]
) -> Policy | list[Fault]:
    """The policy with a gate for each package, or else what is wrong with the config."""
    workspace = written.workspace
    assert workspace
    if faults := list(workspace_faults(workspace, written.gates)):
        return faults
    expansion = expand(workspace, packages)
    names = expansion.names
    gates = dict(expansion.gates)
    for name, gate in written.gates.items():
        gates[name] = structs.replace(gate, needs=names.spelled_out(gate.needs))
    guards = {
        name: structs.replace(guard, needs=names.spelled_out(guard.needs))
        for name, guard in written.guards.items()
    }
    expanded = structs.replace(written, gates=gates, guards=guards)
    faults = list(expansion_faults(workspace, names, written.gates))
    faults += at_their_tables(inconsistencies(expanded, runners), names)
    if faults:
        return faults
    with_plain_gates = {gate.folder for gate in written.gates.values()}
    unchecked = tuple(folder for folder in names.unchecked if folder not in with_plain_gates)
    policy = _without_idle_outputs(expanded, names).resolve(runners)
    return structs.replace(policy, packages=structs.replace(names, unchecked=unchecked))


def _without_idle_outputs(written: WrittenPolicy, names: PackageGates) -> WrittenPolicy:
    """What a package builds is not kept unless something needs it, as nothing needs an app."""
    needed = {name for gate in written.gates.values() for name in gate.needs}
    needed.update(name for guard in written.guards.values() for name in guard.needs)
    if written.coverage:
        needed.update(artifact.build for artifact in written.coverage.artifacts)
    gates = dict(written.gates)
    for name in names.origins.keys() - needed:
        gates[name] = structs.replace(gates[name], outputs=())
    return structs.replace(written, gates=gates)
