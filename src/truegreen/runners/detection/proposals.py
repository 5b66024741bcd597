"""Names the gates that a tree's files call for, whatever this machine has installed."""

import re
from collections.abc import Iterable

from msgspec import structs

from truegreen.config.gates import GateTable
from truegreen.project.detection.generated import generators
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.linters import (
    is_python_linter,
    javascript_linters,
    python_linters,
)
from truegreen.runners.detection.javascript import javascript_gates
from truegreen.runners.detection.python import python_gates
from truegreen.runners.registry import RUNNERS


def detect_test_gates(layout: Layout) -> dict[str, GateTable]:
    """Each is named for its runner, or else `test` or `build`, and then for its folder."""
    gates = [*javascript_gates(layout), *python_gates(layout)]
    return _named((_stem(gate), gate) for gate in gates)


def detect_linters(layout: Layout, tests: dict[str, GateTable]) -> dict[str, GateTable]:
    """The gates that lint and check types, beside these test gates."""
    projects = [gate.folder for gate in tests.values()]
    return _named([*javascript_linters(layout, tests.values()), *python_linters(layout, projects)])


def with_generators(layout: Layout, gates: dict[str, GateTable]) -> dict[str, GateTable]:
    """Has each JavaScript gate need the workspace's build, and what its framework generates.

    The builds come first in the result, and then the new gates that generate.
    """
    builds = {name: gate for name, gate in gates.items() if gate.outputs}
    users = [name for name in gates if name not in builds]
    users = [name for name in users if not is_python(gates[name])]
    folders = {gates[name].folder for name in users}
    generating = _named(("prepare", gate) for gate in generators(layout, folders))

    result = dict(builds)
    for name, gate in generating.items():
        result[name] = structs.replace(gate, needs=tuple(builds))
    result |= gates
    for name in users:
        own = [other for other in generating if generating[other].dir == gates[name].dir]
        result[name] = structs.replace(gates[name], needs=(*builds, *own))
    return result


def is_python(gate: GateTable) -> bool:
    """Whether a detected gate runs in the project's Python environment."""
    if gate.runner:
        return RUNNERS[gate.runner].language == "python"
    program = str(gate.run).split()[0]
    return program == "python3" or is_python_linter(program)


def _stem(gate: GateTable) -> str:
    if gate.runner:
        return gate.runner
    if gate.outputs:
        return "build"
    return "test"


def _named(found: Iterable[tuple[str, GateTable]]) -> dict[str, GateTable]:
    """Adds each gate's folder to the stem of its name, and a number if that name is taken."""
    gates: dict[str, GateTable] = {}
    for stem, gate in found:
        if folder := re.sub(r"[^A-Za-z0-9_]+", "-", gate.dir).strip("-"):
            stem = f"{stem}-{folder}"
        name = stem
        number = 1
        while name in gates:
            number += 1
            name = f"{stem}-{number}"
        gates[name] = gate
    return gates
