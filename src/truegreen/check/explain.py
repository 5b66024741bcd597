"""Answers `why`: what a test depends on, and which tests depend on a file."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec import structs

from truegreen.check.entries import entry_of
from truegreen.check.pipeline import Pipeline
from truegreen.check.turns import Turn
from truegreen.check.whole import Check, plan_gates
from truegreen.config.faults import nearest
from truegreen.config.gates import CommandGate
from truegreen.context.tree import TreeContext
from truegreen.execute.running import new_executor
from truegreen.model.explanation import Explanation, GateExplanation, TestExplanation
from truegreen.model.plan import Action, Reason, TestEntry, Why
from truegreen.model.suite import Suite
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.plan.affected import Affected, affected
from truegreen.plan.inputs import GateInputs
from truegreen.plan.scope import Scope
from truegreen.plan.scopes import scopes_of
from truegreen.plan.uses import recorded_uses
from truegreen.runners.protocol import NoListing

_MOST_SIMILAR_PATHS = 200


def explain(check: Check, typed: str) -> Explanation:
    """What each gate makes of a path, which is typed from the current folder or from the root."""
    context = check.context
    path = _path_in_tree(context, typed)
    pipeline = Pipeline(new_executor(None), check.stages)
    turns = plan_gates(check, pipeline)
    gates = []
    problems = []
    for name, config in {**context.policy.gates, **turns.lineup.internal}.items():
        inputs = GateInputs(pipeline.resolve(context, name, config, {}))
        if isinstance(config, CommandGate):
            gates.append(_in_command(inputs, path))
            continue
        try:
            suite = pipeline.list_files(inputs.gate)
        except NoListing as error:
            problems.append(error.diagnostic)
            continue
        gates.append(_in_files(inputs, suite, path, turns.taken.get(name)))
    return Explanation(tree=context.tree.id, path=path, gates=gates, diagnostics=problems)


def _path_in_tree(context: TreeContext, typed: str) -> str:
    blobs = context.tree.blobs
    absolute = Path(os.path.abspath(typed))
    from_here = os.path.relpath(absolute.parent.resolve() / absolute.name, context.repository.root)
    for candidate in (from_here, typed):
        if candidate in blobs:
            return candidate
    similar = [path for path in blobs if absolute.stem in path][:_MOST_SIMILAR_PATHS]
    hint = None
    if similar:
        hint = nearest(from_here, similar)
    raise Refusal(Diagnostic("path-unknown", f"the tree has no file {from_here!r}", hint))


def _in_command(inputs: GateInputs, path: str) -> GateExplanation:
    if inputs.kinds.is_input(path):
        return GateExplanation(inputs.gate.name, reasons=[Reason.about(Why.INPUT, path)])
    return GateExplanation(inputs.gate.name)


def _in_files(inputs: GateInputs, suite: Suite, path: str, turn: Turn | None) -> GateExplanation:
    gate = inputs.gate
    scopes = cache(lambda: scopes_of(gate, suite, gate.context.tree))
    # A turn's key also covers the outputs of the gates that it needs.
    key = gate.key
    if turn:
        key = turn.gate.key
    explanation = GateExplanation(
        gate.name,
        recorded=recorded_uses(gate.context, key.value, path),
        planned=_planned_for(turn, path),
    )
    reached = affected({path: "M"}, inputs.kinds, scopes, scopes)
    if reached.everyone:
        explanation = structs.replace(explanation, reasons=[reached.everyone])
    if any(path in project.tests for project in suite.projects):
        return structs.replace(explanation, is_test=True, depends_on=_dependencies(scopes(), path))
    return structs.replace(explanation, tests=_reached_tests(inputs, reached))


def _planned_for(turn: Turn | None, path: str) -> list[TestEntry]:
    """What a check does with this test, or the tests that it runs for this path."""
    if turn is None or turn.gate.config.is_internal:
        return []
    entries = []
    for test in entry_of(turn).tests:
        runs_for_path = test.action is Action.RUN and test.reasons[0].path == path
        if test.file == path or runs_for_path:
            entries.append(test)
    return entries


def _reached_tests(inputs: GateInputs, reached: Affected) -> list[TestExplanation]:
    tests = []
    for test, reason in sorted(reached.tests.items()):
        # The file of a harness of ours is open only until it has a pass, which says nothing here.
        if not (inputs.gate.config.is_internal and reason.kind is Why.OPEN):
            tests.append(TestExplanation(test.file, test.project, [reason]))
    return tests


def _dependencies(scopes: Sequence[Scope], test: str) -> list[Reason]:
    reasons = []
    for scope in scopes:
        if test not in scope.project.tests:
            continue
        chains = scope.dependencies(test)
        for node in chains:
            if node != test:
                reasons.append(Reason(Why.REACHES, node, chains.to(node)[::-1]))
        if opening := scope.open_tests(None).get(test):
            reasons.append(opening)
    return reasons
