"""The gate that runs guard contracts. No config declares it."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.config.gates import TestGate
from truegreen.config.guards import Guard
from truegreen.model.runner_spec import LateFaults, RunnerSpec
from truegreen.model.suite import Project, Suite

_JAVASCRIPT_GUARDS = RunnerSpec(
    name="contracts",
    title="contracts",
    language="javascript",
    runtime="Node",
    adapter="truegreen.features.guards.adapter",
    package=None,
    programs=("node",),
    plain_command=("node",),
    finds_command=None,
    config_files=(),
    cache_folders=(),
    usage_from="probe",
    shares_process=False,
    files_interact=False,
    launches_browsers=False,
    late_faults=LateFaults(),
    blames_case_for_imports=False,
    blames_case_for_set_up=False,
    is_internal=True,
)
_PYTHON_GUARDS = structs.replace(
    _JAVASCRIPT_GUARDS,
    language="python",
    runtime="Python",
    programs=("python3",),
    plain_command=("python3",),
)
_GATE_NAMES = {"javascript": "guards@js", "python": "guards@py"}


class ContractGate(TestGate, frozen=True, kw_only=True):
    """Runs guard contracts as its tests."""

    contracts: dict[str, Guard] = {}

    def fixed_suite(self) -> Suite:
        """A project for each contract, whose one test file is its adapter.

        No runner says how an adapter's imports resolve, so the import graph may not leave one out.
        Only a pass on record can.
        """
        why = "no pass on record shows what it uses"
        projects = [
            Project(name, self.folder, (guard.file,), opaque=why)
            for name, guard in self.contracts.items()
        ]
        return Suite(tuple(projects))


def contract_gates(guards: Mapping[str, Guard]) -> dict[str, ContractGate]:
    """A gate for each language and set of settings, under a name that no user's gate can have."""
    gates: dict[str, ContractGate] = {}
    for name, guard in guards.items():
        empty = _empty_gate(guard)
        gate_name = _gate_name(gates, empty, name)
        gate = gates.get(gate_name, empty)
        gates[gate_name] = structs.replace(gate, contracts={**gate.contracts, name: guard})
    return gates


def _empty_gate(guard: Guard) -> ContractGate:
    runner = _JAVASCRIPT_GUARDS
    if guard.file.endswith(".py"):
        runner = _PYTHON_GUARDS
    return ContractGate(
        runner=runner,
        command=guard.command or runner.plain_command,
        needs=guard.needs,
        set_env=guard.set_env,
        dir=guard.dir,
        network="none",
    )


def _gate_name(gates: Mapping[str, ContractGate], empty: ContractGate, contract: str) -> str:
    """The name of the gate that has these settings, or else a new one."""
    for name, gate in gates.items():
        if structs.replace(gate, contracts={}) == empty:
            return name
    name = _GATE_NAMES[empty.runner.language]
    if name in gates:
        return f"{name}-{contract}"
    return name
