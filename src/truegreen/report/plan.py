"""A plan, and the answer to `why`, for people."""

from collections import Counter
from collections.abc import Iterable

from truegreen.model.explanation import Explanation, GateExplanation, Use
from truegreen.model.plan import Action, GateEntry, Plan, TestEntry, Why
from truegreen.model.words import some
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.reasons import actions_in_words, in_words, with_chain
from truegreen.report.sections import Sections
from truegreen.report.text import counted, indented

_SHOWN_GROUPS = 12
_NAMED_TESTS = 3
_NAMED_FUNCTIONS = 6


def plan_lines(plan: Plan, sections: Sections) -> list[str]:
    """What a check would do with each gate, and why."""
    base = "no trusted base"
    if plan.base:
        base = f"base {plan.base[:12]}, {counted(len(plan.changes), 'changed path')}"
    lines = [f"tree {str(plan.tree)[:12]}, {base}"]
    for gate in plan.gates:
        lines.extend(_gate_lines(gate))
        lines.extend(diagnostic_lines(gate.diagnostics, "  "))
    for section in (sections.rules, sections.guards, sections.controls):
        lines.extend(section.plan_lines(plan))
    if plan.left_out:
        lines.append(f"left to a full run: {', '.join(plan.left_out)}")
    lines.extend(sections.weakened.plan_lines(plan))
    lines.extend(diagnostic_lines(plan.diagnostics, "warning: "))
    return lines


def explanation_lines(explanation: Explanation) -> list[str]:
    """For each gate, what the graph says of a path, what passes show, and what would run now."""
    lines: list[str] = []
    for gate in explanation.gates:
        own = _graph_lines(gate, explanation.path)
        own.extend(_recorded_lines(gate, explanation.path))
        own.extend(_planned_lines(gate))
        # A file that is a test of several projects would be listed for each.
        lines.extend(dict.fromkeys(own))
    lines.extend(diagnostic_lines(explanation.diagnostics, "warning: "))
    return lines


def _gate_lines(gate: GateEntry) -> list[str]:
    if not gate.tests:
        reasons = "; ".join(map(in_words, gate.reasons))
        return [f"{gate.name}: {gate.action} ({reasons})"]
    groups = []
    for action in Action:
        groups.extend(_group_lines(action, gate.tests))
    counts = Counter(test.action for test in gate.tests)
    return [f"{gate.name}: {actions_in_words(counts)}", *indented(groups[:_SHOWN_GROUPS])]


def _group_lines(action: Action, tests: Iterable[TestEntry]) -> list[str]:
    """A line for each reason for this action, the commonest first."""
    files_by_reason: dict[str, list[str]] = {}
    for test in tests:
        if test.action is action:
            files_by_reason.setdefault(in_words(test.reasons[0]), []).append(test.file)
    lines = []
    for reason, files in sorted(files_by_reason.items(), key=lambda group: -len(group[1])):
        line = f"{action} {len(files)}: {reason}"
        if action is Action.RUN:
            line += f": {_first_names(files)}"
        lines.append(line)
    return lines


def _first_names(files: list[str]) -> str:
    names = files[:_NAMED_TESTS]
    if len(files) > _NAMED_TESTS:
        names.append("...")
    return ", ".join(names)


def _graph_lines(gate: GateExplanation, path: str) -> list[str]:
    if gate.is_test:
        return _dependency_lines(gate, path)
    if gate.reasons:
        return [f"{gate.name}: runs whole if {in_words(gate.reasons[0])}"]
    if not gate.tests:
        return [f"{gate.name}: a change to {path} runs nothing"]
    lines = [f"{gate.name}: a change to {path} runs {counted(len(gate.tests), 'test')}"]
    for test in sorted(gate.tests, key=lambda test: test.reasons[0].kind is Why.OPEN):
        lines.append(f"  {test.file}: {with_chain(test.reasons[0])}")
    return lines


def _dependency_lines(gate: GateExplanation, path: str) -> list[str]:
    openings = [reason for reason in gate.depends_on if reason.kind is Why.OPEN]
    files = [reason for reason in gate.depends_on if reason.kind is not Why.OPEN]
    heading = f"{gate.name}: {path} is a test, and depends on {counted(len(files), 'path')}"
    return [heading, *indented(map(with_chain, openings + files))]


def _recorded_lines(gate: GateExplanation, path: str) -> list[str]:
    if not gate.recorded:
        return []
    if gate.is_test:
        heading = f"{gate.name}: its last pass, which outranks the graph"
        return [heading, *indented(map(_use_in_words, gate.recorded))]
    users = counted(len({(use.file, use.project) for use in gate.recorded}), "test")
    lines = [f"{gate.name}: the last passes, which outrank the graph, show {path} used by {users}"]
    for use in gate.recorded:
        lines.append(f"  {use.file}: {_use_in_words(use)}")
    return lines


def _planned_lines(gate: GateExplanation) -> list[str]:
    if not gate.planned:
        return []
    lines = [f"{gate.name}: a check now would"]
    for test in gate.planned:
        lines.append(f"  {test.action} {test.file}: {in_words(test.reasons[0])}")
    return lines


def _use_in_words(use: Use) -> str:
    if use.path is None:
        return f"is reached by any change: {use.detail}"
    if not use.functions:
        return f"{use.how} {use.path}"
    names = some(dict.fromkeys(use.functions), _NAMED_FUNCTIONS)
    return f"ran {names} in {use.path}"
