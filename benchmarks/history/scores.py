"""What each side ran and missed at a commit, measured against the full run."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.history.checks import Check
from benchmarks.history.copies import Commit
from benchmarks.history.references import Reference
from benchmarks.history.runners import WHOLE_RUN, TestRun, Unit

# What each unit counts for in a share of test time.
Weights = dict[Unit, float]


@dataclass(frozen=True)
class Work:
    """Some tests, weighed by what they take in a full run."""

    files: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Work") -> "Work":
        return Work(self.files + other.files, self.seconds + other.seconds)


@dataclass(frozen=True)
class Side:
    seconds: float
    # None for a peer that does not say which tests it ran.
    work: Work | None
    missed: frozenset[str]


@dataclass(frozen=True)
class Score:
    commit: Commit
    check: Check
    reference: Reference
    whole: Work
    ours: Side
    peer: Side
    # The test time that each of our reasons cost.
    reasons: Counter[str]
    # The files that we ran and the peer did not.
    extra: set[str]
    failed: frozenset[str]
    # Why the times and shares of this commit are left out of the totals.
    unfit: str | None

    @property
    def peer_ran_all(self) -> bool:
        return self.peer.work is not None and self.peer.work.files == self.whole.files


def least_times(references: list[Reference]) -> Weights:
    """The least that each unit took in a full run that it passed, since a busy machine only ever adds time."""
    passing: Weights = {}
    failing: Weights = {}
    for reference in references:
        if report := reference.full.report:
            for unit, seconds in report.times:
                if unit.file in report.failed:
                    failing[unit] = min(seconds, failing.get(unit, seconds))
                else:
                    passing[unit] = min(seconds, passing.get(unit, seconds))
    return failing | passing


def missed_by_us(check: Check, failed: frozenset[str]) -> frozenset[str]:
    if check.verdict != "pass":
        failed = failed - {WHOLE_RUN}
    return frozenset(file for file in failed if check.lets_through(file))


def score(commit: Commit, check: Check, reference: Reference, weights: Weights, failed: frozenset[str]) -> Score:
    """`failed` holds the failures of the full run that both sides are expected to find."""
    truth: Weights = {}
    if reference.full.report:
        truth = {unit: weights[unit] for unit in reference.full.report.units}
    reason_of = check.reasons()
    chosen = {unit for unit in truth if unit.file in reason_of}
    parts = check.parts()
    spent = {unit: truth[unit] * parts.get(unit.file, 1) for unit in chosen}
    reasons = Counter[str]()
    for unit in chosen:
        reasons[reason_of[unit.file]] += spent[unit]
    extra = set()
    if reference.peer.report:
        extra = {unit.file for unit in chosen} - reference.peer.report.files
    return Score(
        commit=commit,
        check=check,
        reference=reference,
        whole=_work(set(truth), truth),
        ours=Side(check.seconds, _work(chosen, spent), missed_by_us(check, failed)),
        peer=_peer_side(reference.peer, truth, failed),
        reasons=reasons,
        extra=extra,
        failed=failed,
        unfit=_unfit(check, truth),
    )


def total(sides: list[Side]) -> Side:
    works = [side.work for side in sides]
    work = None
    if None not in works:
        work = sum(works, Work())
    return Side(sum(side.seconds for side in sides), work, frozenset())


def _work(units: set[Unit], truth: Weights) -> Work:
    known = units & truth.keys()
    return Work(len({unit.file for unit in known}), sum(truth[unit] for unit in known))


def _peer_side(peer: TestRun, truth: Weights, failed: frozenset[str]) -> Side:
    work = None
    missed = frozenset()
    if peer.report:
        work = _work(peer.report.units, truth)
        missed = failed - peer.report.failed - {WHOLE_RUN}
    if peer.process.status == 0:
        missed = failed
    return Side(peer.process.seconds, work, missed)


def _unfit(check: Check, truth: Weights) -> str | None:
    """A check that gives up is quick, and must not be credited for that."""
    statuses = [check.verdict, *(gate["status"] for gate in check.gates)]
    if "incomplete" in statuses or not check.gates:
        ids = sorted({diagnostic["id"] for diagnostic in check.diagnostics})
        return f"the check was incomplete ({', '.join(ids)})"
    if not truth:
        return "the full run ran no test"
    return None
