"""Proposes test gates for a tree that has no config."""

import re

from truegreen.config.schema import Gate
from truegreen.runners.detection.javascript import javascript_gates
from truegreen.runners.detection.layout import Layout
from truegreen.runners.detection.python import python_gates
from truegreen.snapshot.tree import Tree


def detect_test_gates(tree: Tree) -> dict[str, Gate]:
    """A gate is named for its runner, or `test` if it is a command, and then for its folder."""
    layout = Layout(tree)
    gates: dict[str, Gate] = {}
    for gate in (*javascript_gates(layout), *python_gates(layout)):
        folder = re.sub(r"[^A-Za-z0-9_]+", "-", gate.dir).strip("-")
        name = stem = "-".join(filter(None, (gate.runner or "test", folder)))
        number = 1
        while name in gates:
            number += 1
            name = f"{stem}-{number}"
        gates[name] = gate
    return gates
