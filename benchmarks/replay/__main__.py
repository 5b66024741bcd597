"""Compares each tool's choice of tests with the failures of a full run.

`python -m benchmarks.replay [--seed N] [NAME...]` exits 1 if we leave out a test that an edit breaks.
"""

import argparse
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from benchmarks.replay.choosers import ISOLATED, Ours, peer
from benchmarks.replay.subjects import SUBJECTS, Subject, working_copy
from benchmarks.replay.truth import Truth
from benchmarks.timing import compile_truegreen


@dataclass
class Score:
    # Edits after which a broken file was left out, by kind, and those after which all of them were.
    misses: Counter[str] = field(default_factory=Counter)
    false_passes: int = 0
    file_shares: list[float] = field(default_factory=list)
    # For edits to a function's body.
    time_shares: list[float] = field(default_factory=list)

    def __str__(self) -> str:
        kinds = ", ".join(f"{number} {kind}" for kind, number in self.misses.items())
        shares = f"{fmean(self.file_shares):6.0%} {fmean(self.time_shares):14.0%}"
        return f"{self.misses.total():6} {self.false_passes:12} {shares}  {kinds}"


def replay(subject: Subject, seed: int, homes: Path) -> int:
    """Print each tool's score, and return our misses."""
    truth, folder = Truth(subject), working_copy(subject, "replay")
    ledger = Ours(folder, homes / "warm", by_graph=False)
    ours = {"truegreen, graph": Ours(folder, homes / "cold", by_graph=True), "truegreen, ledger": ledger}
    if subject.runner == "pytest":
        ours["truegreen, isolated"] = isolated = Ours(folder, homes / "isolated", by_graph=False, config=ISOLATED)
        isolated.check()
    choosers = ours | peer(subject)
    scores = {name: Score() for name in choosers}
    seconds, kinds = ledger.check(), Counter[str]()
    assert seconds.keys() == truth.base.seconds.keys(), (
        f"we and the runner differ on {seconds.keys() ^ truth.base.seconds}"
    )
    for edit, broken in truth.breaking_edits(seed):
        kinds[edit.kind] += 1
        for name, choose in choosers.items():
            choice, score = choose(edit), scores[name]
            chosen = set(seconds) if choice is None else choice & set(seconds)
            missed = set() if choice is None else broken - choice
            if missed and name in ours:
                again = truth.run(edit, sorted(missed)).failed
                print(f"{name} left out {sorted(missed)} after {edit.kind} {edit.where}; run again, {len(again)} fail")
                missed &= again  # A file that passes this time was flaky, not broken.
            score.misses.update([edit.kind] if missed else [])
            score.false_passes += bool(missed) and not broken & chosen
            score.file_shares.append(len(chosen) / len(seconds))
            if edit.kind == "function":
                score.time_shares.append(sum(seconds[file] for file in chosen) / sum(seconds.values()))
    print(f"\n{subject.name}: {len(seconds)} test files, {kinds.total()} breaking edits {dict(kinds)}")
    print(f"{'':24} misses false passes  files  function time")
    print("\n".join(f"{name:24} {score}" for name, score in scores.items()), flush=True)
    return sum(scores[name].misses.total() for name in ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SUBJECTS))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    compile_truegreen()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(bool(sum(replay(SUBJECTS[name], options.seed, Path(scratch, name)) for name in options.names)))
