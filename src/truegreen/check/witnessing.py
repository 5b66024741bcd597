"""Sees to it that each changed module is loaded once by every loader that a reused pass relied on."""

from collections.abc import Mapping, Sequence

from truegreen.check.recall import Recall
from truegreen.model.plan import THROUGH_LOADING, Action, Reason, TestEntry, Why
from truegreen.model.suite import TestFile
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.plan.reuse.witnesses import pick_witnesses


def witnesses(
    recall: Recall, entries: Sequence[TestEntry], *, follows_plan: bool
) -> dict[TestFile, Reason]:
    """The reusable tests that must run after all."""
    unproved = _awaited(recall, entries)
    running = [entry for entry in entries if entry.action is Action.RUN and not entry.quarantined]
    quarantined = {entry.test for entry in entries if entry.quarantined}
    # A saved plan's tests may have no record here. The run shows what they load.
    promised = _loaded_by_plan(entries) if follows_plan else set()

    def can_show(test: TestFile, load: ModuleLoad) -> bool:
        usage = recall.holding[test].usage if test in recall.holding else None
        return usage is None or recall.shows(test, usage, load)

    def cost(test: TestFile) -> tuple[bool, int, float]:
        found = recall.holding.get(test)
        follows = found.usage.follows if found and found.usage else {}
        companions = sum(how != "import" for how in follows.values())
        return test in quarantined, companions, found.seconds if found else 0.0

    picked: dict[TestFile, ModuleLoad] = {}
    for project in {test.project for test in unproved}:
        own = {test: loads for test, loads in unproved.items() if test.project == project}
        loaders = [entry.test for entry in running if entry.project == project]
        coming = set()
        for load in set().union(*own.values()):
            if load.path in promised or any(recall.will_show(test, load) for test in loaders):
                coming.add(load)
        picked |= pick_witnesses(
            {test: loads - coming for test, loads in own.items()}, can_show, cost
        )
    return {test: _reason(load, test) for test, load in picked.items()}


def unwitnessed(
    recall: Recall, entries: Sequence[TestEntry], usages: Mapping[TestFile, Usage]
) -> dict[TestFile, Reason]:
    """After a run, every reused test that waits for a load which the run has not shown."""
    left = still_unproved(recall, _awaited(recall, entries), usages)
    return {test: _reason(min(loads), test) for test, loads in left.items()}


def still_unproved(
    recall: Recall, unproved: Mapping[TestFile, set[ModuleLoad]], usages: Mapping[TestFile, Usage]
) -> dict[TestFile, set[ModuleLoad]]:
    """What is left of `unproved` once the tests with these records have passed."""
    wanted = {(test.project, load) for test, loads in unproved.items() for load in loads}
    missing = set()
    for project, load in wanted:
        if not any(
            test.project == project and recall.shows(test, usage, load)
            for test, usage in usages.items()
        ):
            missing.add((project, load))
    left = {
        test: {load for load in loads if (test.project, load) in missing}
        for test, loads in unproved.items()
    }
    return {test: loads for test, loads in left.items() if loads}


def note_awaited(recall: Recall, entries: Sequence[TestEntry]) -> None:
    """A saved plan says what each reused test waits for, so that another machine can hold its run to that."""
    awaited = _awaited(recall, entries)
    for entry in entries:
        if loads := awaited.get(entry.test):
            entry.awaits = tuple(sorted({load.path for load in loads}))
            entry.loaders = tuple(sorted({load.loader for load in loads}))


def _awaited(recall: Recall, entries: Sequence[TestEntry]) -> dict[TestFile, set[ModuleLoad]]:
    return recall.unproved(entry.test for entry in entries if entry.action is Action.REUSE)


def _loaded_by_plan(entries: Sequence[TestEntry]) -> set[str]:
    causes = (entry.reasons[0] for entry in entries if entry.action is Action.RUN)
    return {
        cause.path
        for cause in causes
        if cause.path and cause.kind in (*THROUGH_LOADING, Why.WITNESS)
    }


def _reason(load: ModuleLoad, test: TestFile) -> Reason:
    return Reason(Why.WITNESS, load.path, (load.path, test.file))
