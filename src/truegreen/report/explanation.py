"""One gate's part of the answer to `why`. What decides comes first, and the graph last."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from truegreen.model.explanation import Explanation, GateExplanation, TestExplanation, Use
from truegreen.model.plan import Action, GateEntry, Reason, TestEntry, Why
from truegreen.model.words import some
from truegreen.report.reasons import in_words, with_chain
from truegreen.report.text import counted, indented

_NAMED_TESTS = 5
_NAMED_FUNCTIONS = 6


def gate_explanation_lines(gate: GateExplanation, explanation: Explanation) -> list[str]:
    """What a check does about the path in one gate, what passes show, and what the graph says."""
    path = explanation.path
    lines = []
    # Of a deleted path, the plan of the change is the present one, and would be said twice.
    if not explanation.deleted:
        lines.extend(_planned_lines(gate))
    lines.extend(_change_lines(gate, explanation))
    lines.extend(_recorded_lines(gate, path))
    if explanation.built_by:
        return lines or [f"{gate.name}: no record of a test names {path}"]
    if gate.is_test:
        return [*lines, *_dependency_lines(gate, path)]
    return [*lines, *_graph_lines(gate, path, set(lines))]


def _planned_lines(gate: GateExplanation) -> list[str]:
    if not gate.planned:
        return []
    files: dict[tuple[Action, str], list[str]] = {}
    for test in gate.planned:
        files.setdefault((test.action, in_words(test.reasons[0])), []).append(test.file)
    lines = [f"{gate.name}: a check now would"]
    for (action, reason), group in files.items():
        lines.append(f"  {action} {_names(group)}: {reason}")
    return lines


def _change_lines(gate: GateExplanation, explanation: Explanation) -> list[str]:
    """What the planner does with the gate once the path has changed."""
    entry = gate.on_change
    if entry is None:
        return []
    change = f"an edit to {explanation.path}"
    if explanation.deleted:
        change = f"the deletion of {explanation.path}"
    name = gate.name
    if gate.left_out:
        name += " (left out of a commit check)"
    if entry.action in (Action.REUSE, Action.SKIP):
        return [f"{name}: {change} runs nothing"]
    return [
        f"{name}: after {change}, {_outcome(entry)}",
        *indented(_folded(_running(entry, explanation.path))),
    ]


def _outcome(entry: GateEntry) -> str:
    if entry.tests:
        running = sum(test.action is Action.RUN for test in entry.tests)
        return f"a check runs {running:,} of {counted(len(entry.tests), 'test')}"
    reason = entry.reasons[0]
    if reason.kind is Why.BLOCKED:
        return f"it cannot run [{reason.detail}]"
    if entry.action is Action.PENDING:
        return f"it {in_words(reason)}, and what it runs is known only then"
    return f"a check runs it: {in_words(reason)}"


def _running(entry: GateEntry, path: str) -> list[TestEntry]:
    """The tests that run, and first those whose reason is this very path."""
    running = [test for test in entry.tests if test.action is Action.RUN]
    return sorted(running, key=lambda test: _rank(test.reasons[0], path))


def _rank(reason: Reason, path: str) -> tuple[bool, bool]:
    return reason.path != path, reason.kind in (Why.OPEN, Why.OPAQUE)


def _recorded_lines(gate: GateExplanation, path: str) -> list[str]:
    if not gate.recorded:
        return []
    if gate.is_test:
        heading = f"{gate.name}: its last pass, which outranks the graph"
        return [heading, *indented(dict.fromkeys(map(_use_in_words, gate.recorded)))]
    users = counted(len({(use.file, use.project) for use in gate.recorded}), "test")
    lines = [f"{gate.name}: the last passes, which outrank the graph, show {path} used by {users}"]
    files: dict[str, list[str]] = {}
    for use in gate.recorded:
        files.setdefault(_use_in_words(use), []).append(use.file)
    for how, group in files.items():
        lines.append(f"  {_names(group)}: {how}")
    return lines


def _graph_lines(gate: GateExplanation, path: str, said: set[str]) -> list[str]:
    """What the graph alone would select, unless the plan has said just that."""
    lead = f"{gate.name}: by the graph alone,"
    if gate.reasons:
        if gate.on_change and gate.reasons[0] in gate.on_change.reasons:
            return []
        words = in_words(gate.reasons[0])
        if gate.reasons[0].kind is Why.INPUT:
            return [f"{gate.name}: {path} is one of its inputs"]
        if any(line.endswith(words) for line in said):
            return []
        return [f"{lead} it runs whole if {words}"]
    tests = sorted(gate.tests, key=lambda test: _rank(test.reasons[0], path))
    chains = indented(_folded(tests))
    if said.issuperset(chains):
        return []
    return [f"{lead} {path} reaches {counted(len(tests), 'test')}", *chains]


def _dependency_lines(gate: GateExplanation, path: str) -> list[str]:
    openings = [reason for reason in gate.depends_on if reason.kind is Why.OPEN]
    files = [reason for reason in gate.depends_on if reason.kind is not Why.OPEN]
    heading = f"{gate.name}: {path} is a test, and depends on {counted(len(files), 'path')}"
    # A file that is a test of several projects would have its chains listed for each.
    return [heading, *indented(dict.fromkeys(map(with_chain, openings + files)))]


def _folded(tests: Sequence[TestEntry | TestExplanation]) -> list[str]:
    """A line for each reason. Tests share one if their chains are equal up to the test itself."""
    groups: dict[Reason, dict[str, Reason]] = {}
    for test in tests:
        reason = test.reasons[0]
        groups.setdefault(_without_test(reason, test.file), {})[test.file] = reason
    lines = []
    for shared, group in groups.items():
        shown = next(iter(group.values()))
        if len(group) > 1 and shown.chain != shared.chain:
            shown = structs.replace(shared, chain=(*shared.chain, "each of them"))
        lines.append(f"{_names(group)}: {with_chain(shown)}")
    return lines


def _without_test(reason: Reason, file: str) -> Reason:
    if reason.chain[-1:] == (file,):
        return structs.replace(reason, chain=reason.chain[:-1])
    return reason


def _names(files: Iterable[str]) -> str:
    return some(dict.fromkeys(files), _NAMED_TESTS)


def _use_in_words(use: Use) -> str:
    if use.path is None:
        return f"is reached by any change: {use.detail}"
    if not use.functions:
        return f"{use.how} {use.path}"
    names = some(dict.fromkeys(use.functions), _NAMED_FUNCTIONS)
    return f"ran {names} in {use.path}"
