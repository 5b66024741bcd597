"""The words for a commit's score, and for the totals."""

from collections import Counter

from benchmarks.history.scores import Score, Side, Work, total


def describe(one: Score) -> str:
    lines = [f"{one.commit.id[:8]} {one.commit.subject}"]
    ours = f"{_figures(one.ours, one.whole)}  {one.check.verdict}"
    if one.reasons:
        [(reason, _)] = one.reasons.most_common(1)
        ours += f"; main reason: {reason}"
    if commands := one.check.commands():
        ours += f"; also ran {', '.join(commands)}"
    lines.append(f"  truegreen {ours}")
    peer = f"{_figures(one.peer, one.whole)}  exit {one.reference.peer.process.status}"
    if one.reference.is_kept:
        peer += "; kept"
    lines.append(f"  peer      {peer}")
    lines.extend(_beyond_the_peer([one], most=3))
    if one.unfit:
        lines.append(f"  not in the totals: {one.unfit}")
    named = {
        "flaky in the full run": one.reference.flaky,
        "the full run failed": one.failed,
        "MISSED by truegreen": one.ours.missed,
        "missed by the peer": one.peer.missed,
    }
    for label, files in named.items():
        if files:
            lines.append(f"  {label}: {', '.join(sorted(files))}")
    return "\n".join(lines)


def summarize(scores: list[Score], *, plan_only: bool) -> str:
    """Misses count at every commit, and the other figures at those that can be compared."""
    fit = [one for one in scores if not one.unfit]
    whole = sum((one.whole for one in fit), Work())
    ours = total([one.ours for one in fit])
    peer = total([one.peer for one in fit])
    kept = sum(one.reference.is_kept for one in scores)
    ratios = _shares(fit)
    if not kept and not plan_only:
        ratios.insert(0, f"{_ratio(ours.seconds, peer.seconds)} of the time")
    lines = [
        f"In all, over {len(fit)} of {len(scores)} commits",
        f"  truegreen {_figures(ours, whole)}",
        f"  peer      {_figures(peer, whole)}",
        f"  ours over the peer's: {', '.join(ratios) or 'n/a'}",
    ]
    others = [one for one in fit if not one.peer_ran_all]
    if len(others) < len(fit):
        lines.append(f"  without the {len(fit) - len(others)} where the peer ran all: {', '.join(_shares(others))}")
    if kept:
        lines.append(f"  kept from an earlier replay: the full run and the peer at {kept} commits")
        lines.append("  so the two sides' own times are not from one run, and cannot be compared")
    reasons = sum((one.reasons for one in fit), Counter[str]())
    for reason, seconds in reasons.most_common(5):
        lines.append(f"  {seconds / reasons.total():4.0%} of our test time: {reason}")
    lines.extend(_beyond_the_peer(fit, most=None))
    our_misses = sum(len(one.ours.missed) for one in scores)
    peer_misses = sum(len(one.peer.missed) for one in scores)
    failed = sum(len(one.failed) for one in scores)
    lines.append(f"  failures: {failed}; missed by truegreen: {our_misses}; by the peer: {peer_misses}")
    return "\n".join(lines)


def _beyond_the_peer(scores: list[Score], most: int | None) -> list[str]:
    """How many files ran here and not under the peer, and at most that many of the reasons."""
    opened = Counter[str]()
    others = Counter[str]()
    for one in scores:
        openings = one.check.openings()
        reasons = one.check.reasons()
        for file in sorted(one.extra):
            if file in openings:
                opened[f"open {openings[file]}"] += 1
            else:
                others[reasons[file]] += 1
    both = opened + others
    if not both:
        return []
    lines = [f"  beyond the peer's files: {both.total()}, of which {opened.total()} open"]
    for reason, count in both.most_common(most):
        lines.append(f"    {count:4} {reason}")
    return lines


def _shares(scores: list[Score]) -> list[str]:
    """Our files and test time over the peer's, if it says which tests it ran."""
    ours = total([one.ours for one in scores]).work
    peer = total([one.peer for one in scores]).work
    if ours is None or peer is None:
        return []
    return [f"{_ratio(ours.files, peer.files)} of the files", f"{_ratio(ours.seconds, peer.seconds)} of the test time"]


def _figures(side: Side, whole: Work) -> str:
    if side.work is None or not whole.seconds:
        return f"{side.seconds:7.1f} s  share unknown"
    share = side.work.seconds / whole.seconds
    return f"{side.seconds:7.1f} s  {side.work.files:4} of {whole.files} files  {share:4.0%} of test time"


def _ratio(ours: float, theirs: float) -> str:
    if not theirs:
        return "n/a"
    return f"{ours / theirs:.2f}"
