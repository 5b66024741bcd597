"""Proposes gates for a tree that has no config."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from truegreen.config.gates import GateTable
from truegreen.project.detection.generated import generators
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.linters import javascript_linters, python_linters
from truegreen.runners.detection.javascript import javascript_gates
from truegreen.runners.detection.python import python_gates


def detect_test_gates(layout: Layout) -> dict[str, GateTable]:
    """A gate is named for its runner, or `test` or `build` if it is a command, and then for its folder."""
    gates = (*javascript_gates(layout), *python_gates(layout))
    return _named((gate.runner or ("build" if gate.outputs else "test"), gate) for gate in gates)


def detect_linters(layout: Layout, tests: dict[str, GateTable]) -> dict[str, GateTable]:
    projects = (gate.folder for gate in tests.values())
    return _named((*javascript_linters(layout, tests.values()), *python_linters(layout, projects)))


def with_generators(layout: Layout, gates: dict[str, GateTable]) -> dict[str, GateTable]:
    """Has each JavaScript gate need the workspace's build, and a new gate for what its framework generates."""
    builds = {name: gate for name, gate in gates.items() if gate.outputs}
    waiting = {
        name: gate for name, gate in gates.items() if not is_python(gate) and name not in builds
    }
    first = _named(generators(layout, {gate.folder for gate in waiting.values()}))
    for name, gate in waiting.items():
        waiting[name] = replace(
            gate, needs=(*builds, *(other for other in first if first[other].dir == gate.dir))
        )
    return (
        builds
        | {name: replace(gate, needs=tuple(builds)) for name, gate in first.items()}
        | gates
        | waiting
    )


def is_python(gate: GateTable) -> bool:
    return gate.runner == "pytest" or str(gate.run).split()[0] in ("ruff", "mypy", "python3")


def _named(found: Iterable[tuple[str, GateTable]]) -> dict[str, GateTable]:
    gates: dict[str, GateTable] = {}
    for kind, gate in found:
        folder = re.sub(r"[^A-Za-z0-9_]+", "-", gate.dir).strip("-")
        name = stem = "-".join(filter(None, (kind, folder)))
        number = 1
        while name in gates:
            number += 1
            name = f"{stem}-{number}"
        gates[name] = gate
    return gates
