"""The gate that runs guard contracts. No config declares it."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.config.guards import Guard
from truegreen.config.schema import Gate
from truegreen.model.suite import Project, Suite


class ContractGate(Gate, frozen=True):
    """`runner` names the runner whose language, manifests and installed packages the adapters share."""

    contracts: dict[str, Guard] = {}
    # Part of the key. Raise it when a kind gains a case or judges more strictly.
    revision: int = 1

    @property
    def driver(self) -> str:
        return "contracts"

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
        bare = ContractGate(
            runner="pytest" if is_python else "node",
            command=guard.command or ("python3" if is_python else "node",),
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
