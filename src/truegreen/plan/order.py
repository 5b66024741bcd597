"""The order in which tests start."""

import heapq
from collections.abc import Mapping, Sequence

from truegreen.ledger.passes import LastRun
from truegreen.model.plan import TestEntry, Why
from truegreen.model.suite import TestFile

# A record shows how closely a test touches a change. The graph shows it by the length of a chain.
_DISTANCES = {
    Why.FUNCTION: 2,
    Why.READ: 2,
    Why.LISTED: 2,
    Why.PROBED: 2,
    Why.NAME: 3,
    Why.LOADED: 4,
    Why.TOP_LEVEL: 4,
}
_FAR = 1000


def in_order(
    tests: Sequence[TestEntry], history: Mapping[TestFile, LastRun], workers: int
) -> list[TestEntry]:
    """A failure should come early: first what failed last, then what is nearest to the change, then the quickest.

    A long file moves ahead, though not of what failed last, if it would otherwise run alone at the end.
    """
    runs = [history.get(test.test, LastRun(failed=False, seconds=0.0)) for test in tests]
    ranked = sorted(
        range(len(tests)),
        key=lambda at: (not runs[at].failed, _distance(tests[at]), runs[at].seconds),
    )
    return [tests[at] for at in (_balanced(ranked, runs, workers) if workers > 1 else ranked)]


def _distance(test: TestEntry) -> int:
    reason = test.reasons[0]
    if reason.path == test.file:
        return 0
    if reason.kind in (Why.REACHES, Why.TRIGGER):
        return len(reason.chain)
    return _DISTANCES.get(reason.kind, _FAR)


def _balanced(ranked: list[int], runs: list[LastRun], workers: int) -> list[int]:
    """Play the run through, and start the longest file as soon as one more delay would have it end late."""
    by_length = sorted(ranked, key=lambda at: runs[at].seconds)
    finish = sum(run.seconds for run in runs) / workers
    free_at = [0.0] * workers
    order: dict[int, None] = {}
    waiting = ranked[::-1]
    while len(order) < len(ranked):
        for stack in (waiting, by_length):
            while stack[-1] in order:
                stack.pop()
        chosen, longest = waiting[-1], by_length[-1]
        now = heapq.heappop(free_at)
        if (
            not runs[chosen].failed
            and now + runs[chosen].seconds + runs[longest].seconds > finish * 1.1
        ):
            chosen = longest
        order[chosen] = None
        heapq.heappush(free_at, now + runs[chosen].seconds)
    return list(order)
