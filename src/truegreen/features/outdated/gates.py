"""Compares the gates that `init` would write for the linters, before a change and after it."""

import json
from collections.abc import Iterator, Mapping

from truegreen.config.gates import EachGate, Gate, GateTable
from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection.layout import Layout
from truegreen.runners.detection.proposals import command_of, find_proposals


def outdated_gates(context: TreeContext, earlier: Tree) -> Iterator[Diagnostic]:
    """A gate that differed before the change is as its author wants it, and gets no warning."""
    gates = context.policy.gates
    before = _proposed(context, earlier)
    as_written = {name: gate for name, gate in gates.items() if _is_among(gate, before)}
    if not as_written:
        return
    after = _proposed(context, context.tree)
    new = [table for table in after if table not in before and not _has_gate(gates, table)]
    for name, gate in as_written.items():
        if not isinstance(gate, EachGate) or _is_among(gate, after):
            continue
        for table in new:
            if table.folder == gate.folder and gate.run[0] in command_of(table).split():
                message = f"gates.{name} no longer checks what the project's own command does"
                yield Diagnostic("gate-outdated", message, _hint(table), context.config_path)
                break


def _proposed(context: TreeContext, tree: Tree) -> list[GateTable]:
    found = find_proposals(Layout(tree, context.repository.root))
    return [proposal.gate for proposal in found.proposals if proposal.gate.run]


def _is_among(gate: Gate, tables: list[GateTable]) -> bool:
    return any(_is_same(gate, table) for table in tables)


def _has_gate(gates: Mapping[str, Gate], table: GateTable) -> bool:
    return any(_is_same(gate, table) for gate in gates.values())


def _is_same(gate: Gate, table: GateTable) -> bool:
    each = gate.each if isinstance(gate, EachGate) else None
    return (gate.folder, gate.stated_command, each) == (table.folder, table.run, table.each)


def _hint(table: GateTable) -> str:
    run = json.dumps(table.run)
    if table.each is None:
        return f"Give it run = {run}, and remove `each` and `self_contained`."
    return f"Give it run = {run} and each = {json.dumps(table.each)}."
