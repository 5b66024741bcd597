"""What each side ran and missed at a commit, measured against the full run, and the totals."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.history.checks import Check
from benchmarks.history.copies import Commit
from benchmarks.history.runners import Report, TestRun, Unit

# Stands for a failure that belongs to no file, such as a config that does not load.
WHOLE_RUN = "(the run as a whole)"


@dataclass(frozen=True)
class Work:
    """Some tests, weighed by what they took in the full run."""

    files: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Work") -> "Work":
        return Work(self.files + other.files, self.seconds + other.seconds)


@dataclass(frozen=True)
class Side:
    seconds: float
    # None for a peer that does not say which tests it ran.
    work: Work | None
    missed: set[str]


@dataclass(frozen=True)
class Score:
    commit: Commit
    check: Check
    whole: Work
    ours: Side
    peer: Side
    peer_status: int
    # The test time that each of our reasons cost.
    reasons: Counter[str]
    failed: set[str]
    # Why the times and shares of this commit are left out of the totals.
    unfit: str | None


def failures(full: TestRun) -> set[str]:
    if full.report and full.report.failed:
        return set(full.report.failed)
    if full.process.status:
        return {WHOLE_RUN}
    return set()


def missed_by_us(check: Check, failed: set[str]) -> set[str]:
    if check.verdict != "pass":
        failed = failed - {WHOLE_RUN}
    return {file for file in failed if check.lets_through(file)}


def score(commit: Commit, check: Check, peer: TestRun, full: TestRun, failed: set[str]) -> Score:
    """`failed` holds the failures of the full run that both sides are expected to find."""
    truth = full.report or Report({}, frozenset())
    reason_of = check.reasons()
    chosen = {unit for unit in truth.seconds if unit.file in reason_of}
    reasons = Counter[str]()
    for unit in chosen:
        reasons[reason_of[unit.file]] += truth.seconds[unit]
    return Score(
        commit=commit,
        check=check,
        whole=_work(set(truth.seconds), truth),
        ours=Side(check.seconds, _work(chosen, truth), missed_by_us(check, failed)),
        peer=_peer_side(peer, truth, failed),
        peer_status=peer.process.status,
        reasons=reasons,
        failed=failed,
        unfit=_unfit(check, truth),
    )


def describe(one: Score) -> str:
    lines = [f"{one.commit.id[:8]} {one.commit.subject}"]
    ours = f"{_figures(one.ours.seconds, one.ours.work, one.whole)}  {one.check.verdict}"
    if one.reasons:
        [(reason, _)] = one.reasons.most_common(1)
        ours += f"; main reason: {reason}"
    if commands := one.check.commands():
        ours += f"; also ran {', '.join(commands)}"
    lines.append(f"  truegreen {ours}")
    lines.append(f"  peer      {_figures(one.peer.seconds, one.peer.work, one.whole)}  exit {one.peer_status}")
    if one.unfit:
        lines.append(f"  not in the totals: {one.unfit}")
    named = {
        "the full run failed": one.failed,
        "MISSED by truegreen": one.ours.missed,
        "missed by the peer": one.peer.missed,
    }
    for label, files in named.items():
        if files:
            lines.append(f"  {label}: {', '.join(sorted(files))}")
    return "\n".join(lines)


def summarize(scores: list[Score]) -> str:
    """Misses count at every commit, and the other figures at those that can be compared."""
    fit = [one for one in scores if not one.unfit]
    whole = sum((one.whole for one in fit), Work())
    ours = _total([one.ours for one in fit])
    peer = _total([one.peer for one in fit])
    ratios = f"{_ratio(ours.seconds, peer.seconds)} of the time"
    if ours.work and peer.work:
        ratios += f", {_ratio(ours.work.files, peer.work.files)} of the files"
        ratios += f", {_ratio(ours.work.seconds, peer.work.seconds)} of the test time"
    lines = [
        f"In all, over {len(fit)} of {len(scores)} commits",
        f"  truegreen {_figures(ours.seconds, ours.work, whole)}",
        f"  peer      {_figures(peer.seconds, peer.work, whole)}",
        f"  ours over the peer's: {ratios}",
    ]
    reasons = sum((one.reasons for one in fit), Counter[str]())
    for reason, seconds in reasons.most_common(5):
        lines.append(f"  {seconds / reasons.total():4.0%} of our test time: {reason}")
    our_misses = sum(len(one.ours.missed) for one in scores)
    peer_misses = sum(len(one.peer.missed) for one in scores)
    failed = sum(len(one.failed) for one in scores)
    lines.append(f"  failures: {failed}; missed by truegreen: {our_misses}; by the peer: {peer_misses}")
    return "\n".join(lines)


def _work(units: set[Unit], truth: Report) -> Work:
    known = units & truth.seconds.keys()
    return Work(len({unit.file for unit in known}), sum(truth.seconds[unit] for unit in known))


def _peer_side(peer: TestRun, truth: Report, failed: set[str]) -> Side:
    work = None
    missed = set()
    if peer.report:
        work = _work(set(peer.report.seconds), truth)
        missed = failed - peer.report.failed - {WHOLE_RUN}
    if peer.process.status == 0:
        missed = failed
    return Side(peer.process.seconds, work, missed)


def _unfit(check: Check, truth: Report) -> str | None:
    """A check that gives up is quick, and must not be credited for that."""
    statuses = [check.verdict, *(gate["status"] for gate in check.gates)]
    if "incomplete" in statuses:
        ids = sorted({diagnostic["id"] for diagnostic in check.diagnostics})
        return f"the check was incomplete ({', '.join(ids)})"
    if not truth.seconds:
        return "the full run ran no test"
    return None


def _total(sides: list[Side]) -> Side:
    works = [side.work for side in sides]
    work = None
    if None not in works:
        work = sum(works, Work())
    return Side(sum(side.seconds for side in sides), work, set())


def _figures(seconds: float, work: Work | None, whole: Work) -> str:
    if work is None or not whole.seconds:
        return f"{seconds:7.1f} s  share unknown"
    return f"{seconds:7.1f} s  {work.files:4} of {whole.files} files  {work.seconds / whole.seconds:4.0%} of test time"


def _ratio(ours: float, theirs: float) -> str:
    if not theirs:
        return "n/a"
    return f"{ours / theirs:.2f}"
