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


class ContractGate(TestGate, frozen=True, kw_only=True):
    """Runs guard contracts as its tests."""

    contracts: dict[str, Guard] = {}

    def suite(self) -> Suite:
        """No runner says how an adapter's imports resolve, so the graph may not leave one out. Only a record can."""
        why = "no pass on record shows what it uses"
        found = self.contracts.items()
        return Suite(
            tuple(Project(name, self.folder, (guard.file,), opaque=why) for name, guard in found)
        )


def contract_gates(guards: Mapping[str, Guard]) -> dict[str, ContractGate]:
    """A gate for each language and set of settings, under a name that no gate of the user's can have."""
    gates: dict[str, ContractGate] = {}
    for name, guard in guards.items():
        is_python = guard.file.endswith(".py")
        runner = _PYTHON_GUARDS if is_python else _JAVASCRIPT_GUARDS
        bare = ContractGate(
            runner=runner,
            command=guard.command or runner.plain_command,
            needs=guard.needs,
            set_env=guard.set_env,
            dir=guard.dir,
            network="none",
        )
        alike = (key for key, gate in gates.items() if structs.replace(gate, contracts={}) == bare)
        stem = "guards@py" if is_python else "guards@js"
        key = next(alike, f"{stem}-{name}" if stem in gates else stem)
        gates[key] = structs.replace(bare, contracts=gates.get(key, bare).contracts | {name: guard})
    return gates
