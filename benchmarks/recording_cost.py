"""What a whole check costs, recording and all, beside the bare runner.

`python -m benchmarks.recording_cost [NAME...]` has the two take turns on a copy of each package, with the same
number of workers. It exits 1 if a ratio, less the listing, is over its budget. Run it on a quiet machine.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.replay.subjects import SUBJECTS, offline, working_copy
from benchmarks.timing import TRUEGREEN, compile_truegreen


@dataclass(frozen=True)
class Race:
    budget: float
    rounds: int
    # `{workers}` stands for their number, and `{empty}` for a new folder.
    bare: tuple[str, ...]
    # A few test files, which are run first so that the check does not pay for its first checkout.
    sample: str


_CORES = len(os.sched_getaffinity(0))
RACES = {
    "zod": Race(1.15, 1, ("vitest", "run", "--maxWorkers={workers}"), "src/v4/classic/tests/promise.test.ts"),
    "fastify": Race(
        1.3,
        1,
        ("node", "--test", "--test-concurrency={workers}", "test/**/*.test.js", "test/**/*.test.mjs"),
        "test/child-logger-factory.test.js",
    ),
    # `check --all` starts with none of jest's compiled files, so the bare runner does too.
    "jsx-ast-utils": Race(1.3, 3, ("jest", "--maxWorkers={workers}", "--cacheDirectory={empty}"), "**"),
    "click": Race(1.15, 3, ("python3", "-m", "pytest", "-q"), "tests/test_basic.py"),
}


def _timed(folder: Path, *argv: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = offline(folder, *argv)
    assert done.returncode == 0, f"{argv} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return time.perf_counter() - started, done.stdout


def _timed_bare(folder: Path, race: Race) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return _timed(folder, *(word.format(workers=_CORES, empty=empty) for word in race.bare))[0]


def _seconds_to_plan(run_dir: Path) -> float:
    """`--all` starts the runner a second time, to list the tests. That is no part of recording."""
    steps = map(json.loads, (run_dir / "timings.jsonl").read_text().splitlines())
    return sum(step["seconds"] for step in steps if step["step"] == "plan")


def measure(name: str, rounds: int | None) -> bool:
    """Print one row, and return whether it is within the budget."""
    subject, race = SUBJECTS[name], RACES[name]
    folder = working_copy(subject, "recording")
    check = (TRUEGREEN, "check", subject.runner, "--format=json")
    _timed(folder, *check, "--only", race.sample)
    theirs, ours, planning = [], [], []
    for _ in range(rounds or race.rounds):
        theirs.append(_timed_bare(folder, race))
        seconds, report = _timed(folder, *check, "--all")
        ours.append(seconds)
        planning.append(_seconds_to_plan(Path(json.loads(report)["run_dir"])))
    [gate] = (gate for gate in json.loads(report)["gates"] if gate["name"] == subject.runner)
    files = sum(test["action"] == "run" for test in gate["tests"])
    bare_seconds, our_seconds = statistics.median(theirs), statistics.median(ours)
    ratio = (our_seconds - statistics.median(planning)) / bare_seconds
    ratios = (f"{our_seconds / bare_seconds:.2f}", f"{ratio:.2f}")
    cells = (name, subject.runner, files, f"{bare_seconds:.1f}", f"{our_seconds:.1f}", *ratios, race.budget)
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return ratio <= race.budget


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(RACES)}; all by default")
    parser.add_argument("--rounds", type=int, help="turns for each side; 1 for the large packages and 3 for the small")
    options = parser.parse_args()
    if unknown := set(options.names) - RACES.keys():
        parser.error(f"no such package: {', '.join(sorted(unknown))}")
    compile_truegreen()
    print("| Package | Runner | Files | Bare, s | truegreen, s | Ratio | Less the listing | Budget |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRUEGREEN_HOME"] = home
        within = [measure(name, options.rounds) for name in options.names or RACES]
    return 0 if all(within) else 1


if __name__ == "__main__":
    sys.exit(main())
