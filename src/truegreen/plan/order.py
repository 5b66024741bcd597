"""The order in which test files start. It can bring a failure sooner, and changes no verdict."""

import heapq
from collections.abc import Mapping, Sequence

from msgspec import Struct

from truegreen.ledger.passes import LastRun
from truegreen.model.gate import TestDecision
from truegreen.model.plan import Why
from truegreen.model.suite import TestFile

# How closely a test touches a change, where its usage shows that.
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
_NEVER_RAN = LastRun(failed=False, seconds=0.0)
# A run may take this much longer than the shortest possible, to bring likely failures forward.
_SLACK = 1.1


class _Candidate(Struct, frozen=True, eq=False):
    decision: TestDecision
    failed_last: bool
    seconds: float


def in_order(
    decisions: Sequence[TestDecision], history: Mapping[TestFile, LastRun], workers: int
) -> list[TestDecision]:
    """First what failed last, then what is nearest to the change, then the quickest.

    A long file moves ahead if it would otherwise run alone at the end, but not of what failed.
    """
    candidates = []
    for decision in decisions:
        last = history.get(decision.test, _NEVER_RAN)
        candidates.append(_Candidate(decision, last.failed, last.seconds))
    candidates.sort(key=_rank)
    if workers > 1:
        candidates = _balanced(candidates, workers)
    return [candidate.decision for candidate in candidates]


def _rank(candidate: _Candidate) -> tuple[bool, int, float]:
    return not candidate.failed_last, _distance(candidate.decision), candidate.seconds


def _distance(decision: TestDecision) -> int:
    reason = decision.reasons[0]
    if reason.path == decision.test.file:
        return 0
    if reason.kind in (Why.REACHES, Why.TRIGGER):
        return len(reason.chain)
    return _DISTANCES.get(reason.kind, _FAR)


def _balanced(ranked: list[_Candidate], workers: int) -> list[_Candidate]:
    """Play the run through, and start the longest file as soon as one more delay would be late."""
    # The next of each is at its end.
    by_rank = ranked[::-1]
    by_length = sorted(ranked, key=lambda candidate: candidate.seconds)
    deadline = _SLACK * sum(candidate.seconds for candidate in ranked) / workers
    free_at = [0.0] * workers
    started: dict[_Candidate, None] = {}
    while len(started) < len(ranked):
        chosen = _next_of(by_rank, started)
        longest = _next_of(by_length, started)
        now = heapq.heappop(free_at)
        if not chosen.failed_last and now + chosen.seconds + longest.seconds > deadline:
            chosen = longest
        started[chosen] = None
        heapq.heappush(free_at, now + chosen.seconds)
    return list(started)


def _next_of(stack: list[_Candidate], started: Mapping[_Candidate, None]) -> _Candidate:
    while stack[-1] in started:
        stack.pop()
    return stack[-1]
