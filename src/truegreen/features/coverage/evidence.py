"""Gathers what a coverage verdict rests on, and says what is missing from it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import CAPTURES
from truegreen.features.coverage.layers import coverage_config
from truegreen.features.coverage.reconcile import doubts, read_layers, tests_passed
from truegreen.model.captures import Layer
from truegreen.model.covered import Results
from truegreen.model.plan import Action, GateEntry, RunRecord, is_elsewhere
from truegreen.model.verdict import Diagnostic


class Evidence(Struct, frozen=True, kw_only=True):
    """The captures of a run, and how far they can be trusted."""

    # The layers that ran, and each folder of captures that one of them left.
    layer_names: list[str]
    layers: list[tuple[Path, Layer]]
    # The answers that are known before measuring.
    results: Results
    problems: list[Diagnostic]
    # A probe failed its self-test, so figures from its captures would only mislead.
    is_blind: bool = False
    # The files that runners list.
    tests: set[str]
    # The name of each gate's outputs.
    outputs: Mapping[str, str] = {}


def evidence_of_run(
    context: TreeContext,
    record: RunRecord,
    parts: Sequence[RunRecord],
    tests: set[str],
    outputs: Mapping[str, str],
) -> Evidence:
    """Read the captures of `record`. `parts` are the runs that hold them: itself, or its shards."""
    running = [gate for gate in record.gates if gate.action is Action.RUN]
    ran = [gate for gate in running if gate.name in context.policy.layers]
    folders = {gate.name: _capture_folders(gate.name, parts) for gate in ran if gate.status}
    layers, missing = read_layers(folders, context.tree.id)
    missing.extend(doubts(ran, coverage_config(context).skipped))
    results = Results(
        tests_passed=tests_passed(record.gates),
        captures_complete=not missing and len(folders) == len(ran),
    )

    problems = missing
    if not results.tests_passed:
        # It is no news that a file has no capture, if a failure ended the run before it.
        unfinished = _unfinished_files(ran)
        problems = [problem for problem in missing if problem.path not in unfinished]
    return Evidence(
        layer_names=[gate.name for gate in ran],
        layers=layers,
        results=results,
        problems=problems,
        is_blind=any(problem.id == "probe-blind" for problem in missing),
        tests=tests,
        outputs=outputs,
    )


def unverified_evidence(folder: Path, layer: Layer, tests: set[str]) -> Evidence:
    """The evidence of captures from a run of which nothing is known."""
    message = "these captures do not show which bytes ran, or that the tests passed"
    return Evidence(
        layer_names=[layer.gate],
        layers=[(folder, layer)],
        results=Results(),
        problems=[Diagnostic("captures-unverified", message)],
        tests=tests,
    )


def _capture_folders(name: str, parts: Sequence[RunRecord]) -> list[Path]:
    """Each run that took a part of the gate owes its captures."""
    folders = []
    for part in parts:
        for gate in part.gates:
            if gate.name == name and gate.action is Action.RUN and not is_elsewhere(gate):
                folders.append(Path(part.run_dir, CAPTURES, name))
    return folders


def _unfinished_files(gates: Sequence[GateEntry]) -> set[str]:
    files = set()
    for gate in gates:
        for test in gate.tests:
            if test.action is Action.RUN and not test.status:
                files.add(test.file)
    return files
