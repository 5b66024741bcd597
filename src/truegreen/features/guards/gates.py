"""The gates that run guard contracts. No config declares them."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.config.gates import TestGate
from truegreen.config.guards import Guard, gate_of_guard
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


class ContractGate(TestGate, frozen=True, kw_only=True):
    """Runs one contract as its only test."""

    guard: Guard = Guard()

    def fixed_suite(self) -> Suite:
        """Its one test file is the adapter.

        No runner says how an adapter's imports resolve, so the import graph may not leave it out.
        Only a pass on record can.
        """
        why = "no pass on record shows what it uses"
        return Suite((Project("", self.folder, (self.guard.file,), opaque=why),))


def contract_gates(guards: Mapping[str, Guard]) -> dict[str, ContractGate]:
    """A gate for each of these guards, by the gate's name."""
    return {gate_of_guard(name): _gate_for(guard) for name, guard in guards.items()}


def _gate_for(guard: Guard) -> ContractGate:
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
        guard=guard,
    )
