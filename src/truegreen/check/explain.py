"""Answers `why`: what a test depends on, and which tests depend on a file."""

import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from msgspec import Struct, structs

from truegreen.check.entries import entry_of
from truegreen.check.pipeline import Pipeline
from truegreen.check.turns import Turn, Turns
from truegreen.check.what_if import EveryGate, plan_every_gate, with_edit
from truegreen.check.whole import Check, plan_gates
from truegreen.config.faults import nearest
from truegreen.config.gates import CommandGate
from truegreen.config.globs import matcher
from truegreen.context.policy import all_needs
from truegreen.context.tree import TreeContext
from truegreen.execute.running import new_executor
from truegreen.git.tree import Tree
from truegreen.model.explanation import Explanation, GateExplanation, TestExplanation
from truegreen.model.plan import Action, Reason, TestEntry, Why
from truegreen.model.suite import Suite
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.plan.affected import Affected, Scopes, affected
from truegreen.plan.inputs import GateInputs
from truegreen.plan.scope import Scope
from truegreen.plan.scopes import scopes_of
from truegreen.plan.uses import recorded_uses
from truegreen.runners.protocol import NoListing

_MOST_SIMILAR_PATHS = 200


class _AskedPath(Struct, frozen=True):
    """The path that is asked about."""

    path: str
    # If the change has deleted it, an earlier tree that has it.
    last_tree: Tree | None = None
    # If only a build makes it, that gate.
    built_by: str | None = None


def explain(check: Check, typed: str) -> Explanation:
    """What each gate makes of a path, which is typed from the current folder or from the root."""
    context = check.context
    pipeline = Pipeline(new_executor(None), check.stages)
    turns = plan_gates(check, pipeline)
    asked = _find(context, turns, typed)
    if asked.built_by:
        return _of_built_file(context, pipeline, turns, asked)
    on_change = _plan_of_change(check, pipeline, turns, asked)
    gates = []
    problems = []
    for name, config in {**context.policy.gates, **turns.lineup.internal}.items():
        inputs = GateInputs(pipeline.resolve(context, name, config, {}))
        if isinstance(config, CommandGate):
            gate = _in_command(inputs, asked.path)
        else:
            try:
                suite = pipeline.list_files(inputs.gate)
            except NoListing as error:
                problems.append(error.diagnostic)
                continue
            gate = _in_files(inputs, suite, asked, turns.taken.get(name))
        entry = on_change.entries.get(name)
        gates.append(structs.replace(gate, on_change=entry, left_out=name in on_change.left_out))
    return Explanation(
        tree=context.tree.id,
        path=asked.path,
        deleted=asked.last_tree is not None,
        gates=gates,
        diagnostics=problems,
    )


def _of_built_file(
    context: TreeContext, pipeline: Pipeline, turns: Turns, asked: _AskedPath
) -> Explanation:
    """Nobody edits a built file, so only the plan and the last passes have a say."""
    gates = []
    for name, config in context.policy.gates.items():
        if asked.built_by not in all_needs(context.policy, name):
            continue
        key = pipeline.resolve(context, name, config, {}).key
        recorded = recorded_uses(context, key.for_files, asked.path)
        planned = _planned_for(turns.taken.get(name), asked.path)
        is_test = any(use.file == asked.path for use in recorded)
        gates.append(GateExplanation(name, is_test=is_test, recorded=recorded, planned=planned))
    return Explanation(tree=context.tree.id, path=asked.path, built_by=asked.built_by, gates=gates)


def _plan_of_change(check: Check, pipeline: Pipeline, turns: Turns, asked: _AskedPath) -> EveryGate:
    """A deletion is in the tree already. Any other path is given an edit."""
    if asked.last_tree:
        return plan_every_gate(check, pipeline, turns)
    edited = with_edit(check, asked.path)
    return plan_every_gate(edited, pipeline, plan_gates(edited, pipeline))


def _find(context: TreeContext, turns: Turns, typed: str) -> _AskedPath:
    blobs = context.tree.blobs
    absolute = Path(os.path.abspath(typed))
    from_here = os.path.relpath(absolute.parent.resolve() / absolute.name, context.repository.root)
    for candidate in (from_here, typed):
        if candidate in blobs:
            return _AskedPath(candidate)
    for candidate in (from_here, typed):
        for name, config in context.policy.gates.items():
            if matcher(config.outputs)(candidate):
                return _AskedPath(candidate, built_by=name)
    deleted = _deleted_paths(context, turns)
    for candidate in (from_here, typed):
        if candidate in deleted:
            return _AskedPath(candidate, deleted[candidate])
    similar = [path for path in (*blobs, *deleted) if absolute.stem in path][:_MOST_SIMILAR_PATHS]
    hint = None
    if similar:
        hint = nearest(from_here, similar)
    raise Refusal(Diagnostic("path-unknown", f"the tree has no file {from_here!r}", hint))


def _deleted_paths(context: TreeContext, turns: Turns) -> Mapping[str, Tree]:
    """The files that are gone since any tree that the plan compares with, each with that tree.

    Those are the check's base, each gate's own base, and the trees of the latest passes.
    """
    bases = [context.bases.before, *(turn.inputs.base for turn in turns.taken.values())]
    tree_ids = [base.tree.id for base in bases if base]
    for turn in turns.taken.values():
        if turn.files:
            tree_ids.extend(found.tree for found in turn.files.latest.values())
    differences = context.tree.changes_from(dict.fromkeys(tree_ids))
    deleted: dict[str, Tree] = {}
    for tree_id, changes in differences.items():
        tree = context.repository.store.tree(tree_id)
        for path, change in changes.items():
            if change.before and not change.after:
                deleted.setdefault(path, tree)
    return deleted


def _in_command(inputs: GateInputs, path: str) -> GateExplanation:
    if inputs.kinds.is_input(path):
        return GateExplanation(inputs.gate.name, reasons=[Reason.about(Why.INPUT, path)])
    return GateExplanation(inputs.gate.name)


def _in_files(
    inputs: GateInputs, suite: Suite, asked: _AskedPath, turn: Turn | None
) -> GateExplanation:
    gate = inputs.gate
    path = asked.path
    scopes = cache(lambda: scopes_of(gate, suite, gate.context.tree))
    explanation = GateExplanation(
        gate.name,
        recorded=recorded_uses(gate.context, gate.key.for_files, path),
        planned=_planned_for(turn, path),
    )
    reached = _reached_in_graph(inputs, suite, asked, scopes)
    if reached.everyone:
        explanation = structs.replace(explanation, reasons=[reached.everyone])
    if any(path in project.tests for project in suite.projects):
        return structs.replace(explanation, is_test=True, depends_on=_dependencies(scopes(), path))
    return structs.replace(explanation, tests=_reached_tests(inputs, reached))


def _reached_in_graph(
    inputs: GateInputs, suite: Suite, asked: _AskedPath, scopes: Scopes
) -> Affected:
    """Only the graph of an earlier tree knows who used a file that is gone."""
    last_tree = asked.last_tree
    if last_tree is None:
        return affected({asked.path: "M"}, inputs.kinds, scopes, scopes)
    earlier_scopes = partial(scopes_of, inputs.gate, suite, last_tree)
    return affected({asked.path: "D"}, inputs.kinds, scopes, earlier_scopes)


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
