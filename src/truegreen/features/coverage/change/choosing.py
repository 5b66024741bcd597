"""Chooses the tests that may show changed lines to be run, the most promising first."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from truegreen.check.turns import Turn, Turns
from truegreen.model.gate import Basis, TestDecision
from truegreen.model.plan import Action
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage

# One or two files mostly run all of a change. So the first tries take few, and the last the rest.
_SIZES = (2, 8)

# For each gate the files to run. With None, its command or whatever the change reaches.
Batch = Mapping[str, Collection[TestFile] | None]
# What to sort by, a gate, and one of its files.
_Ranked = tuple[tuple[bool, bool, bool, float], str, TestFile]


def batches(
    turns: Turns, layers: Sequence[str], sources: Collection[str], changed: Collection[str]
) -> Iterator[Batch]:
    """Together they hold each test of the layers that may run any of `sources`."""
    ranked: list[_Ranked] = []
    whole: dict[str, None] = {}
    for name in layers:
        turn = turns.taken.get(name)
        if turn is None or turn.files is None:
            whole[name] = None
        else:
            ranked.extend(_ranked(turn, sources, changed))
    waiting = [(gate, test) for _, gate, test in sorted(ranked)]
    for size in _SIZES:
        if waiting:
            yield _by_gate(waiting[:size])
            waiting = waiting[size:]
    if waiting or whole:
        yield {**_by_gate(waiting), **whole}


def _ranked(turn: Turn, sources: Collection[str], changed: Collection[str]) -> Iterator[_Ranked]:
    """First a test that the change has edited, then one that it has rerun, then the quickest."""
    assert turn.files
    usages = {test: found.usage for test, found in turn.files.latest.items()}
    usages.update({test: found.usage for test, found in turn.files.holding.items()})
    if turn.result:
        usages.update(turn.result.usages)
    history = turn.gate.context.ledger.history(turn.gate.name)
    for decision in turn.final_plan.tests:
        test = decision.test
        if decision.quarantined or not _may_run(turn, decision, usages.get(test), sources):
            continue
        seconds = history[test].seconds if test in history else 0.0
        rank = (turn.gate.config.browses, test.file not in changed, not decision.runs, seconds)
        yield rank, turn.gate.name, test


def _may_run(
    turn: Turn, decision: TestDecision, usage: Usage | None, sources: Collection[str]
) -> bool:
    if decision.runs and (usage is None or decision.reused_cases):
        return True
    # What another shard runs may use more by now than its last pass shows.
    if decision.basis is Basis.OTHER_SHARD:
        return True
    if usage is None:
        return decision.action is not Action.SKIP
    if usage.opaque or turn.gate.upstream:
        return True
    # A test can also read a source, or a bundle of it, and evaluate that.
    return bool(usage.read) or any(path in usage.modules for path in sources)


def _by_gate(tests: Sequence[tuple[str, TestFile]]) -> dict[str, list[TestFile]]:
    batch: dict[str, list[TestFile]] = {}
    for gate, test in tests:
        batch.setdefault(gate, []).append(test)
    return batch
