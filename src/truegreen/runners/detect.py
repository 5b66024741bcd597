"""Proposes gates for a tree that has no config."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from truegreen.config.schema import Gate
from truegreen.runners.detection.generated import generators
from truegreen.runners.detection.javascript import javascript_gates
from truegreen.runners.detection.layout import Layout
from truegreen.runners.detection.linters import javascript_linters, python_linters
from truegreen.runners.detection.python import python_gates


def detect_test_gates(layout: Layout) -> dict[str, Gate]:
    """A gate is named for its runner, or `test` if it is a command, and then for its folder."""
    return _named((gate.runner or "test", gate) for gate in (*javascript_gates(layout), *python_gates(layout)))


def detect_linters(layout: Layout, tests: dict[str, Gate]) -> dict[str, Gate]:
    projects = (gate.folder for gate in tests.values())
    return _named((*javascript_linters(layout, tests.values()), *python_linters(layout, projects)))


def with_generators(layout: Layout, gates: dict[str, Gate]) -> dict[str, Gate]:
    """Adds the gates that write what a framework generates. Every gate in the same folder needs them, but Python's."""
    waiting = {name: gate for name, gate in gates.items() if not is_python(gate)}
    first = _named(generators(layout, {gate.folder for gate in waiting.values()}))
    for name, gate in waiting.items():
        waiting[name] = replace(gate, needs=tuple(other for other in first if first[other].dir == gate.dir))
    return first | gates | waiting


def is_python(gate: Gate) -> bool:
    return gate.runner == "pytest" or str(gate.run).split()[0] in ("ruff", "mypy", "python3")


def _named(found: Iterable[tuple[str, Gate]]) -> dict[str, Gate]:
    gates: dict[str, Gate] = {}
    for kind, gate in found:
        folder = re.sub(r"[^A-Za-z0-9_]+", "-", gate.dir).strip("-")
        name = stem = "-".join(filter(None, (kind, folder)))
        number = 1
        while name in gates:
            number += 1
            name = f"{stem}-{number}"
        gates[name] = gate
    return gates
