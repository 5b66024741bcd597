"""A plan, and the answer to `why`, for people."""

from collections import Counter

from truegreen.features.controls.report import planned_control_lines
from truegreen.features.guards.report import planned_guard_lines
from truegreen.features.weakening.report import weakened_lines
from truegreen.model.explanation import Explanation, GateExplanation, Use
from truegreen.model.plan import Action, GateEntry, Plan, Why
from truegreen.model.words import some
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.reasons import in_words, with_chain
from truegreen.report.text import counted

_NAMED_TESTS = 3
_NAMED_FUNCTIONS = 6


def plan_lines(plan: Plan) -> list[str]:
    base = (
        f"base {plan.base[:12]}, {counted(len(plan.changes), 'changed path')}"
        if plan.base
        else "no trusted base"
    )
    lines = [f"tree {str(plan.tree)[:12]}, {base}"]
    for gate in plan.gates:
        lines += [*_gate(gate), *diagnostic_lines(gate.diagnostics, "  ")]
    if plan.rules:
        lines.append(f"rules: run {len(plan.rules)} (in every check)")
    lines += planned_guard_lines(plan.guards)
    if plan.controls:
        lines += planned_control_lines(plan.controls)
    if plan.left_out:
        lines.append(f"left to a full run: {', '.join(plan.left_out)}")
    return lines + weakened_lines(plan.weakened) + diagnostic_lines(plan.diagnostics, "warning: ")


def explanation_lines(explanation: Explanation) -> list[str]:
    lines = [
        line
        for gate in explanation.gates
        for line in dict.fromkeys(
            (*_explained(gate, explanation.path), *_observed(gate, explanation.path))
        )
    ]
    return lines + diagnostic_lines(explanation.diagnostics, "warning: ")


def _gate(gate: GateEntry) -> list[str]:
    if not gate.tests:
        return [f"{gate.name}: {gate.action} ({'; '.join(map(in_words, gate.reasons))})"]
    counts = Counter(test.action for test in gate.tests)
    lines = [
        f"{gate.name}: "
        + ", ".join(f"{action} {counts[action]}" for action in Action if counts[action])
    ]
    groups: dict[tuple[Action, str], list[str]] = {}
    for test in gate.tests:
        groups.setdefault((test.action, in_words(test.reasons[0])), []).append(test.file)
    for (action, words), files in sorted(
        groups.items(), key=lambda item: (list(Action).index(item[0][0]), -len(item[1]))
    )[:12]:
        names = ", ".join(files[:_NAMED_TESTS]) + (", ..." if len(files) > _NAMED_TESTS else "")
        lines.append(
            f"  {action} {len(files)}: {words}" + (f": {names}" if action is Action.RUN else "")
        )
    return lines


def _explained(gate: GateExplanation, path: str) -> list[str]:
    if gate.is_test:
        files = [reason for reason in gate.depends_on if reason.kind is not Why.OPEN]
        opened = [reason for reason in gate.depends_on if reason.kind is Why.OPEN]
        head = f"{gate.name}: {path} is a test, and depends on {counted(len(files), 'path')}"
        return [head, *(f"  {with_chain(reason)}" for reason in (*opened, *files))]
    if gate.reasons:
        return [f"{gate.name}: runs whole if {in_words(gate.reasons[0])}"]
    head = f"{gate.name}: a change to {path} runs {counted(len(gate.tests), 'test') if gate.tests else 'nothing'}"
    tests = sorted(gate.tests, key=lambda test: test.reasons[0].kind is Why.OPEN)
    return [head, *(f"  {test.file}: {with_chain(test.reasons[0])}" for test in tests)]


def _observed(gate: GateExplanation, path: str) -> list[str]:
    lines = []
    if gate.recorded and gate.is_test:
        lines += [
            f"{gate.name}: its last pass, which outranks the graph",
            *(f"  {_use(use)}" for use in gate.recorded),
        ]
    elif gate.recorded:
        users = counted(len({(use.file, use.project) for use in gate.recorded}), "test")
        lines.append(
            f"{gate.name}: the last passes, which outrank the graph, show {path} used by {users}"
        )
        lines += (f"  {use.file}: {_use(use)}" for use in gate.recorded)
    if gate.planned:
        lines.append(f"{gate.name}: a check now would")
        lines += (
            f"  {test.action} {test.file}: {in_words(test.reasons[0])}" for test in gate.planned
        )
    return lines


def _use(use: Use) -> str:
    if use.path is None:
        return f"is reached by any change: {use.detail}"
    if not use.functions:
        return f"{use.how} {use.path}"
    names = list(dict.fromkeys(use.functions))
    return f"ran {some(names, _NAMED_FUNCTIONS)} in {use.path}"
