"""A plan, and the answer to `why`, for people."""

from collections import Counter
from collections.abc import Iterable

from truegreen.model.explanation import Explanation
from truegreen.model.plan import Action, GateEntry, Plan, TestEntry
from truegreen.report.diagnostics import cause_lines, diagnostic_lines
from truegreen.report.explanation import gate_explanation_lines
from truegreen.report.reasons import actions_in_words, in_words
from truegreen.report.sections import Sections
from truegreen.report.text import counted, indented

_SHOWN_GROUPS = 12
_NAMED_TESTS = 3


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
    lines.extend(cause_lines(plan.causes))
    lines.extend(sections.weakened.plan_lines(plan))
    lines.extend(diagnostic_lines(plan.diagnostics, "warning: "))
    return lines


def explanation_lines(explanation: Explanation) -> list[str]:
    """What each gate makes of a path."""
    lines: list[str] = []
    if explanation.built_by:
        lines.append(f"{explanation.built_by}: {explanation.path} matches its outputs")
    for gate in explanation.gates:
        lines.extend(gate_explanation_lines(gate, explanation))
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
